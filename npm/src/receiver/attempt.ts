import { coded, type ErrorCode } from "../errors.js";
import { FAULTS, FLOW, POOL_TIMEOUT_MILLIS, type SIGNALS, STORE_TIMEOUT_MILLIS } from "../generated/rules.js";
import { type Awaitable, type Claim, isThenable, type OpenTransaction, type Transactions } from "../stores/store.js";
import { ClaimedDelivery, type Job } from "./delivery.js";
import type { Outcome } from "./reply.js";
import { detailOf, report } from "./report.js";
import type { Settings } from "./settings.js";

type StepName = keyof typeof FLOW;
type Signal = (typeof SIGNALS)[number];
type Report = keyof typeof FAULTS | "thrown";
type Transition = readonly [next: StepName | Outcome | "wait" | "end", report?: Report | null, meanwhile?: StepName];

interface Step {
  action: (typeof FLOW)[StepName]["action"];
  limit: (typeof FLOW)[StepName]["limit"];
  after: Map<string, Transition>;
}

/** A run of steps. One in the background has no reply to give. */
interface Flow {
  reply?: (outcome: Outcome) => void;
  latestError?: unknown;
}

let steps: Map<string, Step> | undefined;
let tokenPrefix: string | undefined;
let attempts = 0;

/**
 * Takes one event through the core's flow table, doing the I/O of each step. It goes on from a
 * callback and never awaits between steps: on SQLite, other code must not run inside its transaction.
 */
export class Attempt {
  /** The first thing that went wrong. */
  failure: { error: unknown } | undefined;
  readonly #settings: Settings;
  readonly #job: Job;
  readonly #claim: Claim;
  #transaction: OpenTransaction | undefined;
  #delivery: ClaimedDelivery | undefined;
  #thrown: unknown;
  #waitsForPool = false;

  constructor(settings: Settings, job: Job, token = newToken(settings)) {
    this.#settings = settings;
    this.#job = job;
    this.#claim = { namespace: job.namespace, id: job.id, token };
  }

  /** Whether the handler was called. */
  get hasRun(): boolean {
    return this.#delivery !== undefined;
  }

  finish(): Promise<Outcome> {
    const { transactions } = this.#job;
    const outcome = (first: StepName) => new Promise<Outcome>((reply) => this.#goTo(first, { reply }));
    if (!transactions) return outcome("claim");
    this.#waitsForPool = transactions.count.underWay++ > 0;
    return outcome("begin").finally(() => transactions.count.underWay--);
  }

  #goTo(name: Transition[0], flow: Flow): void {
    const step = stepNamed(name);
    if (step) this.#perform(step, flow);
    else if (name !== "wait") flow.reply?.(name as Outcome);
  }

