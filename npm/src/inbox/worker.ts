// Does what the core's worker says: its queries, its handlers and its waits.

import { core } from "#backend";
import type { InboxWorker } from "../core.js";
import { callCore, coded, invalidOption, type WebhookError } from "../errors.js";
import { Attempt } from "../receiver/attempt.js";
import { ClaimedDelivery, type Context, type Job } from "../receiver/delivery.js";
import { detailOf, report } from "../receiver/report.js";
import type { Routes } from "../receiver/routes.js";
import type { Settings } from "../receiver/settings.js";
import { ask, FIELD_END, type InboxOperation, type InboxTable, perDatabase } from "./table.js";

export interface WorkOptions {
  /** Once it aborts, nothing more starts, and what is running finishes. */
  signal?: AbortSignal | undefined;
  /** Serves every namespace with a prefix, such as `"shop:*"`, and not just the receiver's own. */
  namespaces?: string | undefined;
}

export interface DrainOptions extends WorkOptions {
  /** After this long nothing more starts. By default it goes on until nothing is due. */
  seconds?: number | undefined;
}

/** How many events were left in each status. `pending` ones await a retry. */
export interface DrainResult {
  done: number;
  failed: number;
  unhandled: number;
  pending: number;
}

/** Until aborted; until nothing is due; or the same, in the little that is left of a request. */
export type Shift = "work" | "drain" | "afterReply";

type Ending = [signal: string, error: string];

const wakersOf = /* @__PURE__ */ perDatabase(() => new Set<() => void>());

/** Tells this process's workers of new events, sooner than the database could. */
export function wakeWorkers(table: InboxTable): void {
  for (const wake of wakersOf(table)) wake();
}

export class Worker {
  readonly #settings: Settings;
  readonly #routes: Routes;
  readonly #context: Context;
  readonly #core: InboxWorker;
  readonly #shift: Shift;
  readonly #reports = new Set<Promise<void>>();
  #storeError: unknown;
  #isOver = false;
  /** Ends the present wait. */
  #resume: () => void = () => undefined;

  constructor(
    settings: Settings,
    routes: Routes,
    context: Context,
    shift: Shift,
    { seconds, namespaces }: DrainOptions,
  ) {
    const { inbox, inboxTable: table, store } = settings;
    if (namespaces !== undefined && !/^[^*]*\*$/.test(namespaces)) {
      throw invalidOption('namespaces must be a prefix and a star, such as "shop:*".');
    }
    const duty = {
      namespace: namespaces?.slice(0, -1) ?? settings.namespace,
      prefix: namespaces !== undefined,
      patterns: routes.patterns,
      transactional: routes.transactionalPatterns,
      connections: table.connections,
      lease: settings.leaseMillis,
      keep: store.retentionMillis,
      token: crypto.randomUUID(),
      drains: shift !== "work",
      chores: shift !== "afterReply",
      local: table.isLocal,
      queries: shift === "work" ? undefined : table.queries?.[shift],
    };
    const { retry, concurrency, retention } = inbox ?? {};
    this.#core = callCore(() => new core.InboxWorker(retry, concurrency, retention, seconds, JSON.stringify(duty)));
    this.#settings = settings;
    this.#routes = routes;
    this.#context = context;
    this.#shift = shift;
  }

