import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { PostgresStore, Receiver, RedisStore, SQLiteStore, sqliteSchema } from "lacre";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort, readVectors, secret, signed } from "./support/fixtures.js";
import { isSql, openStore, STORES } from "./support/stores.js";

const folder = mkdtempSync(`${tmpdir()}/lacre-`);
afterAll(() => rmSync(folder, { recursive: true }));

function receiving(store, handler, options) {
  const errors = [];
  const receiver = new Receiver({
    secret,
    store,
    namespace: "js",
    onError: (error) => errors.push(error.code ?? error.message),
    ...options,
  });
  receiver.on("*", handler);
  return { errors, send: async (request) => (await receiver.handle(...request)).outcome };
}

describe.each(STORES)("%s", (kind) => {
  let opened;
  beforeAll(async () => {
    opened = await openStore[kind]({ retention: 1.5 }, `${folder}/${randomUUID()}.db`);
    return opened.close;
  });

  /** Records a claim in a transaction, through what a handler would be given. */
  function enlist(claim, beforeCommit) {
    const { store } = opened;
    const delivery = {
      id: "vector",
      complete: (tx) => store.enlist(claim, tx),
      statement: () => store.statement(claim),
    };
    const lostLease = (error) => (/lease_lost/.test(error.message) ? "lease_lost" : error);
    return opened.pay(delivery, beforeCommit).then(() => "done", lostLease);
  }

  const { cases, sql_cases } = readVectors("store.json");
  test.each(Object.entries({ ...cases, ...(isSql(kind) && sql_cases) }))("%s", async (id, steps) => {
    const run = randomUUID();
    for (const step of steps) {
      const [operation, holder, millis, expected] = step.split(" ");
      const [token, namespace = ""] = holder.split("@");
      const claim = { namespace: run + namespace, id, token };
      const special = {
        wait: () => sleep(Number(holder)),
        forget: () => opened.store.forget(claim.namespace, id),
        enlist: () => enlist(claim, () => {}),
        enlist_undone: () => enlist(claim, () => Promise.reject(new Error("undone"))),
      };
      const answer = await (special[operation] ? special[operation]() : opened.store[operation](claim, Number(millis)));
      if (expected) expect(typeof answer === "boolean" ? ["not_done", "done"][+answer] : answer, step).toBe(expected);
    }
  });

  test("a live handler that outlasts its first lease is not run twice", async () => {
    const handler = vi.fn(() => sleep(1800));
    const [{ send }, request] = [receiving(opened.store, handler, { lease: 0.6 }), signed()];
    const first = send(request);
    await sleep(1300);
    expect([await send(request), await first, handler.mock.calls.length]).toEqual(["in_progress", "handled", 1]);
  });

  if (!isSql(kind)) return;

  test("after a rollback the event is not done, even if the handler hides it", async () => {
    const [fail, request] = [() => Promise.reject(new Error("rolled back")), signed()];
    const hiding = receiving(opened.store, (_, delivery) => opened.pay(delivery, fail).catch(() => {}));
    const throwing = receiving(opened.store, (_, delivery) => opened.pay(delivery, fail));
    const working = receiving(opened.store, (_, delivery) => opened.pay(delivery, () => {}));
    const outcomes = [
      await hiding.send(request),
      await throwing.send(request),
      await working.send(request),
      await working.send(request),
    ];
    expect(outcomes).toEqual(["handler_failed", "handler_failed", "handled", "duplicate"]);
    expect(await opened.payments(request[1]["webhook-id"])).toBe(1);
  });

  test("a holder that lost its lease commits nothing", async () => {
    const request = signed();
    const successor = receiving(opened.store, (_, delivery) => opened.pay(delivery, () => {}));
    const renewal = vi.spyOn(opened.store, "renew").mockImplementation(() => {});
    onTestFinished(() => renewal.mockRestore());
    const stall = async (_, delivery) => {
      await sleep(150);
      expect(await successor.send(request)).toBe("handled");
      await opened.pay(delivery, () => {});
    };
    const stalled = receiving(opened.store, stall, { lease: 0.05 });
    expect([await stalled.send(request), stalled.errors]).toEqual([
      "handler_failed",
      [expect.stringContaining("lease_lost")],
    ]);
    expect(await opened.payments(request[1]["webhook-id"])).toBe(1);
  });

  test("completing outside a transaction is refused, and the retry runs", async () => {
    const [{ send, errors }, request] = [
      receiving(opened.store, (_, { complete }) => complete(opened.client)),
      signed(),
    ];
    expect([await send(request), errors]).toEqual(["handler_failed", ["option_invalid"]]);
    expect(await receiving(opened.store, () => {}).send(request)).toBe("handled");
  });

  test("a throw after the commit is acknowledged, and says that no retry will run", async () => {
    const handler = (_, delivery) => opened.pay(delivery, () => {}).then(() => Promise.reject(new Error("no mail")));
    const [{ send, errors }, request] = [receiving(opened.store, handler), signed()];
    expect([await send(request), errors]).toEqual(["handled", ["failed_after_commit"]]);
    expect(await opened.payments(request[1]["webhook-id"])).toBe(1);
  });

  test("one event's rollback leaves another's claim alone", async () => {
    const [paying, other] = [signed(), signed()];
    const rollingBack = receiving(opened.store, (_, delivery) =>
      opened.pay(delivery, () => sleep(200).then(() => Promise.reject(new Error("x")))),
    );
    const plain = receiving(opened.store, () => {});
    const outcomes = await Promise.all([rollingBack.send(paying), sleep(80).then(() => plain.send(other))]);
    expect([...outcomes, await plain.send(other)]).toEqual(["handler_failed", "handled", "duplicate"]);
  });
});

