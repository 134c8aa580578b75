// The inbox across processes and languages.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { PostgresStore, Receiver, SQLiteStore } from "lacre";
import { sampleEvent } from "lacre/testing";
import { expect, onTestFinished, test } from "vitest";
import { freePort, post, secret, seeded, signed } from "../js/support/fixtures.js";
import { pgPool } from "../js/support/stores.js";
import { newDatabase } from "./support/lacre.js";
import { eventually, python, run, start } from "./support/programs.js";

const about = (id, object) => sampleEvent("subscription.updated", { id, data: { object: { id: object } } });
const receiverOn = (store) => new Receiver({ secret, store, namespace: "shop", inbox: true, onError() {} });

async function connect(url) {
  const pool = await pgPool({ connectionString: url });
  onTestFinished(() => pool.end());
  return pool;
}

async function newApp(mode) {
  const url = await newDatabase.postgres();
  const pool = await connect(url);
  await pool.query("CREATE TABLE effects (event text, is_overlap boolean)");
  const launch = (role, env) =>
    start("node", [join(import.meta.dirname, "support/inbox-process.js"), role, url, mode], { env });
  return { pool, launch, receiver: receiverOn(new PostgresStore(pool)) };
}

test.each(["transaction", "lease"])(
  "under a %s, 20 kills and a restart of the database lose no event",
  async (mode) => {
    const { pool, launch, receiver } = await newApp(mode);
    const ports = [await freePort(), await freePort()];
    const launchers = [
      ...ports.map((PORT) => () => launch("receiver", { PORT })),
      ...Array(4).fill(() => launch("worker")),
    ];
    const [programs, random, acknowledged] = [launchers.map((again) => again()), seeded(Date.now()), new Set()];
    let [isLoading, sent] = [true, 0];
    async function publish() {
      while (isLoading && sent < 4000) {
        const event = about(`evt_${sent++}`, `sub_${random(40)}`);
        // As a sender does: twice at times, and again until it is acknowledged.
        for (let tries = 0; tries < 600 && (!acknowledged.has(event.id) || random(5) === 0); tries++) {
          const reply = await post(`http://127.0.0.1:${ports[random(2)]}`, signed(event)).catch(() => undefined);
          if (reply?.status === 200) acknowledged.add(event.id);
          await sleep(reply?.status === 200 ? 20 : 100);
        }
      }
    }
    const load = Promise.all([publish(), publish(), publish()]);
    await eventually(() => expect(acknowledged.size).toBeGreaterThan(20));
    for (let kills = 0; kills < 20; kills++) {
      await sleep(200 + random(400));
      const victim = random(programs.length);
      await programs[victim].kill();
      programs[victim] = launchers[victim]();
      if (kills === 10) await run("sh", ["-c", `${process.env.TEST_POSTGRES_RESTART} >/dev/null 2>&1`]);
    }
    isLoading = false;
    await load;
    await eventually(async () => expect(await receiver.inbox.list({ status: "pending" })).toEqual([]), 120_000);

    const { rows } = await pool.query("SELECT * FROM effects");
    expect(new Set(rows.map(({ event }) => event))).toEqual(acknowledged);
    if (mode === "transaction") expect(rows).toHaveLength(acknowledged.size);
    expect([rows.filter((row) => row.is_overlap), programs.map(({ stderr }) => stderr).join("")]).toEqual([[], ""]);
  },
);

test("an event that kills its worker ends as failed, and those beside it do not", async () => {
  const { launch, receiver } = await newApp("transaction");
  for (const id of ["evt_before", "evt_deadly", "evt_after"]) await receiver.dispatch(about(id, `sub_${id}`));
  const statuses = async () => (await receiver.inbox.list()).map(({ status }) => status);
  const revive = (lives) => lives && launch("worker", { RETRY: "none" }).ended.then(() => isOver || revive(lives - 1));
  let isOver = false;
  revive(5);
  await eventually(async () => expect(await statuses()).toEqual(["done", "failed", "done"]), 60_000);
  isOver = true;
});

test.each(["sqlite", "postgres"])(
  "on %s, Node fills an inbox that Python drains, and the other way round",
  async (kind) => {
    const database = await newDatabase[kind]();
    const store =
      kind === "sqlite" ? new SQLiteStore(new Database(database)) : new PostgresStore(await connect(database));
    const seen = [];
    const receiver = receiverOn(store).on("*", ({ id }, { latest }) => seen.push([id, latest().object.id]));
    await receiver.dispatch(about("evt_from_node", "sub_ação"));
    const script = `
import lacre
store = lacre.${kind === "sqlite" ? "SQLiteStore" : "PostgresStore"}("${database}")
receiver = lacre.Receiver("${secret}", store=store, namespace="shop", inbox=True)
receiver.on("*")(lambda event, delivery: print(event["id"], delivery.latest().object["id"]))
receiver.drain()
receiver.dispatch(lacre.testing.sample_event("subscription.updated", {"id": "evt_from_python", "data": {"object": {"id": "sub_2"}}}))`;
    expect(await run(python, ["-c", script])).toBe("evt_from_node sub_ação");
    expect([(await receiver.drain()).done, seen]).toEqual([1, [["evt_from_python", "sub_2"]]]);
  },
);
