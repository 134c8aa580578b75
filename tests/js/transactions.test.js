// Handlers with `transaction: true`, on each library.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { PostgresStore, Receiver, SQLiteStore } from "lacre";
import { sampleEvent } from "lacre/testing";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { secret, signed } from "./support/fixtures.js";
import { isPostgres, isSqlite, openStore, pgPool, STORES } from "./support/stores.js";

function receiving(store, handler, { transaction = true, ...options } = {}) {
  const errors = [];
  const receiver = new Receiver({ secret, store, namespace: "tx", onError: (error) => errors.push(error), ...options });
  receiver.on("*", handler, { transaction });
  const send = async (id) => (await receiver.handle(...signed(sampleEvent("invoice.paid", { id })))).outcome;
  return { errors, send, said: () => errors.map((error) => `${error} ${error.cause}`).join("\n") };
}

const fail = () => {
  throw new Error("no stock");
};

describe.each(STORES.filter((kind) => isPostgres(kind) || isSqlite(kind)))("%s", (kind) => {
  let db;
  beforeAll(async () => {
    db = await openStore[kind]({}, ":memory:");
    return db.close;
  });

  const pay = (event, { tx }) => db.insert(tx, event.id);
  /** Pays, then does each step: one after another, and on SQLite with no await. */
  const payThen =
    (...steps) =>
    (event, { tx }) =>
      steps.reduce(
        (before, step) => (isSqlite(kind) ? step(tx, event.id) : before.then(() => step(tx, event.id))),
        Promise.resolve(db.insert(tx, event.id)),
      );
  const running = (text) => (tx) => db.run(tx, text);

  async function expectOneRowOnlyAfterRetry(handler, options) {
    const [first, id] = [receiving(db.store, handler, options), randomUUID()];
    expect([await first.send(id), await db.payments(id)], first.said()).toEqual(["handler_failed", 0]);
    const retry = receiving(db.store, pay);
    await expect.poll(() => retry.send(id), { timeout: 5000 }).toBe("handled");
    expect([await retry.send(id), await db.payments(id)]).toEqual(["duplicate", 1]);
    return first;
  }

  test("an id is text, and its row is written once", async () => {
    const [{ send, errors }, id] = [receiving(db.store, pay), `'"\\;--:id$1$&{home}?${randomUUID()}`];
    expect([await send(id), await send(id), await db.payments(id), errors]).toEqual(["handled", "duplicate", 1, []]);
  });

  test("a throw rolls back", async () => {
    expect((await expectOneRowOnlyAfterRetry(payThen(fail))).errors).toEqual([new Error("no stock")]);
  });

  test("a handler's own rollback is not acknowledged", () => expectOneRowOnlyAfterRetry(payThen(running("ROLLBACK"))));

  test("a lease and a transaction respect each other's ids", async () => {
    const [held, done, paid] = [randomUUID(), randomUUID(), randomUUID()];
    const [leasing, transacting] = [receiving(db.store, () => {}, { transaction: false }), receiving(db.store, pay)];
    await db.store.claim({ namespace: "tx", id: held, token: "older" }, 60_000);
    await Promise.all([leasing.send(done), transacting.send(paid)]);
    const outcomes = [await transacting.send(held), await transacting.send(done), await leasing.send(paid)];
    expect(outcomes).toEqual(["in_progress", "duplicate", "duplicate"]);
    await db.store.renew({ namespace: "tx", id: held, token: "older" }, 1);
    await sleep(20);
    expect([await transacting.send(held), await db.payments(held)]).toEqual(["handled", 1]);
  });

  test("tx refuses work once the handler has ended, and reports it", async () => {
    const [kept, id] = [[], randomUUID()];
    const { send, said } = receiving(
      db.store,
      payThen((tx) => kept.push(tx)),
    );
    await send(id);
    await expect(async () => db.insert(kept[0], id)).rejects.toThrow();
    expect([await db.payments(id), said()]).toEqual([1, expect.stringContaining("after its transaction ended")]);
  });

  if (isSqlite(kind)) {
    test("a handler that awaits is refused, and writes nothing", async () => {
      expect(() => receiving(db.store, async () => {})).toThrow(/must be sync/);
      const late = (event, delivery) => sleep(10).then(() => pay(event, delivery));
      expect((await expectOneRowOnlyAfterRetry(late)).said()).toContain("must be sync");
    });

    test("a handler's own commit records the id only once its work is finished", async () => {
      const [failing, finishing] = [payThen(running("COMMIT"), fail), payThen(running("COMMIT"))];
      const [{ send }, id] = [receiving(db.store, finishing), randomUUID()];
      expect([await receiving(db.store, failing).send(id), await send(id), await send(id)]).toEqual([
        "handler_failed",
        "handled",
        "duplicate",
      ]);
    });

    test("nothing else runs inside a transaction that had to wait", async () => {
      const [{ send }, id] = [receiving(db.store, pay), randomUUID()];
      db.client.exec("BEGIN");
      const reply = send(id);
      await sleep(20);
      db.client.exec("COMMIT");
      expect([await reply, await db.payments(id)]).toEqual(["handled", 1]);
    });
    return;
  }

  const swallowing = (text) => (tx) => Promise.resolve(db.run(tx, text)).catch(() => {});

  test("a swallowed database error is not acknowledged", async () => {
    expect((await expectOneRowOnlyAfterRetry(payThen(swallowing("SELECT 1 / 0")))).said()).toContain("did not commit");
  });

  test("a handler's own commit commits nothing", async () => {
    expect((await expectOneRowOnlyAfterRetry(payThen(running("COMMIT")))).said()).toContain("A handler must not");
    await expectOneRowOnlyAfterRetry(payThen(swallowing("COMMIT")));
  });

  test("a constraint that fails at the commit is not acknowledged", async () => {
    const deferred = "CREATE TEMP TABLE pairs (n int UNIQUE DEFERRABLE INITIALLY DEFERRED) ON COMMIT DROP";
    await expectOneRowOnlyAfterRetry(payThen(running(deferred), running("INSERT INTO pairs VALUES (1), (1)")));
  });

  test("work that outlives a failed handler commits nothing", async () => {
    const straggler = async (tx, id) => {
      await db.run(tx, "SELECT 1 FROM pg_sleep(0.1)");
      await db.insert(tx, id);
    };
    const handler = (event, { tx }) => Promise.all([straggler(tx, event.id), sleep(30).then(fail)]);
    await expectOneRowOnlyAfterRetry(handler);
  });

  test("a handler that loses its connection is retried", async () => {
    const cut = swallowing("SELECT 1 FROM pg_terminate_backend(pg_backend_pid())");
    await expectOneRowOnlyAfterRetry(payThen(cut, () => sleep(50), db.insert));
  });

  test("the lease bounds a handler that waits, and one whose statement does", async () => {
    for (const step of [() => sleep(3000), running("SELECT 1 FROM pg_sleep(60)")]) {
      await expectOneRowOnlyAfterRetry(payThen(step), { lease: 0.5 });
    }
  });

  test("a copy is refused while the first still runs, with a lease or without", async () => {
    const [id, copies] = [randomUUID(), []];
    const copy = (transaction) => async () => copies.push(await receiving(db.store, fail, { transaction }).send(id));
    expect(await receiving(db.store, payThen(copy(true), copy(false))).send(id)).toBe("handled");
    expect(copies).toEqual(["in_progress", "in_progress"]);
  });

  test("32 slow handlers on a pool of ten neither deadlock nor double", async () => {
    const ids = Array.from({ length: 32 }, () => randomUUID());
    const { send } = receiving(
      db.store,
      payThen(() => sleep(2000)),
    );
    expect(new Set(await Promise.all(ids.map(send)))).toEqual(new Set(["handled"]));
    expect(new Set(await Promise.all(ids.map(db.payments)))).toEqual(new Set([1]));
  });

  // On `pg` a query runs whether it is awaited or not.
  if (kind !== "pg") {
    test("a write whose await was forgotten is not acknowledged", async () => {
      const build = kind === "kysely" ? (tx, event) => tx.insertInto("payments").values({ event }) : db.insert;
      const forgetful = (event, { tx }) => void build(tx, event.id);
      const thenReading = (event, delivery) => forgetful(event, delivery) ?? db.run(delivery.tx, "SELECT 1");
      for (const handler of [forgetful, thenReading])
        expect((await expectOneRowOnlyAfterRetry(handler)).said()).toContain("never ran it");
    });
  }

  if (kind === "prisma") {
    test("Prisma's own five seconds do not cut a handler short", async () => {
      expect(
        await receiving(
          db.store,
          payThen(() => sleep(5500)),
        ).send(randomUUID()),
      ).toBe("handled");
    });
  }

  if (kind === "kysely") {
    test("a query that is returned and never executed is not acknowledged", () =>
      expectOneRowOnlyAfterRetry((event, { tx }) => tx.insertInto("payments").values({ event: event.id })));
  }
});