  #perform(step: Step, flow: Flow): void {
    let signal: Signal;
    try {
      const answer = this.#call(step);
      if (isThenable(answer)) return void this.#wait(step, flow, answer);
      signal = this.#read(step, answer);
    } catch (error) {
      signal = this.#readError(step, flow, error);
    }
    this.#follow(step, flow, signal);
  }

  #call({ action }: Step): Awaitable<unknown> {
    const { store, leaseMillis } = this.#settings;
    switch (action) {
      case "claim":
      case "renew":
        return store[action](this.#claim, leaseMillis);
      case "complete":
      case "confirm":
      case "release":
        return store[action]?.(this.#claim);
      case "begin":
        return (this.#job.transactions as Transactions).begin(this.#claim, leaseMillis, () =>
          (this.#delivery as ClaimedDelivery).refuseLateWork(),
        );
      case "handle":
        this.#delivery = new ClaimedDelivery(this.#settings, this.#claim, this.#job, this.#transaction);
        return this.#delivery.handle();
      default:
        this.#delivery?.end();
        return this.#transaction?.[action as "commit" | "rollback" | "abandon"]();
    }
  }

  #read({ action }: Step, answer: unknown): Signal {
    if (action === "handle") return (this.#delivery as ClaimedDelivery).returned(answer);
    if (action !== "claim" && action !== "begin") return answer || action === "commit" ? "done" : "not_done";
    if (answer === "acquired" || answer === "in_progress" || answer === "done") return answer;
    if (action === "claim") throw new TypeError("the store's claim gave an unknown answer");
    this.#transaction = answer as OpenTransaction;
    return "acquired";
  }

  #readError({ action }: Step, flow: Flow, error: unknown): Signal {
    flow.latestError = error;
    if (action !== "handle") return "failed";
    this.#thrown = error;
    return (this.#delivery as ClaimedDelivery).threw();
  }

  #wait(step: Step, flow: Flow, answer: PromiseLike<unknown>): void {
    /** Who gets the answer: after a timeout, the step that awaits it late, or nobody. */
    let heir: [Step, Flow] | undefined = [step, flow];
    let timer: ReturnType<typeof setInterval> | undefined;
    let ticks = 0;
    const deliver = (read: () => Signal) => {
      clearInterval(timer);
      if (!heir) return;
      const [heirStep, heirFlow] = heir;
      let signal: Signal;
      heir = undefined;
      try {
        signal = read();
      } catch (error) {
        signal = this.#readError(step, heirFlow, error);
      }
      this.#follow(heirStep, heirFlow, signal);
    };
    const tick = (millis: number) => {
      const signal = ++ticks > this.#settings.renewals && step.limit === "renewal" ? "overdue" : "timed_out";
      const [next, , meanwhile] = step.after.get(signal) as Transition;
      if (next !== "wait" || signal === "overdue") clearInterval(timer);
      if (next !== "wait") {
        const late = meanwhile && stepNamed(meanwhile);
        heir = late?.action === "await" ? [late, {}] : undefined;
        flow.latestError = new Error(`no answer in ${millis} ms. ${this.#settings.store.obstacle ?? ""}`.trim());
      }
      this.#follow(step, flow, signal);
    };
    answer.then(
      (value) => deliver(() => this.#read(step, value)),
      (error) => deliver(() => this.#readError(step, heir?.[1] ?? flow, error)),
    );
    // A moment later, since what has already settled needs no timer.
    Promise.resolve().then(() => {
      const millis = heir && this.#limitOf(step);
      if (millis) timer = setInterval(tick, millis, millis);
    });
  }

  #limitOf({ limit }: Step): number {
    if (limit === "renewal") return this.#settings.renewEveryMillis;
    if (limit === "lease") return this.#settings.leaseMillis;
    return limit === "pool" && this.#waitsForPool ? POOL_TIMEOUT_MILLIS : STORE_TIMEOUT_MILLIS;
  }

  #follow(step: Step, flow: Flow, signal: Signal): void {
    const [next, reported, meanwhile] = step.after.get(signal) as Transition;
    if (meanwhile && stepNamed(meanwhile)?.action !== "await") this.#goTo(meanwhile, {});
    if (reported) this.#report(reported, flow).then(() => this.#goTo(next, flow));
    else this.#goTo(next, flow);
  }

  #report(name: Report, flow: Flow): Promise<void> {
    const cause = name === "failed_after_commit" ? (this.#thrown ?? flow.latestError) : flow.latestError;
    const fault = name === "thrown" ? undefined : coded(FAULTS[name], cause === undefined ? undefined : { cause });
    const [error, code]: [unknown, ErrorCode] = fault ? [fault, fault.code] : [this.#thrown, "handler_failed"];
    if (flow.reply) this.failure ??= { error };
    return report(this.#settings.onError, error, detailOf(code, this.#job, this.#settings.namespace));
  }
}

/** Maps are several times quicker to look up by a name that varies. Made on use, so that bundlers can drop the table. */
function stepNamed(name: string): Step | undefined {
  steps ??= new Map(
    Object.entries(FLOW).map(([key, step]) => [key, { ...step, after: new Map(Object.entries(step.after)) }]),
  );
  return steps.get(name);
}

/** Unique to this attempt. One random prefix serves a process, as a token need not be secret. */
function newToken({ isInMemory }: Settings): string {
  tokenPrefix ??= crypto.randomUUID();
  return isInMemory ? `${attempts++}` : tokenPrefix + attempts++;
}
