// Opens each store on its real client. A SQL one also gives a table of payments, to write in the
// same transaction as a claim.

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

async function postgres() {
  const pool = new (await import("pg")).default.Pool({ connectionString: process.env.TEST_POSTGRES_URL });
  await pool.query(`SELECT pg_advisory_xact_lock(1); ${CREATE}`);
  const payments = async (id) => (await pool.query("SELECT FROM payments WHERE event = $1", [id])).rowCount;
  return { client: pool, close: () => pool.end(), payments };
}

export const openStore = {
  memory: (options) => ({ store: new MemoryStore(options), close() {} }),
  "better-sqlite3": async (options, file) => sqlite(new (await import("better-sqlite3")).default(file), options),
  "node:sqlite": (options, file) => sqlite(new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file), options),

  async pg(options) {
    const opened = await postgres();
    async function pay(delivery, beforeCommit) {
      const client = await opened.client.connect();
      try {
        await client.query("BEGIN");
        await client.query("INSERT INTO payments VALUES ($1)", [delivery.id]);
        await delivery.complete(client);
        await beforeCommit();
        await client.query("COMMIT");
      } catch (error) {
        await client.query("ROLLBACK");
        throw error;
      } finally {
        client.release();
      }
    }
    return { ...opened, store: new PostgresStore(opened.client, options), pay };
  },

  async drizzle(options) {
    const [opened, { sql }] = [await postgres(), await import("drizzle-orm")];
    const db = (await import("drizzle-orm/node-postgres")).drizzle(opened.client);
    const query = async (text, parameters) => (await db.$client.query(text, parameters)).rows;
    const pay = (delivery, beforeCommit) =>
      db.transaction(async (tx) => {
        await tx.execute(sql`INSERT INTO payments VALUES (${delivery.id})`);
        await delivery.complete(tx);
        await beforeCommit();
      });
    return { ...opened, client: db, store: new PostgresStore(query, options), pay };
  },

  async "postgres.js"(options) {
    const [opened, sql] = [
      await postgres(),
      (await import("postgres")).default(process.env.TEST_POSTGRES_URL, { onnotice() {} }),
    ];
    const db = (await import("drizzle-orm/postgres-js")).drizzle(sql);
    const pay = (delivery, beforeCommit) =>
      db.transaction(async (tx) => {
        await tx.session.client`INSERT INTO payments VALUES (${delivery.id})`;
        await delivery.complete(tx);
        await beforeCommit();
      });
    const close = () => Promise.all([opened.close(), sql.end()]);
    return { ...opened, client: db, store: new PostgresStore(sql, options), pay, close };
  },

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
