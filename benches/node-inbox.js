// The inbox in Node on PostgreSQL, beside graphile-worker. Prints rows for `ratesTable`.

import { Logger, makeWorkerUtils, run } from "graphile-worker";
import { generateSecret, PostgresStore, Receiver } from "lacre";
import pg from "pg";
import { Webhook } from "standardwebhooks";
import { signedRequest } from "./inputs.js";
import { median, rateOf } from "./timing.js";

const [OBJECTS, EVENTS, ROUNDS] = [2000, 6000, 3];
const secret = generateSecret();
const peer = new Webhook(secret);
const logger = new Logger(() => () => {});

const admin = new pg.Client(process.env.TEST_POSTGRES_URL);
await admin.connect();
await admin.query("DROP DATABASE IF EXISTS inbox_bench");
await admin.query("CREATE DATABASE inbox_bench").finally(() => admin.end());
const connectionString = process.env.TEST_POSTGRES_URL.replace(/postgres$/, "inbox_bench");
const newPool = () =>
  new pg.Pool({ connectionString, max: 12 })
    .on("error", () => {})
    .on("connect", (client) => client.on("error", () => {}));
const pool = newPool();
await pool.query("CREATE TABLE takings (invoice text, centavos bigint)");

const take = (client, { data }) =>
  client.query("INSERT INTO takings VALUES ($1, $2)", [data.object.id, data.object.amount_paid]);
const newRequests = (count = EVENTS) => {
  const run = Math.random().toString(36).slice(2);
  return Array.from({ length: count }, (_, index) => signedRequest(secret, 600, `inv_${run}${index % OBJECTS}`));
};
const receiverOn = (client) =>
  new Receiver({ secret, store: new PostgresStore(client), namespace: "bench", inbox: true });

async function ours(transaction = false, count = EVENTS) {
  const receiver = receiverOn(pool).on("*", (event, delivery) => take(transaction ? delivery.tx : pool, event), {
    transaction,
  });
  const intake = await rateOf(({ body, headers }) => receiver.handle(body, headers), newRequests(count), 64);
  const start = performance.now();
  const { done } = await receiver.drain();
  if (done !== count) throw new Error(`${done} of ${count} were done`);
  return { intake, drain: (1000 * count) / (performance.now() - start) };
}

const utils = await makeWorkerUtils({ pgPool: pool, logger });
await utils.migrate();

async function theirs({ isOrdered, worker, count = EVENTS } = {}) {
  const add = ({ body, headers }) => {
    const event = peer.verify(body, headers);
    return utils.addJob("take", event, { jobKey: event.id, queueName: isOrdered ? event.data.object.id : undefined });
  };
  const intake = await rateOf(add, newRequests(count), 64);
  let [left, finish] = [count];
  const finished = new Promise((resolve) => {
    finish = resolve;
  });
  const taskList = { take: (event) => take(pool, event).then(() => void (--left || finish())) };
  const start = performance.now();
  const runner = await run({
    pgPool: pool,
    concurrency: 10,
    noHandleSignals: true,
    logger,
    taskList,
    preset: { worker },
  });
  await finished;
  const drain = (1000 * count) / (performance.now() - start);
  await runner.stop();
  return { intake, drain };
}

/** From one process's 200 to the start of the handler in another's idle worker. */
async function idleMillis() {
  const [stopper, other, waits] = [new AbortController(), newPool(), []];
  let started;
  const working = receiverOn(other)
    .on("*", () => started())
    .work({ signal: stopper.signal });
  for (const { body, headers } of newRequests(15)) {
    await new Promise((resolve) => setTimeout(resolve, 120));
    const start = performance.now();
    await Promise.all([
      new Promise((resolve) => {
        started = resolve;
      }),
      receiverOn(pool).handle(body, headers),
    ]);
    waits.push(performance.now() - start);
  }
  stopper.abort();
  await working.then(() => other.end());
  return median(waits);
}

/** A million done events, and 100,000 that await a retry. */
async function fill() {
  await pool.query(`
    INSERT INTO lacre_data.lacre_inbox (namespace, id, type, lane, place, rank, attempts)
    SELECT 'bench', 'evt_' || left(md5(n::text), 16), 'invoice.paid', 'inv_' || md5((n / 3)::text), n, n, 1 FROM generate_series(1, 1100000) n;
    INSERT INTO lacre_data.lacre_inbox_queue (seq, namespace, id, lane, place, size, due_at, attempts, spent)
    SELECT seq, namespace, id, lane, place, 600, now() + interval '1 hour', 1, 1 FROM lacre_data.lacre_inbox WHERE body IS NULL AND place <= 100000;
    INSERT INTO lacre_claims SELECT namespace, id, 'old', true FROM lacre_data.lacre_inbox WHERE body IS NULL AND place > 100000 ORDER BY id;
    ANALYZE`);
  await pool.query("CHECKPOINT");
}

const BATCHED = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };
await ours();
const rounds = [];
for (let round = 0; round < ROUNDS; round++) {
  rounds.push({
    lease: await ours(),
    transaction: await ours(true),
    plain: await theirs(),
    ordered: await theirs({ isOrdered: true, count: OBJECTS }),
    batched: await theirs({ worker: BATCHED }),
  });
}
const idle = await idleMillis();
await fill();
for (const round of rounds) round.full = await ours();
await utils.release();
await pool.end();

const row = (label, figure, of, against, target, cost) => ({
  label: `Node: ${label}`,
  rates: rounds.map((round) => round[of][figure]),
  theirs: rounds.map((round) => round[against][figure]),
  target,
  cost,
});
console.log(
  JSON.stringify([
    row(
      "intake, 64 at once, against graphile-worker's `addJob`",
      "intake",
      "lease",
      "plain",
      4,
      "A share of 1 trip and commit",
    ),
    row(
      "drain, against its defaults, which keep no order",
      "drain",
      "lease",
      "plain",
      2,
      `An idle worker starts it in ${idle.toFixed(0)} ms`,
    ),
    row("drain, against a named queue for each object", "drain", "lease", "ordered", 10),
    row("drain, against its local queue and batched completion", "drain", "lease", "batched"),
    row("drain with `transaction: true`, against its defaults", "drain", "transaction", "plain"),
    row("intake with a million done and 100,000 to retry, against an empty inbox", "intake", "full", "lease", 0.8),
    row("drain with the same", "drain", "full", "lease", 0.8),
  ]),
);
