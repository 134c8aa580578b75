// `pg`, and clients with its `query`: Neon's and PGlite.

import { INBOX } from "../../generated/inbox.js";
import type { Listen } from "../../inbox/table.js";
import { guarded, type Refuse } from "../guard.js";
import type { Parameter, Query, Row } from "../sql.js";
import type { Foreign } from "../store.js";
import type { Connection, Driver, Session } from "./driver.js";

const RECONNECT_MILLIS = 1000;

export function pgDriver(client: Foreign): Driver {
  if (!("totalCount" in client)) return { ...pgConnection(client), client };
  const open = async (refuse: Refuse) => pgSession(await client.connect(), refuse);
  return { ...pgConnection(client), client, open, connections: client.options.max, listen: listener(client) };
}

/** Outside the pool, whose connections are left for intake and handlers. */
function listener(pool: Foreign): Listen {
  return (onEvent, onState) => {
    let client: Foreign;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const reconnect = () => {
      onState(false);
      timer = setTimeout(connect, RECONNECT_MILLIS);
    };
    const connect = async () => {
      const own = new pool.Client(pool.options)
        .on("error", ignoreBreak)
        .on("notification", onEvent)
        .once("end", reconnect);
      client = own;
      try {
        await own.connect();
        await own.query(`LISTEN ${INBOX.channel}`);
        onState(true);
      } catch {
        // The worker polls meanwhile, and reports a database that is down.
        own.end();
      }
    };
    connect();
    return () => {
      clearTimeout(timer);
      client.off("end", reconnect).end();
    };
  };
}

export function pgConnection(client: Foreign): Connection {
  const query = async (sql: string, parameters: Parameter[]) => rowsOf(await client.query(sql, parameters));
  if (!client.escapeLiteral) return { query };
  // A script cannot have parameters.
  const written = ([sql, values]: Query) => {
    const literals = values.map((value) => (typeof value === "string" ? client.escapeLiteral(value) : value));
    return values.length ? sql.replace(/\$(\d)/g, (_, position) => literals[position - 1]) : sql;
  };
  async function script(queries: Query[]): Promise<Row[]> {
    const results = await client.query(queries.map(written).join("\n"));
    return Array.isArray(results) ? (results.find(({ rows }) => rows.length)?.rows ?? []) : results.rows;
  }
  return { query, script };
}

export function rowsOf(result: unknown): Row[] {
  return Array.isArray(result) ? result : (result as { rows: Row[] }).rows;
}

/** False once the handler has sent its own `COMMIT` or `ROLLBACK`, after which each statement would commit alone. */
export function isInTransaction(client: Foreign): boolean {
  return client.getTransactionStatus?.() !== "I";
}

/** A client that is out of its pool ends the process if its connection breaks unheard. Its next statement fails instead. */
export function ignoreBreak(): void {}

/** `BEGIN` and `COMMIT` each travel with a statement of lacre's. */
function pgSession(client: Foreign, refuse: Refuse): Session {
  const { query, script } = pgConnection(client) as { [Name in keyof Connection]-?: NonNullable<Connection[Name]> };
  const opening: Query[] = [["BEGIN;", []]];
  let isOpen = true;
  client.on("error", ignoreBreak);
  const release = (isBroken: boolean) => {
    if (!isBroken) client.off("error", ignoreBreak);
    client.release(isBroken);
  };
  const rollback = () => {
    isOpen = false;
    return client.query("ROLLBACK").then(
      () => release(false),
      () => release(true),
    );
  };
  return {
    tx: guarded(client, (method) => isOpen && method !== "release" && isInTransaction(client), refuse),
    query,
    script: (queries) => script([...opening.splice(0), ...queries]),
    commit(last) {
      isOpen = false;
      return script([last, ["COMMIT;", []]]).then(
        () => release(false),
        (error) => rollback().then(() => Promise.reject(error)),
      );
    },
    rollback,
    async abandon() {
      isOpen = false;
      release(true);
    },
  };
}
