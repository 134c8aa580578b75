import { coded, type ErrorCode, invalidOption, type WebhookError } from "../errors.js";
import { FAULTS, FLOW, MAX_HOLD_MILLIS, type SIGNALS, STORE_TIMEOUT_MILLIS } from "../generated/rules.js";
import { type Awaitable, type Claim, isThenable, type Store } from "../stores/store.js";
import { ClaimedDelivery, type Context, type Delivery } from "./delivery.js";
import { type Outcome, type Reply, replyFor } from "./reply.js";
import { report } from "./report.js";
import type { Settings } from "./settings.js";

type Step = keyof typeof FLOW;
type Signal = (typeof SIGNALS)[number];
type Transition = readonly [next: Step | Outcome, fault: keyof typeof FAULTS | null];

let flow: Map<string, Map<string, Transition>> | undefined;
let tokenPrefix: string | undefined;
let attempts = 0;

/** An authentic event that has a handler. */
export interface Job {
  id: string;
  body: Uint8Array;
  context: Context;
  /** Parses the event and calls its handler, so that a duplicate is never parsed. */
  run(delivery: Delivery): unknown;
}

/** Takes one event through the core's claim rules, doing the I/O of each step. */
export class Attempt {
  /** The first thing that went wrong. */
  failure: { error: unknown } | undefined;
  readonly #settings: Settings;
  readonly #job: Job;
  readonly #claim: Claim;

  constructor(settings: Settings, job: Job) {
    this.#settings = settings;
    this.#job = job;
    this.#claim = { namespace: settings.namespace, id: job.id, token: newToken(settings) };
  }

  async finish(): Promise<Reply> {
    let next: Step | Outcome = "claim";
    for (let transitions = transitionsFrom(next); transitions; transitions = transitionsFrom(next)) {
      let transition: Transition | undefined;
      try {
        const pending = this.#perform(next as Step);
        transition = transitions.get(typeof pending === "string" ? pending : await pending);
        if (!transition) throw new TypeError(`the store's ${next} gave an unknown answer`);
      } catch (error) {
        await (next === "run" ? this.#fail(error, "handler_failed") : this.#failWith(storeUnavailable(error)));
        transition = FLOW[next as Step].failed;
      }
      if (transition[1]) await this.#failWith(coded(FAULTS[transition[1]]));
      next = transition[0];
    }
    const wait = next === "in_progress" ? { "retry-after": `${this.#settings.retryAfterSeconds}` } : undefined;
    return replyFor(next as Outcome, wait);
  }

  #perform(step: Step): Awaitable<Signal> {
    const { store, leaseMillis } = this.#settings;
    switch (step) {
      case "claim":
        // A claim that lands after its request was refused would hold up the retry for a whole lease.
        return inTime(
          store,
          store.claim(this.#claim, leaseMillis),
          (state) => state,
          () => store.release(this.#claim),
        );
      case "run":
        return this.#run();
      case "complete":
        return inTime(store, store.complete(this.#claim), doneOrNot);
      case "confirm":
        return inTime(store, store.confirm?.(this.#claim), doneOrNot);
      case "release":
        return inTime(store, store.release(this.#claim), () => "not_done");
    }
  }

  #run(): Awaitable<Signal> {
    const delivery = new ClaimedDelivery(this.#settings.store, this.#claim, this.#job.body, this.#job.context);
    const result = this.#job.run(delivery);
    if (!isThenable(result)) return signalOf(result, delivery);
    let timer: ReturnType<typeof setInterval> | "over" | undefined;
    const stopRenewing = () => {
      if (timer) clearInterval(timer);
      timer = "over";
    };
    const handled = Promise.resolve(result).then(
      (value) => {
        stopRenewing();
        return signalOf(value, delivery);
      },
      (error) => {
        stopRenewing();
        throw error;
      },
    );
    // A moment later, since a handler that has already settled needs no timer.
    Promise.resolve().then(() => {
      timer ??= this.#startRenewing();
    });
    return handled;
  }

  #startRenewing(): ReturnType<typeof setInterval> {
    const { store, leaseMillis, renewEveryMillis } = this.#settings;
    let held = 0;
    const timer = setInterval(async () => {
      held += renewEveryMillis;
      if (held > MAX_HOLD_MILLIS) return clearInterval(timer);
      try {
        await store.renew(this.#claim, leaseMillis);
      } catch (error) {
        await report(this.#settings.onError, storeUnavailable(error), { code: "store_unavailable", id: this.#job.id });
      }
    }, renewEveryMillis);
    return timer;
  }

  #failWith(error: WebhookError): Promise<void> {
    return this.#fail(error, error.code);
  }

  #fail(error: unknown, code: ErrorCode): Promise<void> {
    this.failure ??= { error };
    return report(this.#settings.onError, error, { code, id: this.#job.id });
  }
}

/** Maps are several times quicker to look up by a name that varies. Made on use, so that bundlers can drop the table. */
function transitionsFrom(step: string): Map<string, Transition> | undefined {
  flow ??= new Map(Object.entries(FLOW).map(([name, row]) => [name, new Map<string, Transition>(Object.entries(row))]));
  return flow.get(step);
}

function signalOf(result: unknown, delivery: ClaimedDelivery): Signal {
  if (result !== undefined) refuseUnfinished(Object(result));
  return delivery.isEnlisted ? "enlisted" : "returned";
}

function refuseUnfinished(result: Response & { [Symbol.toStringTag]?: string }): void {
  const kind = String(result[Symbol.toStringTag]);
  if (kind.endsWith("Generator")) throw invalidOption("the handler returned a generator, so none of it ran.");
  // One with a URL was fetched: it is another server's answer, and not the handler's.
  if (kind === "Response" && result.status >= 400 && !result.url) throw coded(FAULTS.error_response);
}

/** Unique to this attempt. One random prefix serves a process, as a token need not be secret. */
function newToken({ isInMemory }: Settings): string {
  tokenPrefix ??= crypto.randomUUID();
  return isInMemory ? `${attempts++}` : tokenPrefix + attempts++;
}

function doneOrNot(isDone: boolean | undefined): Signal {
  return isDone ? "done" : "not_done";
}

function storeUnavailable(cause: unknown): WebhookError {
  return coded(FAULTS.store_unavailable, { cause });
}

/** A store's answer as a signal, unless it is too slow. */
function inTime<Answer>(
  store: Store,
  answer: Awaitable<Answer>,
  read: (answer: Answer) => Signal,
  ifLate?: () => unknown,
): Awaitable<Signal> {
  if (!isThenable(answer)) return read(answer);
  return new Promise((resolve, reject) => {
    const settled = Promise.resolve(answer as PromiseLike<Answer>);
    const timer = setTimeout(() => {
      reject(new Error(`no answer in ${STORE_TIMEOUT_MILLIS} ms. ${store.obstacle ?? ""}`.trim()));
      settled.then(ifLate).catch(() => undefined);
    }, STORE_TIMEOUT_MILLIS);
    settled
      .then(read)
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}
