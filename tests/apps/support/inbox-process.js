// One process of an app on the inbox: inbox-process.js (receiver | worker) DATABASE_URL (transaction | lease)

import { createServer } from "node:http";
import { PostgresStore, Receiver } from "lacre";
import pg from "pg";

const [role, connectionString, mode] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString }).on("error", () => {});
const inbox = { retry: process.env.RETRY ?? "20x1s" };
const store = new PostgresStore(pool);
const receiver = new Receiver({
  secret: process.env.WEBHOOK_SECRET,
  store,
  namespace: "shop",
  inbox,
  lease: 4,
  onError() {},
});

// The lock lasts for its transaction, and dies with its process. Failing to take it is an overlap.
const PAY = "INSERT INTO effects SELECT $1, NOT pg_try_advisory_xact_lock(hashtext($2))";

async function pay({ id, data }, delivery) {
  if (id === "evt_deadly") process.kill(process.pid, "SIGKILL");
  const database = mode === "transaction" ? delivery.tx : pool;
  await database.query(`WITH paid AS (${PAY} RETURNING 1) SELECT pg_sleep(0.01) FROM paid`, [id, data.object.id]);
}

receiver.on("*", pay, { transaction: mode === "transaction" });
if (role === "worker") await receiver.work();
else createServer(receiver.node).listen(process.env.PORT, "127.0.0.1");
