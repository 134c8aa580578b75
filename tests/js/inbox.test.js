import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { MemoryStore, PostgresStore, Receiver, RedisStore } from "lacre";
import { sampleEvent } from "lacre/testing";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort, readVectors, secret, signed } from "./support/fixtures.js";
import { isPostgres, isSqlite, openStore, pgPool, STORES } from "./support/stores.js";

const folder = mkdtempSync(`${tmpdir()}/lacre-`);
afterAll(() => rmSync(folder, { recursive: true }));
vi.spyOn(console, "warn").mockImplementation(() => {});

const words = (text = "") => text.split(" ").filter(Boolean);
const about = (object, id = randomUUID()) =>
  sampleEvent("subscription.updated", { id, data: { object: { id: object } } });

function receiving(store, handler, { transaction, on = "*", ...options } = {}) {
  const reports = [];
  const onError = (_, { code }) => reports.push(code);
  const receiver = new Receiver({ secret, store, namespace: randomUUID(), inbox: true, onError, ...options });
  receiver.on(on, handler, { transaction, unlisted: true });
  const send = async (event) => (await receiver.handle(...signed(event))).outcome;
  return { receiver, reports, send };
}

/** Starts a worker, and gives the function that stops it. */
function working(receiver, options) {
  const stopper = new AbortController();
  const ended = receiver.work({ signal: stopper.signal, ...options });
  const stop = () => Promise.all([stopper.abort(), ended]);
  onTestFinished(stop);
  return stop;
}

async function followVector(store, steps) {
  const namespace = randomUUID();
  let [app, now] = [undefined, { runs: [] }];
  function handler(event, delivery) {
    now.runs.push(event.id);
    if (now.wantsLatest) now.latest = delivery.latest();
    if (event.id === now.fails) throw new Error("no stock");
  }
  const open = ({ on, inbox = true, ...options }) =>
    receiving(store, handler, { on, namespace, inbox: inbox && options });
  const isThere = (entry, wanted) => ({
    ...entry,
    ...Object.fromEntries(
      ["body", "error"]
        .filter((name) => typeof wanted?.[name] === "boolean")
        .map((name) => [name, entry[name] !== null]),
    ),
  });
  app = open({});
  for (const step of steps) {
    const [label, { receiver }] = [JSON.stringify(step), app];
    const [operation] = Object.keys(step);
    if (operation === "receiver") app = open(step.receiver);
    else if (operation === "wait") await sleep(step.wait);
    else if (operation === "forget") await receiver.forget(step.forget);
    else if (operation === "send" || operation === "dispatch") {
      const { send: id = step.dispatch, type, at, organization = "org_1", object, previous } = step;
      const event = {
        id,
        object: "event",
        type,
        created_at: at,
        livemode: false,
        organization,
        data: { object, previous_attributes: previous },
      };
      expect(step.dispatch ? (await receiver.dispatch(event)).outcome : await app.send(event), label).toBe(
        step.outcome,
      );
    } else if (operation === "drain") {
      [now, app.reports.length] = [{ runs: [], fails: step.fails, wantsLatest: step.latest }, 0];
      expect(await receiver.drain(), label).toEqual({ done: 0, failed: 0, unhandled: 0, pending: 0, ...step.drain });
      expect([now.runs, now.latest, app.reports], label).toEqual([words(step.runs), step.latest, words(step.reports)]);
    } else {
      const given = await receiver.inbox[operation](operation === "erase" ? { object: step.erase } : step[operation]);
      if (operation !== "list") expect(given, label).toEqual(step.gives);
      else
        expect(
          given.map((entry, index) => isThere(entry, step.gives[index])),
          label,
        ).toMatchObject(step.gives);
    }
  }
}

