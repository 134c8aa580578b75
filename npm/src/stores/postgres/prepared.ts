// Prepared statements on `pg`, which would plan each of lacre's afresh. Planning one takes longer than running it.

import type { Query, Row } from "../sql.js";
import type { Foreign } from "../store.js";

/** A pool that is made for one request would never use a plan twice. */
const USES_BEFORE_PREPARING = 8;
const USES_BEFORE_ASKING_AGAIN = 1000;

const NO_SUCH_STATEMENT = "26000";

const ofPools = new WeakMap<object, Prepared>();
const ofClients = new WeakMap<object, Prepared>();
const parsedOn = new WeakMap<object, Set<string>>();

/** The names of the statements that are prepared on one pool's connections. */
export class Prepared {
  readonly #pool: Foreign;
  /** Random, as a bundler may put two copies of lacre on one pool. */
  #prefix: string | undefined;
  readonly #names = new Map<string, string>();
  #usesUntilAsking = USES_BEFORE_PREPARING;

  private constructor(pool: Foreign) {
    this.#pool = pool;
  }

  static of(pool: Foreign): Prepared {
    if (!ofPools.has(pool)) ofPools.set(pool, new Prepared(pool));
    return ofPools.get(pool) as Prepared;
  }

  /** For a client that a handler took from its pool. */
  static ofClient(client: object): Prepared | undefined {
    return ofClients.get(client);
  }

  /** Empty if it must not be prepared. */
  nameOf(sql: string): string {
    if (!this.#prefix) return "";
    if (!this.#names.has(sql)) this.#names.set(sql, this.#prefix + this.#names.size);
    return this.#names.get(sql) as string;
  }

  /** Does work that takes a connection from the pool, and that leaves nothing behind if it fails. */
  using<Result>(work: () => Promise<Result>): Promise<Result> {
    const working = --this.#usesUntilAsking === 0 ? this.#startIfDirect().then(work) : work();
    return working.catch((error) => this.recover(error, work));
  }

  /** If the app resets its sessions, as with `DISCARD ALL`, nothing more is prepared. Any other error is thrown. */
  recover<Result>(error: unknown, retry: () => Promise<Result>): Promise<Result> {
    if (Object(error).code !== NO_SUCH_STATEMENT) throw error;
    this.#prefix = undefined;
    return retry();
  }

  /** A pooler greets with a process id of its own. Behind one, the next transaction's session has prepared nothing. */
  async #startIfDirect(): Promise<void> {
    let client: Foreign;
    try {
      client = (await this.#pool.connect()).on("error", ignoreBreak);
      const { rows } = await client.query("SELECT pg_backend_pid() AS pid");
      if (Number(rows[0].pid) === client.processID) {
        this.#prefix = `lacre_${crypto.randomUUID()}_`;
        this.#pool.on("acquire", (lent: object) => ofClients.set(lent, this));
      }
      client.off("error", ignoreBreak).release();
    } catch {
      client?.release(true);
      this.#usesUntilAsking = USES_BEFORE_ASKING_AGAIN;
    }
  }
}

/** A client that is out of its pool ends the process if its connection breaks unheard. Its next statement fails instead. */
export function ignoreBreak(): void {}

/** Not on the native client, which shows no protocol. */
export function canPipeline(client: Foreign): boolean {
  return Boolean(client.connection?.parse && client.constructor.Query);
}

/** Sends statements in one round trip, and gives the `state` that starts each row. One that fails skips the rest. */
export function pipeline(client: Foreign, queries: Query[], prepared?: Prepared): Promise<Row[]> {
  const parsed = parsedOn.get(client) ?? new Set();
  // A savepoint must be set even if the prepared statements were dropped, since it confines that failure.
  const names = queries.map(([sql]) => (prepared && !sql.startsWith("SAVEPOINT") ? prepared.nameOf(sql) : ""));
  const rows: Row[] = [];
  return new Promise((resolve, reject) => {
    // The text is only for tracing.
    const query = new client.constructor.Query(queries.map(([sql]) => sql).join("\n"), (error: unknown) => {
      if (error) return reject(error);
      for (const name of names) if (name) parsed.add(name);
      parsedOn.set(client, parsed);
      resolve(rows);
    });
    query.submit = (connection: Foreign) => {
      connection.stream.cork?.();
      queries.forEach(([text, values], index) => {
        const name = names[index] as string;
        if (!parsed.has(name)) {
          // A pipeline that failed may have got this far.
          if (name) connection.close({ type: "S", name });
          connection.parse({ name, text });
        }
        connection.bind({ statement: name, values: values.map((value) => value?.toString() ?? null) });
        connection.execute({});
      });
      connection.sync();
      connection.stream.uncork?.();
    };
    query.handleDataRow = ({ fields: [state] }: Foreign) => rows.push({ state });
    query.handleCommandComplete = () => undefined;
    client.query(query);
  });
}
