import { bytesOf, parseJson } from "../body.js";
import { coded, invalidOption, WebhookError } from "../errors.js";
import { FAULTS } from "../generated/rules.js";
import {
  type Awaitable,
  type Claim,
  type Foreign,
  isThenable,
  type OpenTransaction,
  type Transactions,
} from "../stores/store.js";
import { report } from "./report.js";
import { refuseAsync, refuseUnfinished } from "./results.js";
import type { Settings } from "./settings.js";

/** Where a request came from. */
export interface Context<Env = Foreign> {
  /** The framework's own request; on Lambda, the event. */
  request: Foreign;
  /** On Workers, the bindings. */
  env: Env;
  /** On Workers and Lambda, their context. */
  ctx: Foreign;
}

/** The newest state of an object that the inbox has seen. */
export interface Latest<Resource = Foreign> {
  object: Resource;
  /** False if events tie in a way that has no one order, or a newer state may have passed unseen. */
  certain: boolean;
}

/** What a handler knows beside the event. */
export interface Delivery<Env = Foreign, Resource = Foreign> {
  /** The `webhook-id`. */
  readonly id: string;
  /** Whose event it is, where one worker serves several tenants. */
  readonly namespace: string;
  /** In the inbox, which run this is, from 1. During a request it is always 1. */
  readonly attempt: number;
  /** The signed bytes. */
  readonly body: Uint8Array;
  readonly context: Context<Env>;
  /**
   * Records the id inside your own transaction, so that it commits with your writes or not at all.
   * Throws if the lease was lost. Commit before the handler returns.
   */
  complete(transaction: unknown): Awaitable<void>;
  /** For D1: a statement for your `batch()` that records the id, and fails the batch if the lease was lost. */
  statement<Statement = Foreign>(): Statement;
  /** In the inbox: the newest state of this event's object, which may be its own. It does no I/O. */
  latest(): Latest<Resource>;
}

/** What a handler with `transaction: true` knows beside the event. */
export interface TransactionalDelivery<Transaction = Foreign, Env = Foreign, Resource = Foreign>
  extends Delivery<Env, Resource> {
  /** The transaction that records the id. It commits when the handler returns, and rolls back if it throws. */
  readonly tx: Transaction;
}

export interface AuthenticEvent {
  id: string;
  namespace: string;
  /** Text, if it comes from the inbox. */
  body: Uint8Array | string;
  context: Context;
  attempt?: number;
  latest?: () => Latest;
}

/** An event with its handler. */
export interface Job extends AuthenticEvent {
  handler(event: Foreign, delivery: Foreign): unknown;
  /** Present if lacre owns the handler's transaction. */
  transactions: Transactions | undefined;
}

/** One run of a handler. */
export class ClaimedDelivery implements TransactionalDelivery {
  readonly id: string;
  readonly #settings: Settings;
  readonly #claim: Claim;
  readonly #job: Job;
  readonly #transaction: OpenTransaction | undefined;
  /** Whether the handler's own transaction decides if the event is done. */
  #isEnlisted = false;
  #isOver = false;
  /** From its return until work that it left behind has been reported. */
  #hasReturned = false;
  #completion: Completion | undefined;

  constructor(settings: Settings, claim: Claim, job: Job, transaction?: OpenTransaction) {
    this.id = claim.id;
    this.#settings = settings;
    this.#claim = claim;
    this.#job = job;
    this.#transaction = transaction;
  }

