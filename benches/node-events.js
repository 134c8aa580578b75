// The whole event in Node: from a signed request to one business row, committed. Prints rows for `ratesTable`.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import Database from "better-sqlite3";
import { drizzle } from "drizzle-orm/node-postgres";
import { bigint, pgTable, text } from "drizzle-orm/pg-core";
import { generateSecret, PostgresStore, Receiver, RedisStore, SQLiteStore } from "lacre";
import pg from "pg";
import { createClient } from "redis";
import { Webhook } from "standardwebhooks";
import { signedRequest } from "./inputs.js";
import { ratesOf } from "./timing.js";

const secret = generateSecret();
const peer = new Webhook(secret);
const TABLES =
  "CREATE TABLE IF NOT EXISTS seen (id text PRIMARY KEY); CREATE TABLE IF NOT EXISTS takings (invoice text, centavos bigint)";

const compare = (cases, atOnce, bytes = 600, perRound = 160) =>
  ratesOf(cases, () => signedRequest(secret, bytes), atOnce, perRound);

function through(store, handler, options) {
  const receiver = new Receiver({ secret, store, namespace: "bench" }).on("invoice.paid", handler, options);
  return async ({ body, headers }) => {
    const { outcome } = await receiver.handle(body, headers);
    if (outcome !== "handled") throw new Error(outcome);
  };
}

/** Each load is its name, and then the rest of `compare`'s arguments. */
async function onPg(connectionString, loads, targets = []) {
  const pool = new pg.Pool({ connectionString, max: 16 });
  await pool.query(TABLES);
  const take = (client, { data }) =>
    client.query("INSERT INTO takings VALUES ($1, $2)", [data.object.id, data.object.amount_paid]);
  async function inTransaction(work) {
    const client = await pool.connect();
    await client.query("BEGIN");
    await work(client);
    await client.query("COMMIT");
    client.release();
  }
  const cases = {
    byHand({ body, headers }) {
      const event = peer.verify(body, headers);
      return inTransaction(async (client) => {
        const { rowCount } = await client.query("INSERT INTO seen VALUES ($1) ON CONFLICT DO NOTHING", [event.id]);
        if (rowCount) await take(client, event);
      });
    },
    transaction: through(new PostgresStore(pool), (event, { tx }) => take(tx, event), { transaction: true }),
    lease: through(new PostgresStore(pool), (event, { complete }) =>
      inTransaction((client) => take(client, event).then(() => complete(client))),
    ),
  };
  const rows = [];
  for (const [load, ...how] of loads) {
    const { byHand: theirs, transaction, lease } = await compare(cases, ...how);
    rows.push(
      {
        label: `Node, \`pg\`, \`transaction: true\`: ${load}`,
        rates: transaction,
        theirs,
        target: targets[0],
        cost: "3 trips, 1 commit",
      },
      {
        label: `Node, \`pg\`, \`delivery.complete\`: ${load}`,
        rates: lease,
        theirs,
        target: targets[1],
        cost: "6 trips, 2 commits",
      },
    );
  }
  await pool.end();
  return rows;
}

async function onPostgres() {
  const loads = [
    ["one at a time", 1],
    ["16 at once", 16],
    ["20 KB, one at a time", 1, 20_000],
  ];
  const near = await onPg(process.env.TEST_POSTGRES_URL, loads, [1.2, 0.5]);
  const network = spawn("node", ["distant.js"]);
  const far = await onPg(`${await once(network.stdout, "data")}`.trim(), [["1 ms away", 1, 600, 20]]);
  network.stdin.end();
  return [...near, ...far];
}

async function onDrizzle() {
  const pool = new pg.Pool({ connectionString: process.env.TEST_POSTGRES_URL });
  const db = drizzle(pool);
  const [seen, takings] = [
    pgTable("seen", { id: text() }),
    pgTable("takings", { invoice: text(), centavos: bigint({ mode: "number" }) }),
  ];
  const insert = (tx, { data }) =>
    tx.insert(takings).values({ invoice: data.object.id, centavos: data.object.amount_paid });
  const orm = await compare({
    theirs({ body, headers }) {
      const event = peer.verify(body, headers);
      return db.transaction(
        async (tx) =>
          (await tx.insert(seen).values({ id: event.id }).onConflictDoNothing()).rowCount && insert(tx, event),
      );
    },
    rates: through(new PostgresStore(db), (event, { tx }) => insert(tx, event), { transaction: true }),
  });
  await pool.end();
  return [{ label: "Node, Drizzle, `transaction: true`", ...orm, cost: "5 trips, 1 commit" }];
}

async function onSqlite() {
  const folder = mkdtempSync(`${tmpdir()}/lacre-`);
  const db = new Database(`${folder}/shop.db`);
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; ${TABLES}`);
  const [see, insert] = ["seen VALUES (?) ON CONFLICT DO NOTHING", "takings VALUES (?, ?)"].map((sql) =>
    db.prepare(`INSERT INTO ${sql}`),
  );
  const take = ({ data }) => insert.run(data.object.id, data.object.amount_paid);
  const once = db.transaction((event) => see.run(event.id).changes && take(event));
  const rates = await compare({
    theirs: ({ body, headers }) => once.immediate(peer.verify(body, headers)),
    rates: through(new SQLiteStore(db), take, { transaction: true }),
  });
  db.close();
  rmSync(folder, { recursive: true });
  return [{ label: "Node, `better-sqlite3`, `transaction: true`", ...rates, cost: "1 commit" }];
}

/** Redis has no transaction to share, so by hand is a lease too, and the business row is one `SET`. */
async function onRedis() {
  const client = await createClient({ url: process.env.TEST_REDIS_URL }).connect();
  const take = ({ data }) => client.set(data.object.id, data.object.amount_paid);
  const rates = await compare({
    async theirs({ body, headers }) {
      const event = peer.verify(body, headers);
      if (await client.set(event.id, "running", { NX: true, EX: 60 })) await take(event);
      await client.set(event.id, "done", { EX: 86_400 });
    },
    rates: through(new RedisStore(client), take),
  });
  client.destroy();
  return [{ label: "Node, Redis", ...rates, cost: "3 trips" }];
}

console.log(JSON.stringify([await onPostgres(), await onDrizzle(), await onSqlite(), await onRedis()].flat()));
