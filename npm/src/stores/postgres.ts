import { coded, invalidOption } from "../errors.js";
import { FAULTS, POSTGRES } from "../generated/rules.js";
import { explainEnlistFailure, type Parameter, type Query, type Row, SqlStore, type SqlStoreOptions } from "./sql.js";
import type { Claim } from "./store.js";

/** Runs SQL with `$1` parameters, and gives the rows or a result that has them. */
export type QueryFunction = (sql: string, parameters: Parameter[]) => PromiseLike<unknown>;

/** A pool or client from `pg`. */
export interface PostgresClient {
  query(sql: string, parameters: Parameter[]): Promise<unknown>;
}

/** The `sql` of postgres.js. */
export interface PostgresJs {
  unsafe(sql: string, parameters: Parameter[]): PromiseLike<unknown>;
}

/** The table of `PostgresStore`, for an app's own migrations. */
export function postgresSchema(): string {
  return POSTGRES.schema;
}

/** Claims in PostgreSQL. Give it a pool, not a connection that also runs your transactions. */
export class PostgresStore extends SqlStore {
  readonly #query: QueryFunction;

  constructor(pool: PostgresClient | PostgresJs | QueryFunction, options: SqlStoreOptions = {}) {
    super(POSTGRES, options);
    this.#query = queryFunction(
      pool,
      "PostgresStore takes a pg Pool, postgres.js, or a function (sql, params) => rows.",
    );
  }

  enlist(claim: Claim, transaction: unknown): Promise<void> {
    // Drizzle's transaction runs on a client of its driver.
    const client = (transaction as { session?: { client?: unknown } } | undefined)?.session?.client ?? transaction;
    const cure =
      "delivery.complete() takes the open transaction of pg, postgres.js or Drizzle, or a function (sql, params).";
    // The store's own function, or a pool of pg or of postgres.js, known by a member that only it has.
    const isPool = client === this.#query || "totalCount" in Object(client) || "reserve" in Object(client);
    if (isPool || Object(client).getTransactionStatus?.() === "I") throw coded(FAULTS.outside_transaction);
    const done = Promise.resolve(queryFunction(client, cure)(...this.enlistQuery(claim)));
    return done.then(() => undefined, explainEnlistFailure);
  }

  protected override placeholder(position: number): string {
    return `$${position}`;
  }

  protected async execute(...query: Query): Promise<Row> {
    const result = await this.#query(...query);
    return (Array.isArray(result) ? result : (result as { rows: Row[] }).rows)[0];
  }
}

function queryFunction(source: unknown, cure: string): QueryFunction {
  const client = source as (PostgresClient & PostgresJs) | undefined;
  if (typeof client?.query === "function") return (sql, parameters) => client.query(sql, parameters);
  if (typeof client?.unsafe === "function") return (sql, parameters) => client.unsafe(sql, parameters);
  if (typeof source === "function") return source as QueryFunction;
  throw invalidOption(cure);
}
