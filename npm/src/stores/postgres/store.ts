import { invalidOption } from "../../errors.js";
import { POSTGRES_INBOX } from "../../generated/inbox.js";
import { POSTGRES } from "../../generated/rules.js";
import type { InboxTable } from "../../inbox/table.js";
import {
  explainEnlistFailure,
  type Query,
  type Row,
  SqlStore,
  type SqlStoreOptions,
  type Values,
  valuesOf,
} from "../sql.js";
import type { Claim, ClaimState, Foreign, OpenTransaction, Transactions } from "../store.js";
import { type Driver, runAll, type Session } from "./driver.js";
import { driverOf } from "./libraries.js";
import type { PostgresClient, TransactionOf } from "./types.js";

const LIBRARIES = "pg, postgres.js, Drizzle, Kysely or Prisma";

/** A live process rolls back first. If the database cut the connection, `pg` under Kysely would end the process. */
const DATABASE_GRACE_MILLIS = 1000;

/** Each statement with `$1` for its parameters, and their names. */
const numbered = new Map<string, { sql: string; names: string[]; home: string }>();

/** The tables of `PostgresStore`, for an app's own migrations. */
export function postgresSchema(): string {
  return POSTGRES.schema + POSTGRES_INBOX.schema;
}

/** Claims in PostgreSQL. Give it a pool, not a connection that also runs your transactions. */
export class PostgresStore<Client extends PostgresClient = Foreign> extends SqlStore {
  readonly inbox: InboxTable;
  readonly #driver: Driver;

  constructor(pool: Client, options: SqlStoreOptions = {}) {
    const driver = driverOf(pool);
    if (!driver)
      throw invalidOption(`PostgresStore takes a pool of ${LIBRARIES}, or a function (sql, params) => rows.`);
    super(POSTGRES, driver.client, options);
    this.#driver = driver;
    this.inbox = {
      database: this.database,
      isLocal: false,
      connections: driver.connections,
      gather: (commit) => Promise.resolve().then(commit),
      listen: driver.listen,
      run: this.inboxRunner(POSTGRES_INBOX),
    };
  }

  enlist(claim: Claim, transaction: unknown): Promise<void> {
    const driver = driverOf(transaction);
    if (!driver) throw invalidOption(`delivery.complete() takes an open transaction of ${LIBRARIES}.`);
    const queries = POSTGRES.enlist.map((sql) => this.bind(sql, valuesOf(claim, this.retentionMillis)));
    const again = () => driver.query(POSTGRES.undo_enlist, []).then(() => runAll(driver, queries));
    return runAll(driver, queries)
      .catch((error) => driver.prepared?.recover(error, again) ?? Promise.reject(error))
      .then(() => undefined, explainEnlistFailure);
  }

  transactions(): Transactions<TransactionOf<Client>> {
    const { open, prepared } = this.#driver;
    if (!open) {
      throw invalidOption(
        `transaction: true needs a pool of ${LIBRARIES}. One connection, a function or an HTTP driver ` +
          "cannot give each event a transaction. On Neon, use its Pool.",
      );
    }
    const begin = (claim: Claim, lease: number, refuse: () => never) => {
      const values = valuesOf(claim, this.retentionMillis, lease + DATABASE_GRACE_MILLIS);
      const take = async () => this.#take(await open(refuse, lease), values);
      return this.afterSweeping(prepared ? () => prepared.using(take) : take);
    };
    return { begin, isSync: false, count: this.database } as Transactions<TransactionOf<Client>>;
  }

  protected execute(...query: Query): Promise<Row[]> {
    return (this.#driver.queryPrepared ?? this.#driver.query)(...query);
  }

  /** On PostgreSQL each of them stands alone. None is prepared: a plan for an empty inbox is ruinous on a full one. */
  protected executeTogether(queries: Query[]): Promise<Row[]> {
    return runAll({ query: this.#driver.query }, queries);
  }

  protected bind(statement: string, values: Values): Query {
    const home = this.database.home ?? "";
    let known = numbered.get(statement);
    if (known?.home !== home) {
      const names = [...new Set(statement.match(/(?<=:)[a-z]+/g))];
      const sql = statement.replace(/:([a-z]+)/g, (_, name) => `$${names.indexOf(name) + 1}`);
      known = { home, names, sql: sql.replaceAll("{home}", home) };
      numbered.set(statement, known);
    }
    return [known.sql, known.names.map((name) => values[name] ?? null)];
  }

  protected override async locate(): Promise<string> {
    const ask = async () => (await this.execute(...this.bind(POSTGRES.locate, { token: "" })))[0]?.state;
    let home = await ask();
    if (home === undefined && this.createsTables && !this.database.seen.size) {
      await this.executeTogether([[POSTGRES.setup[0], []]]);
      home = await ask();
    }
    return (home as string | undefined) ?? (this.database.seen.size ? this.database.home : undefined) ?? "";
  }

  async #take(session: Session, values: Values): Promise<ClaimState | OpenTransaction> {
    const stateAfter = async (statements: readonly string[]) => {
      const queries = statements.map((sql) => this.bind(sql, values));
      return (await runAll(session, queries))[0]?.state as ClaimState | undefined;
    };
    let state: ClaimState | undefined;
    try {
      state = session.pipeline
        ? ((await stateAfter([POSTGRES.take_new, POSTGRES.guard])) ?? (await stateAfter([POSTGRES.take])))
        : await stateAfter([POSTGRES.take, POSTGRES.guard]);
    } finally {
      if (state !== "acquired") await session.rollback();
    }
    if (state !== "acquired") return state as ClaimState;
    const { tx, commit, rollback, abandon } = session;
    return { tx, commit: () => commit(POSTGRES.record), rollback, abandon };
  }
}
