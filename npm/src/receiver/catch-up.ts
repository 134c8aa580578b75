import { core } from "#backend";
import type { CatchUp } from "../core.js";
import { callCore, classify, invalidOption, WebhookError } from "../errors.js";
import { API_TIMEOUT_SECONDS, REQUEST_ID_HEADER } from "../generated/rules.js";
import { checkOptions } from "../options.js";
import type { Store } from "../stores/store.js";

export interface CatchUpOptions {
  /** The API's address, with or without `/v1`. */
  url: string | URL;
  apiKey: string | undefined;
  /** This receiver's endpoint, `we_…`. */
  endpoint: string | undefined;
  /** Events created from then on are looked at. */
  since: Date;
  /** Whose events to read, with a platform's or an operator's key. */
  organization?: string | undefined;
  /** The most handlers to run. By default there is none, but on D1. */
  limit?: number | undefined;
}

export interface CatchUpResult {
  /** The events that the API listed, missed or not. */
  scanned: number;
  handled: number;
  queued: number;
  duplicate: number;
  unhandled: number;
  failed: number;
  /** Running again retries these. */
  failedIds: string[];
  /** Missed events that the run stopped short of, at its limit or because the store failed. */
  remaining: number;
}

type Counts = [number, number, number, number, number, number];

/** Does the I/O of the core's catch-up. `dispatch` throws unless its event may be acknowledged. */
export async function catchUp(
  options: CatchUpOptions,
  { store, namespace }: { store: Store; namespace: string },
  dispatch: (payload: string) => Promise<{ outcome: string }>,
): Promise<CatchUpResult> {
  const run = begin(options, store);
  try {
    for (let request = run.request(); request; request = run.request()) await ask(run, request);
    const done = new Set(await store.doneAmong?.(namespace, items(run.missedIds())));
    for (let event = run.current(); event; event = run.current()) {
      const id = event.slice(0, event.indexOf("\n"));
      run.record(done.has(id) ? "duplicate" : await outcomeOf(dispatch(event.slice(id.length + 1))));
    }
    const fields = items(run.result());
    const [scanned, handled, queued, duplicate, unhandled, remaining] = fields.splice(0, 6).map(Number) as Counts;
    return { scanned, handled, queued, duplicate, unhandled, failed: fields.length, failedIds: fields, remaining };
  } finally {
    run.free?.();
  }
}

function begin(options: CatchUpOptions, { retentionMillis, catchUpLimit }: Store): CatchUp {
  checkOptions(options, {
    url: "any",
    apiKey: "string",
    endpoint: "string",
    since: "any",
    organization: "string",
    limit: "number",
  });
  const { url, apiKey = "", endpoint = "", organization, limit = catchUpLimit } = options;
  const since = new Date(options.since ?? Number.NaN).getTime();
  if (Number.isNaN(since)) throw invalidOption("since must be a valid Date.");
  return callCore(
    () => new core.CatchUp(`${url}`, apiKey, endpoint, organization, since, limit, retentionMillis, Date.now()),
  );
}

async function ask(run: CatchUp, request: string): Promise<void> {
  const [url = "", ...fields] = items(request);
  const headers = new Headers();
  while (fields.length) headers.set(...(fields.splice(0, 2) as [string, string]));
  let answer: Parameters<CatchUp["read"]> = [0, "", "", new Uint8Array()];
  let cause: unknown;
  try {
    const signal = AbortSignal.timeout(API_TIMEOUT_SECONDS * 1000);
    const response = await fetch(url, { headers, redirect: "manual", signal });
    const header = (name: string) => response.headers.get(name) ?? "";
    const body = new Uint8Array(await response.arrayBuffer());
    answer = [response.status, header("retry-after"), header(REQUEST_ID_HEADER), body];
  } catch (error) {
    cause = error;
  }
  try {
    const millis = run.read(...answer);
    if (millis) await new Promise((resolve) => setTimeout(resolve, millis));
  } catch (thrown) {
    throw Object.assign(classify(thrown) as Error, cause && { cause });
  }
}

/** `onError` has had the reason for a failure. Anything may be thrown, and only lacre's codes are outcomes. */
function outcomeOf(reply: Promise<{ outcome: string }>): Promise<string> {
  return reply.then(
    ({ outcome }) => outcome,
    (error) => (error instanceof WebhookError ? error.code : "handler_failed"),
  );
}

function items(list: string): string[] {
  return list.split("\n").slice(0, -1);
}
