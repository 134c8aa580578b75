// `pg`, and clients with its `query`: Neon's and PGlite.

import { INBOX } from "../../generated/inbox.js";
import type { Listen } from "../../inbox/table.js";
import { guarded, type Refuse } from "../guard.js";
import type { Parameter, Query, Row } from "../sql.js";
import type { Foreign } from "../store.js";
import { type Connection, type Driver, runAll, type Session } from "./driver.js";
import { canPipeline, ignoreBreak, Prepared, pipeline } from "./prepared.js";

const RECONNECT_MILLIS = 1000;

export function pgDriver(client: Foreign): Driver {
  if (!("totalCount" in client)) {
    const prepared = Prepared.ofClient(client);
    return { ...pgConnection(client, prepared), client, prepared };
  }
  const prepared = Prepared.of(client);
  return {
    ...pgConnection(client),
    client,
    prepared,
    queryPrepared: (text, values) =>
      prepared.using(async () => rowsOf(await client.query({ name: prepared.nameOf(text), text, values }))),
    open: async (refuse) => pgSession(await client.connect(), prepared, refuse),
    connections: client.options.max,
    listen: listener(client),
  };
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

export function pgConnection(client: Foreign, prepared?: Prepared): Connection {
  const query = async (sql: string, parameters: Parameter[]) => rowsOf(await client.query(sql, parameters));
  return { query, pipeline: canPipeline(client) ? (queries) => pipeline(client, queries, prepared) : undefined };
}

export function rowsOf(result: unknown): Row[] {
  return Array.isArray(result) ? result : (result as { rows: Row[] }).rows;
}

/** False once the handler has sent its own `COMMIT` or `ROLLBACK`, after which each statement would commit alone. */
export function isInTransaction(client: Foreign): boolean {
  return client.getTransactionStatus?.() !== "I";
}

/** `BEGIN` and `COMMIT` each travel with a statement of lacre's. */
function pgSession(client: Foreign, prepared: Prepared, refuse: Refuse): Session {
  const connection = pgConnection(client, prepared);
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
    query: connection.query,
    pipeline: (queries) => runAll(connection, [...opening.splice(0), ...queries]),
    commit(last) {
      isOpen = false;
      return client.query(`${last}\nCOMMIT;`).then(
        () => release(false),
        (error: unknown) => rollback().then(() => Promise.reject(error)),
      );
    },
    rollback,
    async abandon() {
      isOpen = false;
      release(true);
    },
  };
}