  // Getters, so that logging a delivery shows neither the payload nor a Worker's secrets.
  get body(): Uint8Array {
    return bytesOf(this.#job.body);
  }

  get namespace(): string {
    return this.#job.namespace;
  }

  get attempt(): number {
    return this.#job.attempt ?? 1;
  }

  get context(): Context {
    return this.#job.context;
  }

  get tx(): unknown {
    if (!this.#transaction) throw coded(FAULTS.tx_needs_option);
    return this.#transaction.tx;
  }

  readonly complete = (transaction: unknown): Awaitable<void> => {
    const { store } = this.#settings;
    if (!store.enlist) throw coded(FAULTS.no_transactions);
    this.#enlist();
    const pending = store.enlist(this.#claim, transaction);
    if (!isThenable(pending)) return pending;
    this.#completion = new Completion(pending, (error) => this.#failedUnheard(error));
    return this.#completion;
  };

  readonly statement = <Statement>(): Statement => {
    const { store } = this.#settings;
    if (!store.statement) throw invalidOption("delivery.statement() is for D1Store. Use delivery.complete(tx).");
    this.#enlist();
    return store.statement(this.#claim) as Statement;
  };

  readonly latest = (): Latest => {
    if (!this.#job.latest) throw coded(FAULTS.latest_needs_inbox);
    if (this.#isOver)
      throw invalidOption("delivery.latest() was called after the handler ended. Await all of its work.");
    return this.#job.latest();
  };

  /** @internal Parses the event only now, so that a duplicate never is. */
  handle(): unknown {
    const { handler, body, transactions } = this.#job;
    const result = handler(typeof body === "string" ? parseStored(body) : parseJson(body, body), this);
    if (transactions?.isSync) refuseAsync(result);
    if (transactions || !this.#settings.store.enlist || !isThenable(result)) return result;
    // A `complete` that was not awaited may still be on its way, and its answer decides the signal.
    return Promise.resolve(result).then((value) => this.#completion?.settled.then(() => value) ?? value);
  }

  /** @internal */
  returned(result: unknown): "returned" | "enlisted" {
    this.end();
    refuseUnfinished(result);
    this.#hasReturned = true;
    if (!this.#transaction) this.#isEnlisted ||= this.#settings.store.enlistIfOpen?.(this.#claim) ?? false;
    return this.#isEnlisted ? "enlisted" : "returned";
  }

  /** @internal */
  threw(): "failed" | "failed_enlisted" {
    this.end();
    return this.#isEnlisted ? "failed_enlisted" : "failed";
  }

  /** @internal */
  end(): void {
    this.#isOver = true;
  }

  /** @internal Work on `tx` after the handler returned is lost. It is reported, as a `catch` could hide the throw. */
  refuseLateWork(): never {
    const error = coded(FAULTS.transaction_over);
    if (this.#hasReturned) this.#report(error);
    this.#hasReturned = false;
    throw error;
  }

  #enlist(): void {
    if (this.#transaction) throw coded(FAULTS.complete_in_transaction);
    if (this.#isOver) throw this.#report(coded(FAULTS.complete_too_late));
    this.#isEnlisted = true;
  }

  /** An unawaited `complete` failed. If the handler had already committed, a retry would double its writes. */
  #failedUnheard(error: unknown): void {
    if (error instanceof WebhookError && error.message === FAULTS.outside_transaction) this.#isEnlisted = false;
    this.#report(coded(FAULTS.complete_not_awaited, { cause: error }));
  }

  #report(error: WebhookError): WebhookError {
    report(this.#settings.onError, error, { code: error.code, id: this.id });
    return error;
  }
}

/** The core checked it on its way in. */
function parseStored(body: string): unknown {
  return body ? JSON.parse(body.trimStart()) : undefined;
}

/** A promise that hands on a failure which nobody awaits, where Node would end the process. */
class Completion extends Promise<void> {
  static override readonly [Symbol.species] = Promise;
  readonly settled: Promise<unknown>;
  #isHeard = false;

  constructor(pending: PromiseLike<void>, onUnheard: (error: unknown) => void) {
    super((resolve) => resolve(pending));
    this.settled = super.then(undefined, (error) => this.#isHeard || onUnheard(error));
  }

  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then<Value = void, Recovery = never>(
    onValue?: ((value: undefined) => Awaitable<Value>) | null,
    onError?: ((error: unknown) => Awaitable<Recovery>) | null,
  ): Promise<Value | Recovery> {
    this.#isHeard = true;
    return super.then(onValue as () => Value, onError);
  }
}
