import { coded, invalidOption } from "../errors.js";
import { FAULTS, SQLITE } from "../generated/rules.js";
import { explainEnlistFailure, type Parameter, type Row, SqlStore, type SqlStoreOptions } from "./sql.js";
import type { Claim } from "./store.js";

/** A database from `node:sqlite` or `better-sqlite3`. */
export interface SQLiteDatabase {
  prepare(sql: string): { all(...parameters: never[]): unknown[]; run(...parameters: never[]): unknown };
}

interface Database {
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

const RETRY_MILLIS = 5;
const MAX_WAIT_MILLIS = 60_000;

/** The table of `SQLiteStore` and `D1Store`, for an app's own migrations. */
export function sqliteSchema(): string {
  return SQLITE.schema;
}

/** Claims in SQLite, shared by the processes of one machine. */
export class SQLiteStore extends SqlStore {
  readonly #database: Database;
  readonly #prepared = new Map<string, Statement>();

  constructor(database: SQLiteDatabase, options: SqlStoreOptions = {}) {
    super(SQLITE, options);
    this.#database = asDatabase(database, "SQLiteStore takes an open database from node:sqlite or better-sqlite3.");
  }

  get obstacle(): string | undefined {
    const cause = "A transaction is open on the store's connection. Commit or roll back before any await or return.";
    return isInTransaction(this.#database) ? cause : undefined;
  }

  /** Synchronous, so that it throws inside better-sqlite3's `transaction()`. */
  enlist(claim: Claim, transaction: unknown): void {
    const database = asDatabase(transaction, "delivery.complete() takes the database whose transaction is open.");
    if (!isInTransaction(database)) throw coded(FAULTS.outside_transaction);
    const [sql, parameters] = this.enlistQuery(claim);
    try {
      database.prepare(sql).run(...parameters);
    } catch (error) {
      explainEnlistFailure(error);
    }
  }

  protected async execute(sql: string, parameters: Parameter[]): Promise<Row> {
    // Longer than the receiver waits, since an id that is recorded late is still worth having.
    for (let waited = 0; waited < MAX_WAIT_MILLIS; waited += RETRY_MILLIS) {
      try {
        // Inside a handler's transaction on this connection, its rollback would undo another event's claim.
        if (!isInTransaction(this.#database)) return this.#executeNow(sql, parameters);
      } catch (error) {
        // node:sqlite does not wait for another process unless it was opened with a timeout.
        if (!`${error}`.includes("database is locked") || Object(error).code === "SQLITE_BUSY") throw error;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLIS));
    }
    throw new Error("the database stayed locked, or inside a transaction");
  }

  #executeNow(sql: string, parameters: Parameter[]): Row {
    const statement = this.#prepared.get(sql) ?? this.#database.prepare(sql);
    this.#prepared.set(sql, statement);
    if (statement.reader !== false) return statement.all(...parameters)[0];
    statement.run(...parameters);
    return undefined;
  }
}

function isInTransaction(database: Database): boolean | undefined {
  return database.isTransaction ?? database.inTransaction;
}

function asDatabase(database: unknown, cure: string): Database {
  if (typeof (database as Database | undefined)?.prepare !== "function") throw invalidOption(cure);
  if (isInTransaction(database as Database) === undefined) throw invalidOption(`${cure} node:sqlite needs Node 22.16.`);
  return database as Database;
}
