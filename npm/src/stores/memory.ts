import { core } from "#backend";
import type { MemoryClaims, MemoryInbox } from "../core.js";
import { callCore } from "../errors.js";
import { OPERATIONS, SIGNALS, VOLATILE_RETENTION_SECONDS } from "../generated/rules.js";
import type { InboxTable } from "../inbox/table.js";
import { checkOptions } from "../options.js";
import { type Claim, type Operation, StatementStore, type StoreOptions } from "./store.js";

export interface MemoryStoreOptions extends StoreOptions {
  /** How many done ids to keep; past it the oldest goes. Default 100,000. */
  capacity?: number | undefined;
}

/** Claims in this process's memory, for 35 days. A restart or a second process defeats it. */
export class MemoryStore extends StatementStore {
  /** @internal How many were made, by which a receiver notices an options function that makes one each time. */
  static made = 0;
  readonly #claims: MemoryClaims;
  #events: MemoryInbox | undefined;

  readonly inbox: InboxTable = {
    database: this,
    isLocal: true,
    gather: (commit) => Promise.resolve().then(commit),
    run: (operation, input) => {
      if (operation === "exists" && !this.#events) return "";
      this.#events ??= new core.MemoryInbox();
      return this.#events.run(this.#claims, operation, input, Date.now());
    },
  };

  constructor(options: MemoryStoreOptions = {}) {
    checkOptions(options, { retention: "number", capacity: "number" });
    const { retention = VOLATILE_RETENTION_SECONDS, capacity } = options;
    super(retention);
    this.#claims = callCore(() => new core.MemoryClaims(capacity, retention));
    MemoryStore.made++;
  }

  protected run(operation: Operation, { namespace, id, token }: Claim, millis = 0): unknown {
    return SIGNALS[this.#claims.run(OPERATIONS.indexOf(operation), namespace, id, token, millis, Date.now())];
  }
}
