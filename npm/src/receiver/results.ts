// Return values that show that a handler did not finish its work.

import { coded, invalidOption } from "../errors.js";
import { FAULTS } from "../generated/rules.js";
import { isThenable } from "../stores/store.js";

export const SYNC_ONLY =
  "SQLite has one connection, so other code would run inside a transaction that awaits. " +
  "With transaction: true its handler must be sync; with Drizzle, end each statement with .run().";

export function refuseUnfinished(result: unknown): void {
  if (result === undefined) return;
  const object = Object(result);
  const kind = String(object[Symbol.toStringTag]);
  if (kind.endsWith("Generator")) throw invalidOption("the handler returned a generator, so none of it ran.");
  // One with a URL was fetched: it is another server's answer, and not the handler's.
  if (kind === "Response" && object.status >= 400 && !object.url) throw coded(FAULTS.error_response);
  if ("toOperationNode" in object && "execute" in object) {
    throw invalidOption("the handler returned a Kysely query that never ran. End it with .execute().");
  }
}

export function refuseAsync(result: unknown): void {
  if (!isThenable(result)) return;
  // It is about to fail on its closed transaction. Only a promise is watched, as `then` would run a query builder.
  if (result instanceof Promise) result.catch(() => undefined);
  throw invalidOption(SYNC_ONLY);
}
