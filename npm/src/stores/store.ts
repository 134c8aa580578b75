import { core } from "#backend";
import { callCore } from "../errors.js";
import type { OPERATIONS } from "../generated/rules.js";
import type { InboxTable } from "../inbox/table.js";

export type Awaitable<Value> = Value | PromiseLike<Value>;

// biome-ignore lint/suspicious/noExplicitAny: it is whatever the framework or the driver passes, and users annotate it
export type Foreign = any;

/** One attempt's hold on an event. */
export interface Claim {
  readonly namespace: string;
  readonly id: string;
  /** Unique to each attempt, so that a holder cannot touch its successor's claim. */
  readonly token: string;
}

export type ClaimState = "acquired" | "in_progress" | "done";

/** A transaction in which an id has been taken. */
export interface OpenTransaction<Transaction = unknown> {
  /** What the handler gets. */
  readonly tx: Transaction;
  /** Fails, with nothing left open, unless the id and the handler's writes did commit. */
  commit(): Awaitable<unknown>;
  rollback(): Awaitable<unknown>;
  /** Rolls back under a handler that is still running. */
  abandon(): Awaitable<unknown>;
}

/** How a store runs handlers that have `transaction: true`. */
export interface Transactions<Transaction = unknown> {
  /** Opens a transaction and takes the id in it. If the id is not free, none stays open. `refuse` is for work on `tx` once it has ended. */
  begin(
    claim: Claim,
    leaseMillis: number,
    refuse: () => never,
  ): Awaitable<OpenTransaction<Transaction> | "in_progress" | "done">;
  /** Whether nothing may be awaited inside one. */
  readonly isSync: boolean;
  /** Kept by the receiver, for each pool. */
  readonly count: { underWay: number };
}

/** Remembers which events are being handled and which are done. Each method is atomic. */
export interface Store<Transaction = Foreign> {
  /** How long a done id is kept; `undefined` for good. */
  readonly retentionMillis?: number | undefined;
  /** Why an answer may be late just now, for the error that follows. */
  readonly obstacle?: string | undefined;
  /** Takes a lease if the id is free, or its last lease has run out. */
  claim(claim: Claim, leaseMillis: number): Awaitable<ClaimState>;
  /** Starts the lease afresh, if it is still this holder's. */
  renew(claim: Claim, leaseMillis: number): Awaitable<unknown>;
  /** Records the id as done. False if another attempt has taken it. */
  complete(claim: Claim): Awaitable<boolean>;
  /** Gives the lease back, if it is still this holder's. */
  release(claim: Claim): Awaitable<unknown>;
  /** Drops a done id. */
  forget(namespace: string, id: string): Awaitable<unknown>;
  /** Completes the claim inside the handler's transaction, and throws if the lease was lost. */
  enlist?(claim: Claim, transaction: unknown): Awaitable<void>;
  /** As `enlist`, in a transaction that was open on a shared connection as the handler returned. False if none was. */
  enlistIfOpen?(claim: Claim): boolean;
  /** As `enlist`, as a statement for a batch. */
  statement?(claim: Claim): unknown;
  /** Whether this holder recorded the id. Asked after a transaction. */
  confirm?(claim: Claim): Awaitable<boolean>;
  /** Throws, naming the cure, if its client cannot give each event a transaction. */
  transactions?(): Transactions<Transaction>;
  /** Only in lacre's own stores. */
  readonly inbox?: InboxTable | undefined;
  /** Which of these ids are done, so that `catchUp` need not claim each to find out. */
  doneAmong?(namespace: string, ids: string[]): Awaitable<string[]>;
  /** How many handlers `catchUp` runs by default, where queries are rationed. */
  readonly catchUpLimit?: number | undefined;
}

export interface StoreOptions {
  /** How long to keep a done id, in seconds. `Infinity` is for good. */
  retention?: number | undefined;
}

export type Operation = (typeof OPERATIONS)[number];

/** A store whose every method is one of the core's statements. */
export abstract class StatementStore implements Store {
  readonly retentionMillis: number | undefined;

  constructor(retention: number) {
    this.retentionMillis = callCore(() => core.retentionMillis(retention)) ?? undefined;
  }

  /** Answers with the state that the statement returned, if any. */
  protected abstract run(operation: Operation, claim: Claim, millis?: number): Awaitable<unknown>;

  claim(claim: Claim, leaseMillis: number): Awaitable<ClaimState> {
    return this.run("claim", claim, leaseMillis) as Awaitable<ClaimState>;
  }

  renew(claim: Claim, leaseMillis: number): Awaitable<unknown> {
    return this.run("renew", claim, leaseMillis);
  }

  complete(claim: Claim): Awaitable<boolean> {
    return isDone(this.run("complete", claim, this.retentionMillis));
  }

  release(claim: Claim): Awaitable<unknown> {
    return this.run("release", claim);
  }

  forget(namespace: string, id: string): Awaitable<unknown> {
    return this.run("forget", { namespace, id, token: "" });
  }
}

export function isDone(state: Awaitable<unknown>): Awaitable<boolean> {
  return isThenable(state) ? state.then((answer) => answer === "done") : state === "done";
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
