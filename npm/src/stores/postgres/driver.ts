import type { Listen } from "../../inbox/table.js";
import type { Refuse } from "../guard.js";
import type { Query, Row } from "../sql.js";
import { UnrunWrites } from "../unrun-writes.js";
import type { Prepared } from "./prepared.js";

/** Runs statements on a pool, or in a transaction. */
export interface Connection {
  query(...query: Query): Promise<Row[]>;
  /** Where the driver can: sends several of the claims' statements in one round trip. */
  pipeline?: ((queries: Query[]) => Promise<Row[]>) | undefined;
}

/** One library's way to do that, and to open a transaction. */
export interface Driver extends Connection {
  /** The pool underneath, by which stores know that they share a database. */
  client: object;
  /** Where lacre prepares its statements itself. */
  prepared?: Prepared | undefined;
  /** As `query`, for a statement whose plan may be kept. */
  queryPrepared?: Connection["query"] | undefined;
  /** The size of the pool, if the library tells. */
  connections?: number | undefined;
  /** On a connection of its own, where the library can. */
  listen?: Listen | undefined;
  /** Missing if the client is one connection, or has no interactive transactions. */
  open?: ((refuse: Refuse, leaseMillis: number) => Promise<Session>) | undefined;
}

/** An open transaction. However it ends, its connection goes back to the pool. */
export interface Session extends Connection {
  /** The library's own transaction, which refuses work once this one is ending. */
  tx: unknown;
  /** Runs a last statement and commits, or else rolls back and fails. */
  commit(last: string): Promise<unknown>;
  rollback(): Promise<unknown>;
  /** Rolls back, though a statement may be running. */
  abandon(): Promise<unknown>;
}

/** What a library's callback gets, adapted. */
interface Lent extends Connection {
  tx: unknown;
  sever?: () => unknown;
}

/** A session from a library that runs a transaction as a callback, which stays pending until the session ends. */
export function holdOpen<Transaction>(
  transact: (body: (transaction: Transaction) => Promise<void>) => PromiseLike<unknown>,
  adapt: (transaction: Transaction, isOpen: () => boolean, writes: UnrunWrites) => Lent,
): Promise<Session> {
  return new Promise((opened, failed) => {
    let isOpen = true;
    const body = (transaction: Transaction) =>
      new Promise<void>((letCommit, letRollBack) => {
        const writes = new UnrunWrites();
        const lent = adapt(transaction, () => isOpen, writes);
        const rollback = async () => {
          isOpen = false;
          letRollBack(new Error("rolled back"));
          await ended.catch(() => undefined);
        };
        const commit = async (last: string) => {
          // The library gave up on it, as when its connection broke.
          if (!isOpen) await ended;
          isOpen = false;
          await lent
            .query(last, [])
            .then(() => letCommit(writes.refuse()))
            .catch(letRollBack);
          await ended;
        };
        const abandon = () => {
          lent.sever?.();
          return rollback();
        };
        opened({ ...lent, commit, rollback, abandon });
      });
    const ended: Promise<unknown> = Promise.resolve(transact(body)).finally(() => {
      isOpen = false;
    });
    ended.catch(failed);
  });
}

/** Runs statements in order, in as few round trips as the driver allows. */
export async function runAll(connection: Connection, queries: Query[]): Promise<Row[]> {
  if (connection.pipeline) return connection.pipeline(queries);
  let rows: Row[] = [];
  for (const query of queries) rows = rows.concat(await connection.query(...query));
  return rows;
}
