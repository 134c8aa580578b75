// `lacre relay` and `lacre inbox`.

import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { describe, expect, test } from "vitest";
import { freePort, secret } from "../js/support/fixtures.js";
import { binary, expectGoodReceiver, lacre, listen, newDatabase } from "./support/lacre.js";
import { eventually, root, run, scratch, startServer } from "./support/programs.js";

const relay = (database, to, ...flags) =>
  startServer(binary, ["relay", "--listen", "PORT", "--to", to, "--database", database, ...flags], {
    env: { LACRE_SECRET: secret },
  });

async function inbox(database, ...args) {
  const { stdout } = await lacre(["inbox", ...args, "--database", database, "--json"]);
  return JSON.parse(stdout);
}

async function trigger({ url }, id, ...flags) {
  const { stdout } = await lacre(["trigger", "subscription.updated", "--to", url, "--id", id, ...flags, "--json"]);
  return JSON.parse(stdout).outcome;
}

const change = (second, from, to) => [
  ...["--object-id", "sub_1", "--created-at", `2030-01-01T00:00:0${second}Z`],
  ...["--previous", `status=${from}`, "--set", `status=${to}`],
];

const expectStatuses = (database, statuses) =>
  eventually(async () => expect((await inbox(database, "list")).map(({ status }) => status)).toEqual(statuses));

test("a Go app that was down, behind a relay that was killed, ends in the right state", async () => {
  const app = join(scratch(), "app");
  await run("go", ["build", "-buildvcs=false", "-o", app], { cwd: join(root, "examples/go-relay") });
  const [database, port] = [newDatabase.sqlite(), await freePort()];
  const start = () => relay(database, `localhost:${port}/hooks`, "--retry", "1000x200ms", "--lease", "1s");

  const first = await start();
  expect(await trigger(first, "evt_3", ...change(2, "active", "past_due"))).toBe("queued");
  expect(await trigger(first, "evt_1", ...change(1, "incomplete", "trialing"))).toBe("queued");
  expect(await trigger(first, "evt_2", ...change(2, "trialing", "active"))).toBe("queued");
  await first.kill();

  const [second, { url }] = [await start(), await startServer(app, [], { port })];
  expect(await trigger(second, "evt_1")).toBe("duplicate");
  await expectStatuses(database, ["done", "done", "done"]);
  expect(await (await fetch(`${url}/subscriptions/sub_1`)).json()).toBe("past_due");
  await eventually(() =>
    expect(second.stdout.match(/superseded|latest|uncertain/g).sort()).toEqual(["latest", "superseded", "superseded"]),
  );
  await expectGoodReceiver(second.url);
  expect(await second.kill("SIGTERM")).toBe(0);
});

describe.each(["sqlite", "postgres"])("on %s", (kind) => {
  test("an event that the app refuses fails, and goes again after a retry", async () => {
    const [database, seen] = [await newDatabase[kind](), []];
    let status = 500;
    const app = await listen(({ headers }, body) => {
      seen.push({ id: headers["webhook-id"], state: headers["lacre-state"], body: `${body}` });
      return [status, body];
    });
    const server = await relay(database, app, "--retry", "10ms");
    await trigger(server, "evt_1", "--set", "description=Maria da Silva");
    await expectStatuses(database, ["failed"]);
    const entry = await inbox(database, "show", "evt_1");
    expect(entry).toMatchObject({ attempts: 2, error: "the app answered 500 Internal Server Error" });
    expect(seen).toEqual(Array(2).fill({ id: "evt_1", state: "latest", body: entry.body }));
    await eventually(() => expect(server.stderr).toContain("event_failed"));
    expect(server.stdout + server.stderr).not.toContain("Maria");
    expect((await lacre(["inbox", "list", "--status", "Failed", "--database", database])).stdout).toMatch(
      /failed +evt_1 +subscription\.updated .* answered 500/,
    );

    status = 204;
    expect(await inbox(database, "retry", "--type", "invoice.*")).toEqual({ ok: true, queued: 0 });
    expect(await inbox(database, "retry", "evt_1\n")).toEqual({ ok: true, queued: 1 });
    await expectStatuses(database, ["done"]);
    expect(await lacre(["inbox", "retry", "evt_1", "--database", database])).toMatchObject({
      status: 1,
      stdout: "Not queued: it is done.\n",
    });
  });

  test("an inbox of format 1 opens whole, and its events still run", async () => {
    const fixture = (name) => join(root, "tests/fixtures", name);
    const database = await newDatabase[kind]();
    if (kind === "sqlite") cpSync(fixture("inbox-1.sqlite"), database);
    else {
      const client = new pg.Client(database);
      await client.connect();
      await client.query(readFileSync(fixture("inbox-1.postgres.sql"), "utf8")).finally(() => client.end());
    }
    expect(await inbox(database, "list")).toEqual(JSON.parse(readFileSync(fixture("inbox-1.json")))[kind]);

    const seen = [];
    const app = await listen(({ headers }) => void seen.push(`${headers["webhook-id"]} ${headers["lacre-state"]}`));
    const server = await relay(database, app);
    expect(await trigger(server, "evt_done")).toBe("duplicate");
    await inbox(database, "retry", "--status", "failed");
    await expectStatuses(database, ["done", "done", "done"]);
    expect(seen.sort()).toEqual(["evt_crashed latest", "evt_failed superseded"]);
  });
});

test("a mistake is named, and is never taken for an empty inbox", async () => {
  const [database, app] = [newDatabase.sqlite(), await listen(() => {})];
  const complaint = async (...args) => {
    const { status, stderr } = await lacre(args);
    expect(status).toBe(2);
    return stderr;
  };
  expect(await complaint("inbox", "list", "--database", database)).toContain("Check --database");
  expect(existsSync(database)).toBe(false);
  expect(await complaint("inbox", "list", "--database", await newDatabase.postgres())).toContain("no inbox yet");

  for (const name of ["shop", "mail"]) await trigger(await relay(database, app, "--namespace", name), "evt_1");
  const read = (...args) => complaint("inbox", ...args, "--database", database);
  expect(await read("list")).toContain("--namespace: mail, shop");
  expect(await read("list", "--namespace", "shops")).toContain("only for: mail, shop");
  expect(await read("show", "evt_2", "--namespace", "shop")).toContain("no event evt_2");
  expect(await read("retry", "--namespace", "shop")).toContain("required");

  const port = await freePort();
  const start = (...args) => complaint("relay", "--listen", `${port}`, "--database", database, ...args);
  expect(await start("--to", `localhost:${port}/hooks`)).toContain("own address");
  expect(await start("--to", app, "--retry", "5")).toContain("a unit");
  const publicKey = "whpk_WWwcerKLiSNLh3tZ1/jVdbLk/AulhFPV8t0HSssWvn8=";
  expect(await start("--to", app, "--secret", publicKey)).toContain("signing secret");
  for (const memory of ["", ":memory:", "sqlite::memory:", "sqlite:inbox.db?mode=memory", "file::memory:"]) {
    const said = await complaint("relay", "--listen", `${port}`, "--database", memory, "--to", app);
    expect(said, memory).toContain("events would be lost");
  }
});
