// The libraries' types, by their shape, since none of them need be installed.

import type { Parameter } from "../sql.js";
import type { Foreign } from "../store.js";

/** Runs SQL with `$1` parameters, and gives the rows or a result that has them. */
export type QueryFunction = (sql: string, parameters: Parameter[]) => PromiseLike<unknown>;

/** A pool of `pg`, postgres.js, Drizzle, Kysely or Prisma, or a function. */
export type PostgresClient =
  | { query(sql: string, parameters: Parameter[]): Promise<unknown> }
  | { unsafe(sql: string, parameters: Parameter[]): PromiseLike<unknown> }
  | { transaction(...args: never[]): unknown }
  | { $queryRawUnsafe(...args: never[]): unknown }
  | QueryFunction;

/** The type of a transaction on that client. */
export type TransactionOf<Client> = 0 extends 1 & Client
  ? Foreign
  : Client extends { $transaction(body: (tx: infer Prisma) => Foreign, options?: Foreign): unknown }
    ? Prisma
    : Client extends { transaction(): { execute(body: (tx: infer Kysely) => Foreign): unknown } }
      ? Kysely
      : Client extends { transaction(body: (tx: infer Drizzle) => Foreign): unknown }
        ? Drizzle
        : Client extends { begin(options: string, body: (tx: infer PostgresJs) => Foreign): unknown }
          ? PostgresJs
          : Client extends { connect(callback: (error: Foreign, client: infer Pg, done: Foreign) => void): unknown }
            ? NonNullable<Pg>
            : unknown;
