import { coded } from "../errors.js";
import { ENLIST_FAILURES, type POSTGRES, type SQLITE } from "../generated/rules.js";
import { checkOptions } from "../options.js";
import { type Awaitable, type Claim, isDone, type Operation, StatementStore, type StoreOptions } from "./store.js";

export interface SqlStoreOptions extends StoreOptions {
  /** False if the app's own migrations create the table. Default true. */
  createTable?: boolean | undefined;
}

export type Parameter = string | number | null;
export type Query = [sql: string, parameters: Parameter[]];
export type Row = { state?: unknown } | undefined;

/** Claims in the table `lacre_claims`, for good. */
export abstract class SqlStore extends StatementStore {
  readonly #statements: typeof SQLITE | typeof POSTGRES;
  readonly #createTable: boolean;

  constructor(statements: typeof SQLITE | typeof POSTGRES, options: SqlStoreOptions) {
    checkOptions(options, { retention: "number", createTable: "boolean" });
    super(options.retention ?? Number.POSITIVE_INFINITY);
    this.#statements = statements;
    this.#createTable = options.createTable ?? true;
  }

  /** Runs a statement in a transaction of its own, and gives the first row. */
  protected abstract execute(...query: Query): Promise<Row>;

  protected placeholder(_position: number): string {
    return "?";
  }

  confirm(claim: Claim): Awaitable<boolean> {
    return isDone(this.run("confirm", claim));
  }

  protected async run(operation: Operation, claim: Claim, millis?: number): Promise<unknown> {
    const attempt = async () => {
      if (operation === "claim" && this.retentionMillis !== undefined) await this.execute(this.#statements.sweep, []);
      return (await this.execute(...this.#bind(this.#statements[operation], claim, millis)))?.state;
    };
    try {
      return await attempt();
    } catch (error) {
      // Creating the table only on a miss costs nothing where a store is made for each request.
      if (operation !== "claim" || !this.#createTable || !mentions(error, "lacre_claims")) throw error;
      for (const statement of this.#statements.setup) await this.execute(statement, []);
      return attempt();
    }
  }

  protected enlistQuery(claim: Claim): Query {
    return this.#bind(this.#statements.enlist, claim, this.retentionMillis);
  }

  #bind(statement: string, claim: Claim, millis: number | undefined): Query {
    const named: Record<string, Parameter> = { ...claim, millis: millis ?? null };
    const parameters: Parameter[] = [];
    const sql = statement.replace(/:(\w+)/g, (_, name: string) =>
      this.placeholder(parameters.push(named[name] ?? null)),
    );
    return [sql, parameters];
  }
}

export function explainEnlistFailure(error: unknown): never {
  const known = Object.entries(ENLIST_FAILURES).find(([words]) => mentions(error, words));
  throw known ? coded(known[1]) : error;
}

/** Query builders wrap the driver's error, and drivers share no codes. */
function mentions(error: unknown, name: string): boolean {
  return `${error} ${(error as Error | undefined)?.cause}`.includes(name);
}