describe.each(STORES.filter((kind) => !kind.includes("redis")))("%s", (kind) => {
  let db;
  beforeAll(async () => {
    db = await openStore[kind]({}, `${folder}/${randomUUID()}.db`);
    return db.close;
  });

  test.each(Object.entries(readVectors("inbox.json").cases))("%s", (_, steps) => followVector(db.store, steps));

  test("workers run each event once, never two of an object together, and finish what is running", async () => {
    const [running, ran, overlaps, namespace] = [new Set(), [], [], randomUUID()];
    async function handler({ id, data: { object } }) {
      if (running.has(object.id)) overlaps.push(id);
      running.add(object.id);
      await sleep(3);
      running.delete(object.id);
      ran.push(id);
    }
    const apps = [1, 2].map(() => receiving(db.store, handler, { namespace }));
    const stops = apps.map(({ receiver }) => working(receiver));
    const events = Array.from({ length: 60 }, (_, index) => about(`sub_${index % 5}`));
    const outcomes = [];
    for (const event of events) outcomes.push(...(await Promise.all([event, event].map(apps[0].send))));
    expect(outcomes.filter((outcome) => outcome === "queued")).toHaveLength(60);
    await expect.poll(() => ran.length, { timeout: 30_000 }).toBeGreaterThan(5);
    await Promise.all(stops.map((stop) => stop()));
    expect(running.size).toBe(0);
    while ((await apps[0].receiver.drain()).done);
    expect([ran.length, new Set(ran).size, overlaps, apps.flatMap(({ reports }) => reports)]).toEqual([60, 60, [], []]);
  });

  test("one worker serves every tenant under a prefix, and no other", async () => {
    const [prefix, seen] = [`${randomUUID()}:`, []];
    const receiver = new Receiver(({ request }) => ({ secret, store: db.store, namespace: request, inbox: true }));
    receiver.on("*", (_, { namespace }) => seen.push(namespace));
    for (const request of [`${prefix}a`, `${prefix}b`, prefix.slice(0, -1)])
      await receiver.dispatch(about("sub_1", "evt_1"), { request });
    expect((await receiver.drain({ namespaces: `${prefix}*` }, { request: "worker" })).done).toBe(2);
    expect(seen.sort()).toEqual([`${prefix}a`, `${prefix}b`]);
    expect(await receiver.inbox.list({}, { request: `${prefix}a` })).toMatchObject([
      { id: "evt_1", status: "done", receivedAt: expect.any(Date) },
    ]);
  });

  if (!isPostgres(kind) && !isSqlite(kind)) return;

  test.each([true, false])(
    "with transaction %s, a poison event fails alone, and has one row after its fix",
    async (transaction) => {
      let isFixed = false;
      const [poison, healthy] = [about("sub_1"), about("sub_1")];
      const check = ({ id }) => {
        if (id === poison.id && !isFixed) throw new TypeError("no plan");
      };
      const inOurs = (event, { tx }) =>
        isSqlite(kind) ? check(event, db.insert(tx, event.id)) : db.insert(tx, event.id).then(() => check(event));
      const inItsOwn = (event, delivery) => db.pay(delivery, () => check(event));
      const { receiver, reports, send } = receiving(db.store, transaction ? inOurs : inItsOwn, {
        transaction,
        inbox: { retry: "none" },
      });
      for (const event of [poison, healthy]) await send(event);
      expect([await receiver.drain(), reports]).toEqual([
        { done: 1, failed: 1, unhandled: 0, pending: 0 },
        ["handler_failed", "event_failed"],
      ]);
      expect(await receiver.inbox.list({ status: "failed" })).toMatchObject([
        { id: poison.id, error: "TypeError: no plan" },
      ]);
      isFixed = true;
      expect([await receiver.inbox.retry(poison.id), (await receiver.drain()).done]).toEqual([1, 1]);
      expect([await db.payments(poison.id), await db.payments(healthy.id)]).toEqual([1, 1]);
    },
  );

  test("events left due are reported as stalled, also by a receiver whose inbox was turned off", async () => {
    const namespace = randomUUID();
    const [on, off] = [true, false].map((inbox) => receiving(db.store, () => {}, { namespace, inbox }));
    await on.receiver.dispatch(about("sub_1"));
    const tenMinutes = isSqlite(kind) ? "600000" : "interval '10 minutes'";
    await db.run(
      db.client,
      `UPDATE ${isSqlite(kind) ? "lacre_inbox" : "lacre_data.lacre_inbox_queue"} SET due_at = due_at - ${tenMinutes} WHERE namespace = '${namespace}'`,
    );
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 120_000 });
    onTestFinished(() => vi.useRealTimers());
    expect([await off.send(about("sub_2")), off.reports]).toEqual(["handled", ["inbox_stalled"]]);
  });
});