if (STORES.includes("better-sqlite3")) {
  test("Drizzle on SQLite is taken as it is", async () => {
    const [{ client, payments }, { sqliteTable, text }] = [
      await openStore["better-sqlite3"]({}, ":memory:"),
      await import("drizzle-orm/sqlite-core"),
    ];
    const db = (await import("drizzle-orm/better-sqlite3")).drizzle(client);
    const insert = (tx, { id }) => tx.insert(sqliteTable("payments", { event: text() })).values({ event: id });
    const own = (event, { complete }) => db.transaction((tx) => complete(tx, insert(tx, event).run()));
    const outcomes = [
      await receiving(new SQLiteStore(db), (event, { tx }) => insert(tx, event)).send("evt_1"),
      await receiving(new SQLiteStore(db), (event, { tx }) => void insert(tx, event)).send("evt_1"),
      await receiving(new SQLiteStore(db), (event, { tx }) => insert(tx, event).run()).send("evt_1"),
      await receiving(new SQLiteStore(db), own, { transaction: false }).send("evt_2"),
    ];
    expect([outcomes, payments("evt_1"), payments("evt_2")]).toEqual([
      ["handler_failed", "handler_failed", "handled", "handled"],
      1,
      1,
    ]);
  });
}

test("a store that cannot give each event a transaction refuses the option, with the cure", async () => {
  const [{ Client }, { drizzle }] = [(await import("pg")).default, await import("drizzle-orm/node-postgres")];
  for (const client of [new Client(), drizzle(new Client()), () => []]) {
    expect(() => receiving(new PostgresStore(client), () => {})).toThrow(/needs a pool/);
  }
});

