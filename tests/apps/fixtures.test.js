// Data stored by each released format must open whole.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { Receiver, SQLiteStore } from "lacre";
import { sampleEvent } from "lacre/testing";
import pg from "pg";
import { expect, test } from "vitest";
import { secret } from "../js/support/fixtures.js";
import { listen, newDatabase, serve } from "./support/lacre.js";
import { eventually, python, root, run, scratch } from "./support/programs.js";

const fixture = (name) => readFileSync(join(root, "tests/fixtures", name));
const copyOf = (name) => join(scratch({ [name]: fixture(name) }), name);

async function restore(name) {
  if (name.endsWith(".sqlite")) return copyOf(name);
  const client = new pg.Client(await newDatabase.postgres());
  await client.connect();
  await client.query(`${fixture(name)}`).finally(() => client.end());
  return process.env.TEST_POSTGRES_URL.replace(/postgres$/, client.database);
}

const LEDGERS = [
  "ledger-1.sqlite",
  "ledger-1.postgres.sql",
  "ledger-2.sqlite",
  "ledger-3.sqlite",
  "ledger-3.postgres.sql",
  "ledger-4.sqlite",
  "ledger-4.postgres.sql",
];

// From format 3 the secrets are sealed with it, and the older formats' are sealed as they open.
const flags = ["--encryption-key", "whsec_Zml4dHVyZXMnIGVuY3J5cHRpb24ga2V5LCAzMiBiLiE="];

test.each(LEDGERS)("%s gives the answers that it gave, and still delivers", async (ledger) => {
  const { key, answers } = JSON.parse(fixture("ledger.json"));
  const server = await serve({ database: await restore(ledger), key, flags });
  for (const [path, answer] of Object.entries(answers)) expect(await server.api(path), path).toMatchObject(answer);
  for (const event of answers["/v1/events"].data) {
    expect(await server.api(`/v1/events/${event.id}`)).toEqual(event);
    expect((await server.api(`/v1/events?related_object=${event.data.object.id}`)).data).toContainEqual(event);
  }

  const [arrived, endpoint] = [[], `/v1/webhook-endpoints/${answers["/v1/webhook-endpoints"].data[0].id}`];
  await server.api(endpoint, {
    status: "active",
    url: await listen(({ headers }, body) => void arrived.push([body, headers])),
  });
  await server.api(`${endpoint}/recover`, { since: "2000-01-01T00:00:00Z" });
  await eventually(() => expect(arrived).toHaveLength(2));
  expect(arrived[0][1]["x-shop"]).toBe(ledger >= "ledger-3" ? "kept as a secret" : undefined);
  const receiver = new Receiver({ secret, store: new SQLiteStore(new Database(":memory:")), namespace: "shop" }).on(
    "*",
    () => {},
  );
  for (const request of arrived) expect((await receiver.handle(...request)).outcome).toBe("handled");
});

test.each(LEDGERS.slice(-2))("%s gives each endpoint's event the payload that they share", async (ledger) => {
  const server = await serve({ database: await restore(ledger), key: JSON.parse(fixture("ledger.json")).key, flags });
  const { data } = await server.api("/v1/events", undefined, { organization: "org_2" });
  expect(data.map((event) => event.data.object.id)).toEqual(["inv_shared", "inv_shared"]);
  expect(data[0].id).not.toBe(data[1].id);
});

test("claims of format 1 are remembered, in JavaScript and in Python", async () => {
  const ids = ["evt_done", "evt_crashed", "evt_new"];
  const receiver = new Receiver({
    secret,
    store: new SQLiteStore(new Database(copyOf("claims-1.sqlite"))),
    namespace: "shop",
  }).on("*", () => {});
  const replies = await Promise.all(ids.map((id) => receiver.dispatch(sampleEvent("invoice.paid", { id }))));
  expect(replies.map(({ outcome }) => outcome)).toEqual(["duplicate", "handled", "handled"]);

  const script = `
import lacre
receiver = lacre.Receiver("${secret}", store=lacre.SQLiteStore("${copyOf("claims-1.sqlite")}"), namespace="shop")
receiver.on("*")(lambda event: None)
print(*(receiver.dispatch(lacre.testing.sample_event("invoice.paid", {"id": id})).outcome for id in ${JSON.stringify(ids)}))`;
  expect(await run(python, ["-c", script])).toBe("duplicate handled handled");
});
