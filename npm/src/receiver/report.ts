import type { ErrorCode } from "../errors.js";

/** `error` is what a handler or an options function threw, or else a `WebhookError`. */
export type ErrorHandler = (error: unknown, detail: ErrorDetail) => unknown;

export interface ErrorDetail {
  code: ErrorCode;
  /** The event's id, once it is known to be authentic. */
  id?: string | undefined;
  /** From a worker that serves several namespaces: the event's. */
  namespace?: string | undefined;
  /** For refusals that are reported once a minute: how many there were, with this one. */
  count?: number | undefined;
}

/** Names the event, and its namespace if that is not the receiver's own. */
export function detailOf(
  code: ErrorCode,
  { id, namespace }: { id: string; namespace: string },
  own: string,
): ErrorDetail {
  return namespace === own ? { code, id } : { code, id, namespace };
}

export function logError(error: unknown, { code, id }: ErrorDetail): void {
  console.error("lacre: %s%s", code, id === undefined ? "" : ` for ${JSON.stringify(id)}`, error);
}

/** A reporter that fails must not change the reply, nor hide the error that it was given. */
export async function report(onError: ErrorHandler, error: unknown, detail: ErrorDetail): Promise<void> {
  try {
    await onError(error, detail);
  } catch (failure) {
    logError(new AggregateError([error, failure], "onError failed"), detail);
  }
}
