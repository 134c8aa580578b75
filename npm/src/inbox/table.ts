import { coded } from "../errors.js";
import type { SQLITE_INBOX } from "../generated/inbox.js";
import { FAULTS, STORE_TIMEOUT_MILLIS } from "../generated/rules.js";
import { type Awaitable, isThenable } from "../stores/store.js";

export type InboxOperation = Exclude<keyof typeof SQLITE_INBOX, "setup" | "schema">;

/** Between the rows of an answer, and between the fields of a row. */
export const ROW_END = "\x1e";
export const FIELD_END = "\x1f";

/** A store's inbox. The core writes each input and reads each answer. */
export interface InboxTable {
  /** The same object for every store on one database. */
  readonly database: object;
  /** Whether it is in this process or its files, where a poll is nearly free. */
  readonly isLocal: boolean;
  /** The size of the pool, if it is known. */
  readonly connections?: number | undefined;
  /** Where queries are rationed: how many a drain may use, and the worker that follows a reply. */
  readonly queries?: { drain: number; afterReply: number } | undefined;
  /** Calls `commit` once other requests have had a chance to join. Missing if requests cannot share I/O. */
  readonly gather?: ((commit: () => void) => void) | undefined;
  /** Hears of new events until the function that it gives is called. `onState` says whether it does just now. */
  readonly listen?: Listen | undefined;
  run(operation: InboxOperation, input: string): Awaitable<string>;
}

export type Listen = (onEvent: () => void, onState: (isListening: boolean) => void) => () => unknown;

/** Runs an operation. Any failure is `store_unavailable`, and so is silence past the limit. */
export async function ask(
  table: InboxTable,
  operation: InboxOperation,
  input: string,
  isLimited = true,
): Promise<string> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    const answer = table.run(operation, input);
    if (!isThenable(answer) || !isLimited) return await answer;
    return await new Promise<string>((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer in ${STORE_TIMEOUT_MILLIS} ms.`)), STORE_TIMEOUT_MILLIS);
      answer.then(resolve, reject);
    });
  } catch (cause) {
    throw coded(FAULTS.store_unavailable, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** Something kept for each database, as an options function makes a store for each request. */
export function perDatabase<Value>(make: () => Value): (table: InboxTable) => Value {
  const values = new WeakMap<object, Value>();
  return ({ database }) => {
    if (!values.has(database)) values.set(database, make());
    return values.get(database) as Value;
  };
}
