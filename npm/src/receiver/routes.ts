import { core } from "#backend";
import { HotReload } from "../adapters/hot-reload.js";
import { callCore, coded, invalidOption } from "../errors.js";
import { FAULTS } from "../generated/rules.js";
import { checkOptions } from "../options.js";
import type { AuthenticEvent, Job } from "./delivery.js";
import { Notices } from "./notices.js";
import { SYNC_ONLY } from "./results.js";
import type { Settings } from "./settings.js";

export interface HandlerOptions<IsTransactional extends boolean = boolean> {
  /** Runs the handler in a transaction that also records the id, and gives it as `delivery.tx`. */
  transaction?: IsTransactional | undefined;
  /** Takes a pattern that looks like a misspelling of one of Chargefy's types. */
  unlisted?: boolean | undefined;
}

interface Entry {
  pattern: string;
  handler: Job["handler"];
  isTransactional: boolean;
  /** Counts only with the envelope on, which an options function decides later. */
  nearMiss: unknown;
}

/** A receiver's handlers. */
export class Routes {
  /** As the core takes them; it answers with an index. */
  patterns = "";
  /** How many calls of `work()` are running, each on the patterns that it began with. */
  workers = 0;
  readonly notices = new Notices();
  readonly #entries: Entry[] = [];
  readonly #hotReload = new HotReload();

  add(pattern: string, handler: Job["handler"], options: HandlerOptions, settings: Settings | undefined): void {
    if (typeof pattern !== "string" || typeof handler !== "function") {
      throw invalidOption("on() takes one pattern and its handler.");
    }
    checkOptions(options, { transaction: "boolean", unlisted: "boolean" });
    // Calling a generator runs none of it, so its event would be marked done unhandled.
    if (/GeneratorFunction/.test(handler.constructor.name)) throw invalidOption("a handler must not be a generator.");
    const earlier = this.#entries.map((entry) => entry.pattern);
    const replaced = this.#hotReload.replaced(pattern, earlier);
    if (replaced < 0) callCore(() => core.checkPattern(pattern, this.patterns));
    if (replaced < 0 && this.workers) throw coded(FAULTS.handler_after_work);
    const nearMiss = options.unlisted ? undefined : nearMissOf(pattern);
    const entry = { pattern, handler, isTransactional: options.transaction ?? false, nearMiss };
    if (settings) checkEntry(entry, settings);
    this.#entries[replaced < 0 ? earlier.length : replaced] = entry;
    this.patterns = this.#entries.map((each) => each.pattern).join(" ");
  }

  /** Refuses settings, from an options function, that a handler does not go with. */
  check(settings: Settings): Settings {
    for (const entry of this.#entries) checkEntry(entry, settings);
    return settings;
  }

  get transactionalPatterns(): string {
    return this.#entries.flatMap(({ pattern, isTransactional }) => (isTransactional ? pattern : [])).join(" ");
  }

  job(settings: Settings, route: number, event: AuthenticEvent): Job {
    const { handler, isTransactional } = this.#entries[route] as Entry;
    return Object.assign(event, { handler, transactions: isTransactional ? settings.transactions : undefined });
  }
}

function checkEntry({ handler, isTransactional, nearMiss }: Entry, settings: Settings): void {
  if (nearMiss && settings.envelope) throw nearMiss;
  if (isTransactional && settings.transactions.isSync && handler.constructor.name === "AsyncFunction") {
    throw invalidOption(SYNC_ONLY);
  }
}

function nearMissOf(pattern: string): unknown {
  try {
    return callCore(() => core.checkListed(pattern));
  } catch (error) {
    return error;
  }
}