if (STORES.includes("pg")) {
  test("a transaction that goes back to the pool uncommitted is never acknowledged", async () => {
    const pool = new (await import("pg")).default.Pool({ connectionString: process.env.TEST_POSTGRES_URL, max: 1 });
    onTestFinished(() => pool.end());
    const [errors, request, endings] = [[], signed(), ["SELECT", "COMMIT"]];
    const handler = async (_, delivery) => {
      const client = await pool.connect();
      await client.query("BEGIN");
      await delivery.complete(client);
      await client.query(endings.shift());
      client.release();
    };
    const onError = (error) => errors.push(`${error.cause ?? error}`);
    const { send } = receiving(new PostgresStore(pool), handler, { onError, lease: 0.3 });
    expect([await send(request), await send(request)]).toEqual(["handler_failed", "store_unavailable"]);
    expect(errors.join()).toMatch(/without committing.*commit or roll back before releasing/);
    await pool.query("ROLLBACK");
    await sleep(400);
    expect([await send(request), await send(request)]).toEqual(["handled", "duplicate"]);
  });

  test("the database refuses a function whose statements each commit alone", async () => {
    const { client, close } = await openStore.pg();
    onTestFinished(close);
    const alone = (sql, parameters) => client.query(sql, parameters);
    async function wrapped(sql, parameters) {
      const connection = await client.connect();
      await connection.query("BEGIN");
      return connection
        .query(sql, parameters)
        .finally(() => connection.query("COMMIT").then(() => connection.release()));
    }
    for (const query of [alone, wrapped]) {
      const [{ send, errors }, request] = [
        receiving(new PostgresStore(alone), (_, { complete }) => complete(query)),
        signed(),
      ];
      expect([await send(request), await send(request)]).toEqual(["handler_failed", "handler_failed"]);
      expect(errors).toEqual(["option_invalid", "option_invalid"]);
    }
  });

  test.each(["pg", "postgres.js", "kysely", "prisma"])(
    "on %s, a complete that is not awaited doubles nothing",
    async (kind) => {
      const [{ store, pay, payments, close }, request] = [await openStore[kind](), signed()];
      onTestFinished(close);
      const { send } = receiving(store, (_, { id, complete }) =>
        pay({ id, complete: (tx) => void complete(tx) }, () => {}),
      );
      await send(request);
      expect([await send(request), await payments(request[1]["webhook-id"])]).toEqual(["duplicate", 1]);
    },
  );
}

const unreachable = {
  pg: async (port) => new PostgresStore(new (await import("pg")).default.Pool({ host: "127.0.0.1", port })),
  async ioredis(port) {
    const client = new (await import("ioredis")).Redis({ host: "127.0.0.1", port, maxRetriesPerRequest: null }).on(
      "error",
      () => {},
    );
    onTestFinished(() => client.disconnect());
    return new RedisStore(client);
  },
};

test.each(Object.keys(unreachable))("with %s down the reply is 503, and nothing runs", async (kind) => {
  const { send } = receiving(await unreachable[kind](await freePort()), () => expect.unreachable());
  expect(await send(signed())).toBe("store_unavailable");
});

for (const kind of STORES.filter((kind) => kind.includes("sqlite"))) {
  test(`${kind} leaves the table to migrations if told to, and sweeps expired ids`, async () => {
    const { client } = await openStore[kind]({}, ":memory:");
    const { send } = receiving(new SQLiteStore(client, { createTable: false, retention: 0.02 }), () => {});
    expect(await send(signed())).toBe("store_unavailable");
    client.exec(sqliteSchema());
    await send(signed());
    await sleep(50);
    await send(signed());
    expect(client.prepare("SELECT id FROM lacre_claims").all()).toHaveLength(1);
  });

  test(`${kind} retries a write that another handler's rollback took with it`, async () => {
    const [{ client, store, insert, payments }, request] = [await openStore[kind]({}, ":memory:"), signed()];
    const paying = receiving(store, ({ id }) => sleep(50).then(() => insert(client, id)));
    async function awaitsInsideTransaction() {
      client.exec("BEGIN");
      await sleep(150);
      client.exec("ROLLBACK");
    }
    const [first] = await Promise.all([paying.send(request), receiving(store, awaitsInsideTransaction).send(signed())]);
    expect([first, await paying.send(request), payments(request[1]["webhook-id"])]).toEqual([
      "handler_failed",
      "handled",
      1,
    ]);
  });

  test(`${kind} names a transaction that was left open, or is on another database`, async () => {
    const [{ client, store }, other] = [await openStore[kind]({}, ":memory:"), await openStore[kind]({}, ":memory:")];
    const errors = [];
    const leavingOpen = (database) => (_, delivery) => {
      database.exec("BEGIN");
      delivery.complete(database);
    };
    const send = (database) =>
      receiving(store, leavingOpen(database), { onError: (error) => errors.push(error.cause ?? error) }).send(signed());
    expect([await send(other.client), await send(client)]).toEqual(["handler_failed", "store_unavailable"]);
    client.exec("ROLLBACK");
    expect(errors.map(String)).toEqual([
      expect.stringContaining("on another database"),
      expect.stringContaining("A transaction is open"),
    ]);
  });
}
