// Where lacre's table lives on PostgreSQL, and what it survives.

import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { PostgresStore, postgresSchema, Receiver, SQLiteStore } from "lacre";
import { sampleEvent } from "lacre/testing";
import { expect, onTestFinished, test } from "vitest";
import { secret } from "./support/fixtures.js";
import { isSqlite, openStore, pgPool, STORES } from "./support/stores.js";

/** A new process's receiver, as far as lacre can tell. */
function receiving(store, transaction = false) {
  const receiver = new Receiver({ secret, store, namespace: "shop", onError() {} }).on("*", () => {}, { transaction });
  const dispatch = (id) => receiver.dispatch(sampleEvent("invoice.paid", { id }));
  return (id) =>
    dispatch(id).then(
      ({ outcome }) => outcome,
      (error) => `${error.cause ?? error}`,
    );
}

for (const kind of STORES.filter(isSqlite)) {
  test(`on ${kind}, a table that vanishes is reported, and not made again`, async () => {
    const { client: database } = await openStore[kind]({}, ":memory:");
    await receiving(new SQLiteStore(database))("evt_1");
    database.exec("DROP TABLE lacre_claims");
    for (const transaction of [false, true]) {
      expect(await receiving(new SQLiteStore(database), transaction)("evt_1")).toContain(
        "was dropped while this process ran",
      );
    }
  });
}

