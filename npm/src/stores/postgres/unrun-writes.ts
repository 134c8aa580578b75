import { invalidOption } from "../../errors.js";
import type { Foreign } from "../store.js";

/** These libraries run a query only once it is awaited. With the `await` forgotten, the id would commit without the write. */
export class UnrunWrites {
  #count = 0;

  /** For Drizzle and Kysely: counts each call of these methods, until `ran` hears of a statement. */
  countBuilders(tx: Foreign, methods: string[]): void {
    for (const name of methods) {
      const build = tx[name].bind(tx);
      tx[name] = (...args: unknown[]) => {
        this.#count++;
        return build(...args);
      };
    }
  }

  /** A statement that starts with `WITH` may hold several writes. */
  ran(startsWithWith: boolean): void {
    this.#count = startsWithWith ? 0 : Math.max(0, this.#count - 1);
  }

  /** For postgres.js and Prisma: counts a query until anything is done with it. */
  untilUsed(query: Foreign): unknown {
    let isUsed = false;
    this.#count++;
    return new Proxy(query, {
      get: (_, name) => {
        if (!isUsed) this.ran(false);
        isUsed = true;
        return typeof query[name] === "function" && name !== "constructor" ? query[name].bind(query) : query[name];
      },
    });
  }

  refuse(): void {
    if (this.#count) throw invalidOption("the handler built a write on tx, and never ran it. Await it, or return it.");
  }
}
