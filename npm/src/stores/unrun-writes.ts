import { coded } from "../errors.js";
import { FAULTS } from "../generated/rules.js";
import type { Foreign } from "./store.js";

/** These libraries run a query only once it is awaited. With the `await` forgotten, the id would commit without the write. */
export class UnrunWrites {
  readonly #unrun = new Set<object>();

  /** For Drizzle and Kysely: watches what each of these methods builds, until a call on it gives something else. */
  watchBuilders(tx: Foreign, methods: string[]): void {
    for (const name of methods) {
      const build = tx[name].bind(tx);
      tx[name] = (...args: unknown[]) => {
        const first = build(...args);
        this.#unrun.add(first);
        return this.#untilRun(first, first);
      };
    }
  }

  /** For postgres.js and Prisma: watches a query until anything is done with it. */
  untilUsed(query: Foreign): unknown {
    this.#unrun.add(query);
    return new Proxy(query, {
      get: (_, name) => {
        this.#unrun.delete(query);
        return isMethod(query, name) ? query[name].bind(query) : query[name];
      },
    });
  }

  refuse(): void {
    if (this.#unrun.size) throw coded(FAULTS.write_not_run);
  }

  #untilRun(builder: Foreign, first: object): unknown {
    const calling =
      (name: string | symbol) =>
      (...args: unknown[]) => {
        let result: Foreign;
        try {
          result = builder[name](...args);
        } finally {
          if (!isBuilder(result, builder)) this.#unrun.delete(first);
        }
        return isBuilder(result, builder) ? this.#untilRun(result, first) : result;
      };
    return new Proxy(builder, { get: (_, name) => (isMethod(builder, name) ? calling(name) : builder[name]) });
  }
}

function isMethod(owner: Foreign, name: string | symbol): boolean {
  return typeof owner[name] === "function" && name !== "constructor";
}

function isBuilder(result: Foreign, from: unknown): boolean {
  return result === from || typeof result?.execute === "function";
}
