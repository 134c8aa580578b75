import { coded, invalidOption } from "../errors.js";
import { SQLITE_INBOX } from "../generated/inbox.js";
import { FAULTS, SQLITE } from "../generated/rules.js";
import type { InboxTable } from "../inbox/table.js";
import { guarded, type Refuse } from "./guard.js";
import {
  explainEnlistFailure,
  type Parameter,
  type Query,
  type Row,
  SqlStore,
  type SqlStoreOptions,
  valuesOf,
  withQuestionMarks,
} from "./sql.js";
import type { Claim, ClaimState, Foreign, OpenTransaction, Transactions } from "./store.js";
import { UnrunWrites } from "./unrun-writes.js";

interface SQLiteClient {
  prepare(sql: string): { all(...parameters: never[]): unknown[]; run(...parameters: never[]): unknown };
}

/** A database from `node:sqlite` or `better-sqlite3`, or Drizzle on one. */
export type SQLiteDatabase = SQLiteClient | { $client: SQLiteClient };

interface Connection {
  prepare(sql: string): Statement;
  isTransaction?: boolean;
  inTransaction?: boolean;
}

interface Statement {
  /** Only in better-sqlite3, whose `all` refuses a statement that returns nothing. */
  reader?: boolean;
  all(...parameters: Parameter[]): Row[];
  run(...parameters: Parameter[]): unknown;
}

declare function setImmediate(callback: () => void): unknown;

const RETRY_MILLIS = 5;
const MAX_WAIT_MILLIS = 60_000;

/** The tables of `SQLiteStore` and `D1Store`, for an app's own migrations. */
export function sqliteSchema(): string {
  return SQLITE.schema + SQLITE_INBOX.schema;
}

/** Claims in SQLite, shared by the processes of one machine. */
export class SQLiteStore<Client extends SQLiteDatabase = Foreign> extends SqlStore {
  readonly #client: Client;
  readonly #connection: Connection;
  readonly #prepared = new Map<string, Statement>();
  protected readonly bind = withQuestionMarks;

  readonly inbox: InboxTable = {
    database: this.database,
    isLocal: true,
    connections: 1,
    // A commit blocks, so the requests that could share it have not been read until the event loop turns.
    gather: (commit) => setImmediate(commit),
    run: this.inboxRunner(SQLITE_INBOX),
  };

  constructor(database: Client, options: SqlStoreOptions = {}) {
    const connection = connectionOf(database, "SQLiteStore takes an open database from node:sqlite or better-sqlite3.");
    super(SQLITE, connection, options);
    this.#client = database;
    this.#connection = connection;
  }

  get obstacle(): string | undefined {
    const cause = "A transaction is open on the store's connection. Commit or roll back before any await or return.";
    return isInTransaction(this.#connection) ? cause : undefined;
  }

  /** Synchronous, so that it throws inside better-sqlite3's `transaction()`. */
  enlist(claim: Claim, transaction: unknown): void {
    const connection = connectionOf(transaction, "delivery.complete() takes the database whose transaction is open.");
    if (!isInTransaction(connection)) throw coded(FAULTS.outside_transaction);
    const [sql, parameters] = this.bind(SQLITE.enlist[0], valuesOf(claim, this.retentionMillis));
    try {
      connection.prepare(sql).run(...parameters);
    } catch (error) {
      explainEnlistFailure(error);
    }
  }

  /** If code awaits inside a transaction, a handler's writes on this connection have joined it, and so must its id. */
  enlistIfOpen(claim: Claim): boolean {
    if (!isInTransaction(this.#connection)) return false;
    this.enlist(claim, this.#connection);
    return true;
  }

  transactions(): Transactions<Client> {
    // Not a promise, which would let other code run between the `BEGIN` and the handler.
    const begin = (claim: Claim, _lease: number, refuse: Refuse) => ({
      // biome-ignore lint/suspicious/noThenProperty: it is awaited
      then: (proceed: (answer: unknown) => void, fail: (error: unknown) => void) =>
        this.afterSweeping(() => this.#whenFree(() => proceed(this.#begin(claim, refuse)))).catch(fail),
    });
    return { begin, isSync: true, count: this.database } as Transactions<Client>;
  }

  protected execute(sql: string, parameters: Parameter[]): Promise<Row[]> {
    return this.#whenFree(() => this.#executeNow(sql, parameters));
  }

  protected executeTogether(queries: Query[]): Promise<Row[]> {
    return this.#whenFree(() => {
      if (queries.length === 1) return this.#executeNow(...(queries[0] as Query));
      this.#executeNow("BEGIN IMMEDIATE");
      try {
        return [...queries, ["COMMIT", []] as Query].flatMap((query) => this.#executeNow(...query));
      } finally {
        if (isInTransaction(this.#connection)) this.#executeNow("ROLLBACK");
      }
    });
  }

  #begin(claim: Claim, refuse: Refuse): ClaimState | OpenTransaction<Client> {
    const stateOf = (statement: string) =>
      this.#executeNow(...this.bind(statement, valuesOf(claim, this.retentionMillis)))[0]?.state;
    const writes = new UnrunWrites();
    let isOpen = true;
    const rollback = () => {
      isOpen = false;
      if (isInTransaction(this.#connection)) this.#executeNow("ROLLBACK");
    };
    const commit = () => {
      try {
        writes.refuse();
        if (!stateOf(SQLITE.record)) throw new Error("the transaction was rolled back");
        if (isInTransaction(this.#connection)) this.#executeNow("COMMIT");
      } finally {
        rollback();
      }
    };
    this.#executeNow("BEGIN IMMEDIATE");
    let isTaken = false;
    try {
      isTaken = stateOf(SQLITE.take) !== undefined;
      if (!isTaken) return stateOf(SQLITE.look) as ClaimState;
    } finally {
      if (!isTaken) rollback();
    }
    const isDrizzle = (this.#client as unknown) !== this.#connection;
    const tx: Client = isDrizzle ? Object.create(this.#client) : this.#client;
    if (isDrizzle) writes.watchBuilders(tx, ["insert", "update", "delete"]);
    return { tx: guarded(tx, () => isOpen, refuse), commit, rollback, abandon: rollback };
  }

  async #whenFree<Result>(work: () => Result): Promise<Result> {
    // Longer than the receiver waits, since an id that is recorded late is still worth having.
    for (let waited = 0; waited < MAX_WAIT_MILLIS; waited += RETRY_MILLIS) {
      try {
        // Inside a handler's transaction on this connection, its rollback would undo another event's claim.
        if (!isInTransaction(this.#connection)) return work();
      } catch (error) {
        // node:sqlite does not wait for another process unless it was opened with a timeout.
        if (!`${error}`.includes("database is locked") || Object(error).code === "SQLITE_BUSY") throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLIS));
    }
    throw new Error("the database stayed locked, or inside a transaction");
  }

  #executeNow(sql: string, parameters: Parameter[] = []): Row[] {
    const statement = this.#prepared.get(sql) ?? this.#connection.prepare(sql);
    this.#prepared.set(sql, statement);
    if (statement.reader !== false) return statement.all(...parameters);
    statement.run(...parameters);
    return [];
  }
}

function isInTransaction(connection: Connection): boolean | undefined {
  return connection.isTransaction ?? connection.inTransaction;
}

function connectionOf(database: Foreign, cure: string): Connection {
  // Drizzle's database, and its transaction, run on a client of their driver.
  const connection = database?.session?.client ?? database;
  if (typeof connection?.prepare !== "function") throw invalidOption(cure);
  if (isInTransaction(connection) === undefined) throw invalidOption(`${cure} node:sqlite needs Node 22.16.`);
  return connection;
}