if (STORES.includes("pg")) {
  const sections = readFileSync("fixtures/claims-1.postgres.sql", "utf8").split("-- name: ").slice(1);
  const released = Object.fromEntries(sections.map((text) => [text.split("\n")[0], text.replace(/.*/, "")]));

  /** Handles an event as format 1's release does, making its table if it finds none. */
  async function asReleased(pool, id) {
    const values = { namespace: "'shop'", id: `'${id}'`, token: `'${randomUUID()}'` };
    const run = (name, millis) => pool.query(released[name].replace(/:(\w+)/g, (_, key) => values[key] ?? millis));
    const claimed = await run("claim", 60_000).catch(() => run("setup").then(() => run("claim", 60_000)));
    if (claimed.rows[0].state === "acquired") await run("complete", "NULL");
    return { acquired: "handled", done: "duplicate" }[claimed.rows[0].state] ?? "in_progress";
  }

  async function newDatabase() {
    const [admin, name] = [await pgPool(), `tables_${randomUUID().slice(0, 8)}`];
    await admin.query(`CREATE DATABASE ${name}`).finally(() => admin.end());
    const url = process.env.TEST_POSTGRES_URL.replace(/postgres$/, name);
    async function connect(options) {
      const pool = await pgPool({ connectionString: url, options });
      onTestFinished(() => pool.end());
      return pool;
    }
    const pool = await connect();
    const places = async () => {
      const { rows } = await pool.query(
        "SELECT table_schema || ' ' || table_type AS place FROM information_schema.tables WHERE table_name = 'lacre_claims'",
      );
      return rows.map(({ place }) => place).sort();
    };
    async function newRole(role = `role_${randomUUID().slice(0, 8)}`) {
      await pool.query(`DO $$ BEGIN CREATE ROLE ${role}; EXCEPTION WHEN duplicate_object THEN NULL; END $$`);
      return role;
    }
    const start = async (options, storeOptions) => receiving(new PostgresStore(await connect(options), storeOptions));
    return { url, pool, connect, places, newRole, start };
  }

  const MOVED = ["lacre_data BASE TABLE", "public VIEW"];

  test("old and new processes together run each event once, while the table moves", async () => {
    const { pool, connect, places } = await newDatabase();
    const ids = Array.from({ length: 200 }, (_, index) => `evt_${index}`);
    await asReleased(pool, "evt_stored");
    const [leasing, transacting] = [
      receiving(new PostgresStore(await connect())),
      receiving(new PostgresStore(await connect()), true),
    ];
    for (const id of ids) {
      const outcomes = await Promise.all([asReleased(pool, id), leasing(id), transacting(id)]);
      expect(
        outcomes.filter((outcome) => outcome === "handled"),
        `${outcomes}`,
      ).toHaveLength(1);
    }
    expect([await leasing("evt_stored"), await transacting("evt_stored"), await places()]).toEqual([
      "duplicate",
      "duplicate",
      MOVED,
    ]);
  });

  test("Drizzle's push loses no id, even if an old process then makes an empty table", async () => {
    const { url, pool, places, start } = await newDatabase();
    await (await start())("evt_before");
    const flags = ["--force", "--dialect=postgresql", "--schema=js/support/drizzle-schema.js", `--url=${url}`];
    expect(`${execFileSync("node_modules/.bin/drizzle-kit", ["push", ...flags])}`).toContain("Changes applied");
    expect(await (await start())("evt_before")).toBe("duplicate");
    await pool.query("DROP VIEW IF EXISTS lacre_claims");
    await asReleased(pool, "evt_between");
    const send = await start();
    expect([await send("evt_before"), await send("evt_between"), await places()]).toEqual([
      "duplicate",
      "duplicate",
      MOVED,
    ]);
  });

  test("Supabase's browser roles get nothing, and the app's other roles keep what they had", async () => {
    const { pool, connect, newRole, start } = await newDatabase();
    const [app] = [await newRole(), await newRole("anon")];
    await pool.query(`ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon; ${postgresSchema()}`);
    const browse = async (table) => (await connect("-c role=anon")).query(`TABLE ${table}`);
    await expect(browse("lacre_claims")).rejects.toThrow("permission denied");
    await pool.query(`GRANT SELECT, INSERT, UPDATE, DELETE ON lacre_claims TO anon, ${app}`);
    await (await start())("evt_1");
    for (const table of ["lacre_claims", "lacre_data.lacre_claims"])
      await expect(browse(table)).rejects.toThrow("permission denied");
    const asApp = [
      await (await start(`-c role=${app}`))("evt_1"),
      await asReleased(await connect(`-c role=${app}`), "evt_1"),
    ];
    expect(asApp).toEqual(["duplicate", "duplicate"]);
  });

  test("the table stays among the app's with createTable: false, or a role that may not make a schema", async () => {
    const [migrated, limited] = [await newDatabase(), await newDatabase()];
    const send = await migrated.start(undefined, { createTable: false });
    expect(await send("evt_1")).toContain("does not exist");
    await migrated.pool.query(postgresSchema());
    const role = await limited.newRole();
    await limited.pool.query(`GRANT CREATE ON SCHEMA public TO ${role}`);
    expect([await send("evt_1"), await (await limited.start(`-c role=${role}`))("evt_1")]).toEqual([
      "handled",
      "handled",
    ]);
    expect([await migrated.places(), await limited.places()]).toEqual([["public BASE TABLE"], ["public BASE TABLE"]]);
  });

  test("stores that search_path keeps apart stay apart, and those that it joins stay joined", async () => {
    const { pool, connect, start } = await newDatabase();
    await pool.query('CREATE SCHEMA shop; CREATE SCHEMA "Shop"; CREATE SCHEMA guest');
    await asReleased(await connect("-c search_path=shop"), "evt_1");
    const outcomes = [];
    for (const path of ["shop", '"Shop"', "public", "guest,shop"])
      outcomes.push(await (await start(`-c search_path=${path}`))("evt_1"));
    expect(outcomes).toEqual(["duplicate", "handled", "handled", "duplicate"]);
  });

  test.each(["public", "shop", '"Shop"'])("a pool that switches search_path from %s is refused", async (first) => {
    const { url, pool: admin } = await newDatabase();
    await admin.query('CREATE SCHEMA shop; CREATE SCHEMA "Shop"; CREATE SCHEMA other');
    const pool = await pgPool({ connectionString: url, max: 1 });
    onTestFinished(() => pool.end());
    const store = new PostgresStore(pool);
    const intake = new Receiver({ secret, store, namespace: "inbox", inbox: true, onError() {} });
    const queue = (id) => intake.dispatch(sampleEvent("invoice.paid", { id })).catch((error) => `${error.cause}`);
    let path = first;
    pool.on("acquire", (client) => client.query(`SET search_path = ${path}`));
    // Enough for the plans to be kept.
    for (let index = 0; index < 20; index++) await Promise.all([queue("evt_1"), receiving(store, index > 9)("evt_1")]);
    path = "other";
    for (const send of [receiving(store), receiving(store, true), queue])
      expect(await send("evt_1")).toContain("Give each search_path its own pool");
  });

  test("a table that vanishes is reported, and not made again", async () => {
    const { pool, places } = await newDatabase();
    await receiving(new PostgresStore(pool))("evt_1");
    await pool.query("DROP SCHEMA lacre_data CASCADE");
    for (const transaction of [false, true]) {
      expect(await receiving(new PostgresStore(pool), transaction)("evt_1")).toContain(
        "was dropped while this process ran",
      );
    }
    expect(await places()).toEqual([]);
  });
}