if (STORES.includes("pg")) {
  /** One connection, and a function for each way to pay through it. */
  async function onOneConnection(options) {
    const [db, pool] = [await openStore.pg(), await pgPool({ max: 1, ...options })];
    onTestFinished(() => Promise.all([db.close(), pool.end()]));
    async function leased({ id }, delivery) {
      const client = await pool.connect();
      await client.query("BEGIN").then(() => db.insert(client, id));
      if (id.startsWith("late")) await client.query("DEALLOCATE ALL");
      await delivery.complete(client).finally(() => client.query("COMMIT").finally(client.release));
    }
    const paying = (...how) => {
      const { send, said } = receiving(new PostgresStore(pool), ...how);
      return async (id = randomUUID()) =>
        expect([await send(id), await send(id), await db.payments(id), said()]).toEqual([
          "handled",
          "duplicate",
          1,
          "",
        ]);
    };
    const ways = [paying(({ id }, { tx }) => db.insert(tx, id)), paying(leased, { transaction: false })];
    for (let round = 0; round < 5; round++) for (const pay of ways) await pay();
    return { pool, ways, prepared: (await pool.query("TABLE pg_prepared_statements")).rowCount };
  }

  test.each([
    ["before a transaction", 0, ""],
    ["before a claim", 1, ""],
    ["in the handler's own transaction", 1, "late"],
  ])("statements are prepared, and may be dropped %s", async (_, way, when) => {
    const { pool, ways, prepared } = await onOneConnection();
    expect(prepared).toBeGreaterThan(0);
    if (!when) await pool.query("DISCARD ALL");
    for (const pay of [ways[way], ...ways]) await pay(when + randomUUID());
  });

  test("nothing is prepared behind a pooler, which greets with a process id of its own", async () => {
    const url = new URL(process.env.TEST_POSTGRES_URL);
    const [port, BACKEND_KEY] = [url.port, "K\0\0\0\x0c"];
    const pooler = createServer((client) => {
      client.pipe(connect(port, "127.0.0.1")).on("data", (bytes) => {
        const at = bytes.indexOf(BACKEND_KEY);
        if (at >= 0) bytes.writeInt32BE(1, at + BACKEND_KEY.length);
        client.write(bytes);
      });
    });
    await once(pooler.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void pooler.close());
    url.port = pooler.address().port;
    expect((await onOneConnection({ connectionString: `${url}` })).prepared).toBe(0);
  });

  test("the database ends the transaction of a frozen process", async () => {
    const [pool, id] = [await pgPool(), randomUUID()];
    onTestFinished(() => pool.end());
    const store = new PostgresStore(pool);
    const frozen = await store.transactions().begin({ namespace: "tx", id, token: "frozen" }, 500);
    const { send } = receiving(store, () => {});
    expect(await send(id)).toBe("in_progress");
    await expect.poll(() => send(id), { timeout: 5000 }).toBe("handled");
    await expect(frozen.commit()).rejects.toThrow();
  });
}
