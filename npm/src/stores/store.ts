import { core } from "#backend";
import { callCore } from "../errors.js";
import type { OPERATIONS } from "../generated/rules.js";

export type Awaitable<Value> = Value | PromiseLike<Value>;

/** One attempt's hold on an event. */
export interface Claim {
  readonly namespace: string;
  readonly id: string;
  /** Unique to each attempt, so that a holder cannot touch its successor's claim. */
  readonly token: string;
}

export type ClaimState = "acquired" | "in_progress" | "done";

/** Remembers which events are being handled and which are done. Each method is atomic. */
export interface Store {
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
  /** As `enlist`, as a statement for a batch. */
  statement?(claim: Claim): unknown;
  /** Whether the id is done. Asked after `enlist` or `statement`. */
  confirm?(claim: Claim): Awaitable<boolean>;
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
  return isThenable(state) ? state.then((settled) => settled === "done") : state === "done";
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