test("a worker logs a type that only the server has a handler for", async () => {
  const store = new MemoryStore();
  const [server, worker] = ["refund.*", "invoice.*"].map((on) => receiving(store, () => {}, { on, namespace: "shop" }));
  console.warn.mockClear();
  for (let times = 0; times < 2; times++) await server.send(sampleEvent("refund.created"));
  expect((await worker.receiver.drain()).unhandled).toBe(2);
  expect(console.warn.mock.calls).toEqual([[expect.any(String), expect.stringContaining('"refund.created"')]]);
});

test("with the store down the reply is 503, and a drain throws", async () => {
  const pool = await pgPool({ connectionString: `postgres://127.0.0.1:${await freePort()}/none` });
  const { receiver, send, reports } = receiving(new PostgresStore(pool), () => {});
  expect([await send(about("sub_1")), reports]).toEqual(["store_unavailable", ["store_unavailable"]]);
  await expect(receiver.drain()).rejects.toMatchObject({ code: "store_unavailable" });
});

test("a use of the inbox that could lose or widen something is refused", async () => {
  const make = (options, store = new MemoryStore()) => receiving(store, (_, { latest }) => latest(), options);
  const calls = [
    () => make({}, new RedisStore({ eval() {} })),
    ...["yes", { retry: "soon" }, { concurrency: 0 }, { retries: "5s" }].map((inbox) => () => make({ inbox })),
    () => make({ inbox: false }).receiver.drain(),
    () => make({ inbox: false }).receiver.dispatch(about("sub_1")),
    () => make().receiver.drain({ namespaces: "shop" }),
    ...[undefined, { id: undefined }, { state: "failed" }].map((filter) => () => make().receiver.inbox.retry(filter)),
    () => new Receiver({ secret, store: new MemoryStore(), inbox: true }).drain(),
  ];
  for (const call of calls)
    await expect(async () => call(), `${call}`).rejects.toMatchObject({ code: "option_invalid" });
});

for (const kind of STORES.filter((kind) => ["pg", "postgres.js"].includes(kind))) {
  test(`an idle worker on ${kind} listens, and does again after its connection is cut`, async () => {
    const [db, admin] = [await openStore[kind](), await pgPool()];
    onTestFinished(() => Promise.all([db.close(), admin.end()]));
    const stop = working(receiving(db.store, () => {}).receiver);
    const listeners = async () =>
      (await admin.query("SELECT pid FROM pg_stat_activity WHERE query ILIKE 'listen %'")).rows.map(({ pid }) => pid);
    await expect.poll(listeners, { timeout: 10_000 }).toHaveLength(1);
    const [first] = await listeners();
    await admin.query("SELECT pg_terminate_backend($1)", [first]);
    await expect
      .poll(async () => (await listeners()).filter((pid) => pid !== first), { timeout: 10_000 })
      .toHaveLength(1);
    await stop();
    await expect.poll(listeners, { timeout: 10_000 }).toEqual([]);
  });
}

test("a handler cannot be added under a worker, which would pass over its events", async () => {
  const handler = vi.fn();
  const { receiver, send } = receiving(new MemoryStore(), handler);
  const stop = working(receiver);
  await send(about("sub_1"));
  await vi.waitFor(() => expect(handler).toHaveBeenCalled());
  expect(() => receiver.on("invoice.paid", handler)).toThrow("before work()");
  await stop();
  receiver.on("invoice.paid", handler);
});
