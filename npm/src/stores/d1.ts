import { invalidOption } from "../errors.js";
import { SQLITE_INBOX } from "../generated/inbox.js";
import { D1_CATCH_UP_LIMITS, SQLITE } from "../generated/rules.js";
import type { InboxTable } from "../inbox/table.js";
import {
  type Parameter,
  type Query,
  type Row,
  SqlStore,
  type SqlStoreOptions,
  valuesOf,
  withQuestionMarks,
} from "./sql.js";
import type { Claim } from "./store.js";

/** A D1 binding. */
export interface D1Binding {
  prepare(sql: string): { bind(...parameters: Parameter[]): { all(): Promise<{ results: unknown[] }> } };
  batch(statements: never[]): Promise<{ results: unknown[] }[]>;
}

/** Out of the 50 that a free plan gives an invocation. The rest are for making the tables, and for the request itself. */
const INBOX_QUERIES = { drain: 46, afterReply: 20 };

/** Claims in Cloudflare D1. */
export class D1Store extends SqlStore {
  readonly #database: D1Binding;
  readonly inbox: InboxTable;
  protected readonly bind = withQuestionMarks;

  /** Takes the binding, or Drizzle on it. */
  constructor(database: D1Binding | { $client: D1Binding }, options: SqlStoreOptions = {}) {
    // Nothing is shared between stores: test runners empty the database behind one binding.
    super(SQLITE, {}, options);
    this.#database = Object(database).session?.client ?? database;
    if (typeof this.#database?.prepare !== "function")
      throw invalidOption("D1Store takes a D1 binding, such as env.DB.");
    this.inbox = {
      database: this.#database,
      isLocal: false,
      queries: INBOX_QUERIES,
      run: this.inboxRunner(SQLITE_INBOX),
    };
  }

  get catchUpLimit(): number {
    return D1_CATCH_UP_LIMITS[this.retentionMillis === undefined ? 0 : 1];
  }

  async doneAmong(namespace: string, ids: string[]): Promise<string[]> {
    // The first claim makes a table that is missing, or reports what else is wrong.
    const [row] = await this.execute(SQLITE.done_among, [namespace, JSON.stringify(ids)]).catch(() => []);
    return row ? JSON.parse(row.state as string) : [];
  }

  enlist(): never {
    throw invalidOption("D1 has no interactive transactions. Put delivery.statement() in your batch().");
  }

  statement(claim: Claim): unknown {
    const [sql, parameters] = this.bind(SQLITE.enlist[0], valuesOf(claim, this.retentionMillis));
    return this.#database.prepare(sql).bind(...parameters);
  }

  protected async executeTogether(queries: Query[]): Promise<Row[]> {
    const statements = queries.map(([sql, parameters]) => this.#database.prepare(sql).bind(...parameters));
    return (await this.#database.batch(statements as never[])).flatMap(({ results }) => results as Row[]);
  }

  protected async execute(sql: string, parameters: Parameter[]): Promise<Row[]> {
    const statement = this.#database.prepare(sql).bind(...parameters);
    return (await statement.all()).results as Row[];
  }
}