  async run(signal?: AbortSignal): Promise<DrainResult> {
    const table = this.#settings.inboxTable;
    const [wake, stop] = [() => this.#tell((worker) => worker.wake()), () => this.#tell((worker) => worker.stop())];
    const isStanding = this.#shift === "work";
    const stopListening = isStanding
      ? table.listen?.(wake, (is) => this.#tell((worker) => worker.listening(is)))
      : undefined;
    if (isStanding) wakersOf(table).add(wake);
    this.#routes.workers += Number(isStanding);
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    try {
      return await this.#follow();
    } finally {
      this.#isOver = true;
      this.#core.free?.();
      signal?.removeEventListener("abort", stop);
      wakersOf(table).delete(wake);
      this.#routes.workers -= Number(isStanding);
      await Promise.all([stopListening?.(), ...this.#reports]);
    }
  }

  async #follow(): Promise<DrainResult> {
    for (;;) {
      const [action, ...fields] = this.#core.next(performance.now()).split(FIELD_END) as [
        string,
        string,
        string,
        string,
      ];
      if (action === "query") this.#query(fields[0] as InboxOperation, fields[1]);
      else if (action === "run") this.#start(fields);
      else if (action === "report") this.#report(coded(fields[2]), { namespace: fields[0], id: fields[1] });
      else if (action === "unhandled") this.#routes.notices.unhandled(fields[0]);
      else if (action === "wait") await this.#wait(Number(fields[0]));
      else if (fields[1] && this.#shift === "drain") throw this.#storeError;
      else return JSON.parse(fields[0]);
    }
  }

  #tell(news: (worker: InboxWorker) => void): void {
    if (this.#isOver) return;
    news(this.#core);
    this.#resume();
  }

  #wait(millis: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, Math.min(millis, 60_000));
      this.#resume = () => resolve(clearTimeout(timer));
    });
  }

  async #query(operation: InboxOperation, input: string): Promise<void> {
    const table = this.#settings.inboxTable;
    let answer: string | undefined;
    try {
      answer = await ask(table, operation, input);
    } catch (error) {
      this.#storeError = error;
      this.#report(error as WebhookError);
    }
    // A local store answers without the event loop, which a long backlog would then starve.
    if (table.isLocal && operation === "take") await new Promise<void>((resume) => table.gather?.(resume));
    this.#tell((worker) => worker.answer(answer, performance.now()));
  }

  async #start(fields: string[]): Promise<void> {
    const [number, route, namespace, id, token, attempt, body] = fields as [
      string,
      string,
      string,
      string,
      string,
      string,
      string,
    ];
    const latest = () => JSON.parse(callCore(() => this.#core.latest(Number(number))));
    const event = { id, namespace, body, context: this.#context, attempt: Number(attempt), latest };
    const job = this.#routes.job(this.#settings, Number(route), event);
    const ending = await (job.transactions ? this.#runInTransaction(job, token) : this.#runUnderLease(job, token));
    this.#tell((worker) => worker.finish(Number(number), ...ending, performance.now()));
  }

  /** The core's worker renews, completes and releases the claim, for many events at once. */
  async #runUnderLease(job: Job, token: string): Promise<Ending> {
    const { id, namespace } = job;
    const delivery = new ClaimedDelivery(this.#settings, { namespace, id, token }, job);
    try {
      return [delivery.returned(await delivery.handle()), ""];
    } catch (error) {
      delivery.end();
      await report(this.#settings.onError, error, detailOf("handler_failed", job, this.#settings.namespace));
      return ["failed", describe(error)];
    }
  }

  async #runInTransaction(job: Job, token: string): Promise<Ending> {
    const attempt = new Attempt(this.#settings, job, token);
    const outcome = await attempt.finish();
    if (outcome === "handled" || outcome === "duplicate") return ["done", ""];
    if (outcome === "handler_failed") return ["failed", describe(attempt.failure?.error)];
    return [attempt.hasRun ? "enlisted" : "not_run", ""];
  }

  #report(error: WebhookError, event?: { id: string; namespace: string }): void {
    const { onError, namespace } = this.#settings;
    const reporting = report(onError, error, event ? detailOf(error.code, event, namespace) : { code: error.code });
    this.#reports.add(reporting);
    reporting.then(() => this.#reports.delete(reporting));
  }
}

/** The text that the inbox keeps. Anything may be thrown, even what has no text. */
function describe(error: unknown): string {
  if (!(error instanceof Error))
    return typeof error === "object" ? "an object that is not an Error was thrown" : String(error);
  return error.cause instanceof Error ? `${error} (${error.cause})` : `${error}`;
}
