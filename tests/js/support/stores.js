// Opens each store on its real client. A SQL one also gives a table of payments, to write in the
// same transaction as a claim: `pay` opens one of its own, and `insert` and `run` work in any.

import { D1Store, MemoryStore, PostgresStore, RedisStore, SQLiteStore } from "lacre";

export const STORES = (process.env.TEST_STORES ?? "memory,better-sqlite3,d1").split(",");

const CREATE = "CREATE TABLE IF NOT EXISTS payments (event TEXT)";

function sqlite(database, options) {
  database.exec(`PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; ${CREATE}`);
  if ("isTransaction" in database) database.exec("PRAGMA busy_timeout = 0");
  return {
    store: new SQLiteStore(database, options),
    client: database,
    close: () => database.close(),
    insert: (tx, id) => tx.prepare("INSERT INTO payments VALUES (?)").run(id),
    run: (tx, text) => tx.exec(text),
    payments: (id) => database.prepare("SELECT 1 FROM payments WHERE event = ?").all(id).length,
    async pay(delivery, beforeCommit) {
      database.exec("BEGIN IMMEDIATE");
      try {
        database.prepare("INSERT INTO payments VALUES (?)").run(delivery.id);
        delivery.complete(database);
        await beforeCommit();
        database.exec("COMMIT");
      } catch (error) {
        database.exec("ROLLBACK");
        throw error;
      }
    },
  };
}

export async function pgPool(options) {
  const pool = new (await import("pg")).default.Pool({ connectionString: process.env.TEST_POSTGRES_URL, ...options });
  return pool.on("error", () => {});
}

/** A library on a pool of ten: its client, its own way to run a transaction, and to write in one. */
const postgres = (connect) => async (options) => {
  const pool = await pgPool();
  await pool.query(`SELECT pg_advisory_xact_lock(1); ${CREATE}`);
  const { client, transact, insert, run, end } = await connect(pool);
  return {
    store: new PostgresStore(client, options),
    client,
    insert,
    run,
    close: () => Promise.all([pool.end(), end?.()]),
    payments: async (id) => (await pool.query("SELECT FROM payments WHERE event = $1", [id])).rowCount,
    pay: (delivery, beforeCommit) =>
      transact(async (tx) => {
        await insert(tx, delivery.id);
        await delivery.complete(tx);
        await beforeCommit();
      }),
  };
};

const postgresJs = async () => (await import("postgres")).default(process.env.TEST_POSTGRES_URL, { onnotice() {} });

async function drizzle(dialect, client) {
  const [{ sql }, { pgTable, text }] = [await import("drizzle-orm"), await import("drizzle-orm/pg-core")];
  const [db, payments] = [(await import(dialect)).drizzle(client), pgTable("payments", { event: text() })];
  return {
    client: db,
    transact: (body) => db.transaction(body),
    insert: (tx, event) => tx.insert(payments).values({ event }),
    run: (tx, statement) => tx.execute(sql.raw(statement)),
  };
}

export const openStore = {
  memory: (options) => ({ store: new MemoryStore(options), close() {} }),
  "better-sqlite3": async (options, file) => sqlite(new (await import("better-sqlite3")).default(file), options),
  "node:sqlite": (options, file) => sqlite(new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file), options),

  pg: postgres((pool) => ({
    client: pool,
    async transact(body) {
      const client = await pool.connect();
      try {
        await client.query("BEGIN");
        await body(client);
        await client.query("COMMIT");
      } catch (error) {
        await client.query("ROLLBACK");
        throw error;
      } finally {
        client.release();
      }
    },
    insert: (tx, id) => tx.query("INSERT INTO payments VALUES ($1)", [id]),
    run: (tx, text) => tx.query(text),
  })),

  "postgres.js": postgres(async () => {
    const sql = await postgresJs();
    return {
      client: sql,
      transact: (body) => sql.begin(body),
      insert: (tx, id) => tx`INSERT INTO payments VALUES (${id})`,
      run: (tx, text) => tx.unsafe(text),
      end: () => sql.end({ timeout: 1 }),
    };
  }),

  drizzle: postgres((pool) => drizzle("drizzle-orm/node-postgres", pool)),

  "drizzle-postgres.js": postgres(async () => {
    const sql = await postgresJs();
    return { ...(await drizzle("drizzle-orm/postgres-js", sql)), end: () => sql.end({ timeout: 1 }) };
  }),

  kysely: postgres(async (pool) => {
    const { CamelCasePlugin, Kysely, PostgresDialect, sql } = await import("kysely");
    // Kysely keeps its connection out of reach, so only the app can listen for its breaking.
    pool.on("acquire", (client) => client.listenerCount("error") > 1 || client.on("error", () => {}));
    const db = new Kysely({ dialect: new PostgresDialect({ pool }), plugins: [new CamelCasePlugin()] });
    return {
      client: db,
      transact: (body) => db.transaction().execute(body),
      insert: (tx, event) => tx.insertInto("payments").values({ event }).execute(),
      run: (tx, text) => sql.raw(text).execute(tx),
    };
  }),

  prisma: postgres(async () => {
    const [{ PrismaClient }, { PrismaPg }] = [await import("@prisma/client"), await import("@prisma/adapter-pg")];
    const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.TEST_POSTGRES_URL }) });
    return {
      client: prisma,
      transact: (body) => prisma.$transaction(body),
      insert: (tx, event) => tx.payment.create({ data: { event } }),
      run: (tx, text) => tx.$executeRawUnsafe(text),
      end: () => prisma.$disconnect(),
    };
  }),

  async redis(options) {
    const client = await (await import("redis")).createClient({ url: process.env.TEST_REDIS_URL }).connect();
    return { store: new RedisStore(client, options), close: () => client.destroy() };
  },

  async ioredis(options) {
    const client = new (await import("ioredis")).Redis(process.env.TEST_REDIS_URL);
    return { store: new RedisStore(client, options), close: () => client.disconnect() };
  },

  async d1(options, file) {
    const { startWorker } = await import("./workerd.js");
    const worker = await startWorker("export default {}", { d1Databases: ["DB"], d1Persist: `${file}.d1` });
    const db = await worker.getD1Database("DB");
    await db.exec(CREATE);
    return {
      store: new D1Store(db, options),
      client: db,
      close: () => worker.dispose(),
      payments: (id) => db.prepare("SELECT count(*) AS n FROM payments WHERE event = ?").bind(id).first("n"),
      async pay(delivery, beforeCommit) {
        const batch = [db.prepare("INSERT INTO payments VALUES (?)").bind(delivery.id), delivery.statement()];
        // A batch cannot be interrupted, so a failure is a last statement that the database refuses.
        await Promise.resolve()
          .then(beforeCommit)
          .catch(() => batch.push(db.prepare("SELECT json('{')")));
        await db.batch(batch);
      },
    };
  },
};

export const isSql = (kind) => !/memory|redis/.test(kind);
export const isSqlite = (kind) => kind.includes("sqlite");
export const isPostgres = (kind) => isSql(kind) && !isSqlite(kind) && kind !== "d1";
