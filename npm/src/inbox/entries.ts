import { core } from "#backend";
import { callCore, invalidOption } from "../errors.js";
import type { Context, Latest } from "../receiver/delivery.js";
import type { Settings } from "../receiver/settings.js";
import type { Foreign } from "../stores/store.js";
import { ask, type InboxOperation, type InboxTable } from "./table.js";
import { wakeWorkers } from "./worker.js";

/** `failed` has spent its retries; `unhandled` had no handler. */
export type InboxStatus = "pending" | "done" | "failed" | "unhandled";

export interface InboxEntry {
  id: string;
  type: string;
  /** The id of `data.object`. */
  object: string | null;
  status: InboxStatus;
  attempts: number;
  error: string | null;
  receivedAt: Date;
  /** When a pending event may run. */
  dueAt: Date | null;
  /** As it was signed, until it is erased or its retention ends. */
  body: string | null;
}

/** Each field that is given must match. */
export interface InboxFilter {
  id?: string;
  status?: InboxStatus | undefined;
  /** One type, or a prefix such as `invoice.*`. */
  type?: string | undefined;
  object?: string;
  /** The id of the last entry on the page before. */
  cursor?: string | undefined;
  /** A list has 100 by default, and at most 1000. */
  limit?: number | undefined;
}

/** The events that a receiver has stored. With an options function, pass each call the context that it needs. */
export class Inbox<Env = Foreign> {
  readonly #settingsFor: (context?: Partial<Context<Env>>) => Promise<Settings>;

  /** @internal */
  constructor(settingsFor: (context?: Partial<Context<Env>>) => Promise<Settings>) {
    this.#settingsFor = settingsFor;
  }

  /** Newest first. */
  async list(filter: InboxFilter = {}, context?: Partial<Context<Env>>): Promise<InboxEntry[]> {
    const entries = await this.#run("list", filter, context);
    return entries.map(({ received_at, due_at, ...entry }: Foreign) => ({
      ...entry,
      receivedAt: new Date(received_at),
      dueAt: due_at === null ? null : new Date(due_at),
    }));
  }

  /** Queues one event again, or the failed and unhandled ones that match. Gives how many. */
  retry(which: string | InboxFilter, context?: Partial<Context<Env>>): Promise<number> {
    return this.#run("retry", typeof which === "string" ? { id: which } : which, context);
  }

  /** The newest state of an object, or null if none is known. */
  latest<Resource = Foreign>(object: string, context?: Partial<Context<Env>>): Promise<Latest<Resource> | null> {
    return this.#run("latest", { object }, context);
  }

  /** Clears an object's bodies and errors. It skips events that are pending or failed. */
  erase(filter: { object: string }, context?: Partial<Context<Env>>): Promise<{ erased: number; skipped: number }> {
    return this.#run("erase", filter, context);
  }

  async #run(operation: InboxOperation, filter: object, context?: Partial<Context<Env>>): Promise<Foreign> {
    if (typeof filter !== "object" || filter === null) throw invalidOption(`${operation}() takes a filter.`);
    const { inboxTable: table, namespace } = await this.#settingsFor(context);
    const result = await query(table, operation, namespace, filter, false);
    if (operation === "retry") wakeWorkers(table);
    return result;
  }
}

export async function query(
  table: InboxTable,
  operation: InboxOperation,
  namespace: string,
  filter: object,
  isLimited = true,
): Promise<Foreign> {
  // `undefined` is sent as null, which the core refuses for an id. Dropped, it would make a retry take every event.
  const json = JSON.stringify(filter, (_, value) => value ?? null);
  const input = callCore(() => core.inboxInput(operation, namespace, json));
  const answer = await ask(table, operation, input, isLimited);
  return JSON.parse(callCore(() => core.inboxOutput(operation, answer)));
}

/** Whether the database has an inbox, which a receiver without the option must not create. */
export async function hasInbox(table: InboxTable): Promise<boolean> {
  return (await ask(table, "exists", "{}")) !== "";
}
