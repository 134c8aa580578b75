import { coded } from "../errors.js";
import type { POSTGRES_INBOX, SQLITE_INBOX } from "../generated/inbox.js";
import {
  ENLIST_FAILURES,
  FAULTS,
  MISSING_TABLE,
  type POSTGRES,
  type SQLITE,
  SWEEP_EVERY_MILLIS,
} from "../generated/rules.js";
import { type InboxOperation, type InboxTable, ROW_END } from "../inbox/table.js";
import { checkOptions } from "../options.js";
import { type Awaitable, type Claim, isDone, type Operation, StatementStore, type StoreOptions } from "./store.js";

export interface SqlStoreOptions extends StoreOptions {
  /** False if the app's own migrations create the table. Default true. */
  createTable?: boolean | undefined;
}

export type Parameter = string | number | null;
export type Query = [sql: string, parameters: Parameter[]];
export type Row = Record<string, unknown>;
export type Values = Record<string, Parameter | undefined>;

/** What is known of one database. Stores on the same client share it, as an options function makes one for each request. */
export interface Database {
  /** The prefix of lacre's tables, once it is known. */
  home?: string | undefined;
  /** The tables that have worked, each named by its `setup`. */
  readonly seen: Set<readonly string[]>;
  sweptAt: number;
  /** How many transactions of lacre's have a connection, or wait for one. */
  underWay: number;
}

const databases = new WeakMap<object, Database>();

/** Claims in the table `lacre_claims`, for good. */
export abstract class SqlStore extends StatementStore {
  protected readonly database: Database;
  protected readonly createsTables: boolean;
  readonly #statements: typeof SQLITE | typeof POSTGRES;

  constructor(statements: typeof SQLITE | typeof POSTGRES, client: object, options: SqlStoreOptions) {
    checkOptions(options, { retention: "number", createTable: "boolean" });
    super(options.retention ?? Number.POSITIVE_INFINITY);
    this.#statements = statements;
    this.createsTables = options.createTable ?? true;
    this.database = databases.get(client) ?? { seen: new Set(), sweptAt: 0, underWay: 0 };
    databases.set(client, this.database);
  }

  /** Runs a statement in a transaction of its own. */
  protected abstract execute(...query: Query): Promise<Row[]>;

  /** Runs statements in one transaction, and gives the rows of them all. */
  protected abstract executeTogether(queries: Query[]): Promise<Row[]>;

  /** A statement with its parameters as the driver spells them. */
  protected abstract bind(statement: string, values: Values): Query;

  /** Finds out where the tables are. */
  protected async locate(): Promise<string> {
    return "";
  }

  confirm(claim: Claim): Awaitable<boolean> {
    return isDone(this.run("confirm", claim));
  }

  protected run(operation: Operation, claim: Claim, millis?: number): Promise<unknown> {
    const work = async () => {
      const [row] = await this.execute(...this.bind(this.#statements[operation], valuesOf(claim, millis)));
      return row?.state;
    };
    return operation === "claim" ? this.afterSweeping(work) : this.withTables(work);
  }

  /** The `run` of an inbox with these statements. */
  protected inboxRunner(statements: typeof SQLITE_INBOX | typeof POSTGRES_INBOX): InboxTable["run"] {
    const run = async (operation: InboxOperation, input: string) => {
      const rows = await this.executeTogether(statements[operation].map((sql) => this.bind(sql, { input })));
      return rows.map(({ line }) => line).join(ROW_END);
    };
    return async (operation, input) => {
      if (operation !== "exists") return this.withTables(() => run(operation, input), statements.setup);
      this.database.home ??= await this.locate();
      return run(operation, input);
    };
  }

  /** As `withTables`, for work that takes an id. Now and then it first drops those that have expired. */
  protected afterSweeping<Result>(work: () => Promise<Result>): Promise<Result> {
    const { retentionMillis: kept, database } = this;
    if (kept === undefined || Math.abs(Date.now() - database.sweptAt) < Math.min(kept, SWEEP_EVERY_MILLIS)) {
      return this.withTables(work);
    }
    database.sweptAt = Date.now();
    return this.withTables(() => this.executeTogether([this.bind(this.#statements.sweep, {})]).then(work));
  }

  /** Does `work`, and creates its tables if it finds them missing: where a store is made for each request, that costs nothing. */
  protected async withTables<Result>(work: () => Promise<Result>, own?: readonly string[]): Promise<Result> {
    const { database } = this;
    const setup = own ?? this.#statements.setup;
    database.home ??= await this.locate();
    const home = database.home;
    const result = await work().catch(async (error) => {
      if (!MISSING_TABLE.some((words) => mentions(error, words))) throw error;
      const wasSeen = database.seen.has(setup);
      // Another process may have moved them, or another event's attempt just made them.
      database.home = await this.locate();
      if (database.home !== home) return this.withTables(work, own);
      if (wasSeen) return work().catch((cause) => Promise.reject(coded(FAULTS.table_vanished, { cause })));
      if (!this.createsTables) throw error;
      const claims = database.seen.size ? [] : this.#statements.setup;
      await this.executeTogether([...claims, ...(own ?? [])].map((statement) => this.bind(statement, {})));
      return work();
    });
    database.seen.add(setup).add(this.#statements.setup);
    return result;
  }
}

/** Spelt out, as spreading the claim takes as long as verifying its event. */
export function valuesOf({ namespace, id, token }: Claim, millis: number | undefined, lease?: number): Values {
  return { namespace, id, token, millis, lease };
}

export function explainEnlistFailure(error: unknown): never {
  const known = Object.entries(ENLIST_FAILURES).find(([words]) => mentions(error, words));
  throw known ? coded(known[1]) : error;
}

/** Query builders wrap the driver's error. */
function mentions(error: unknown, words: string): boolean {
  return `${error} ${Object(error).code} ${Object(error).cause}`.includes(words);
}

const questioned = new Map<string, [sql: string, names: string[]]>();

/** SQLite's spelling of parameters. */
export function withQuestionMarks(statement: string, values: Values): Query {
  if (!questioned.has(statement)) {
    questioned.set(statement, [statement.replace(/:\w+/g, "?"), statement.match(/(?<=:)\w+/g) ?? []]);
  }
  const [sql, names] = questioned.get(statement) as [string, string[]];
  return [sql, names.map((name) => values[name] ?? null)];
}
