import { coded, invalidOption, WebhookHandlingError } from "../errors.js";
import { CATCH_UP, FAULTS } from "../generated/rules.js";
import { checkOptions } from "../options.js";

export interface CatchUpOptions {
  /** The API's address, with or without `/v1`. */
  url: string | URL;
  apiKey: string | undefined;
  /** This receiver's endpoint, `we_…`. */
  endpoint: string | undefined;
  /** Events created from then on are looked at. */
  since: Date;
}

export interface CatchUpResult {
  handled: number;
  duplicate: number;
  unhandled: number;
  failed: number;
  /** Running again retries just these. */
  failedIds: string[];
}

interface ListedEvent {
  id: string;
  webhook_deliveries?: { webhook_endpoint: string; status: string }[];
  [field: string]: unknown;
}

/** The events that the endpoint missed, oldest first, as they would have been delivered. */
export async function missedEvents(
  options: CatchUpOptions,
  retentionMillis: number | undefined,
): Promise<ListedEvent[]> {
  checkOptions(options, { url: "any", apiKey: "string", endpoint: "string", since: "any" });
  const [apiKey = "", endpoint] = [options.apiKey?.trim(), options.endpoint?.trim()];
  const since = new Date(options.since ?? Number.NaN);
  if (!/^[!-~]+$/.test(apiKey) || !endpoint || endpoint.includes("/")) {
    throw invalidOption("catchUp needs apiKey, and as endpoint its id, which is not its URL.");
  }
  if (Number.isNaN(since.getTime())) throw invalidOption("since must be a valid Date.");
  if (Date.now() - since.getTime() > (retentionMillis ?? Number.POSITIVE_INFINITY)) throw coded(FAULTS.since_forgotten);

  const url = eventsUrl(options.url);
  url.searchParams.set("limit", `${CATCH_UP.page_size}`);
  url.searchParams.set("created_at[gte]", since.toISOString());
  const isMissed = (delivery: { webhook_endpoint: string; status: string }) =>
    delivery.webhook_endpoint === endpoint && (CATCH_UP.missed_statuses as readonly string[]).includes(delivery.status);
  const missed: ListedEvent[] = [];
  for (;;) {
    const page = await fetchPage(url, apiKey);
    for (const event of page.data.filter((event) => event.webhook_deliveries?.some(isMissed))) {
      for (const field of CATCH_UP.summary_fields) delete event[field];
      missed.push(event);
    }
    const last = page.data.at(-1)?.id;
    if (!page.has_more) return missed.reverse();
    if (!last || last === url.searchParams.get("starting_after"))
      throw apiFailed("has more pages, but does not advance.");
    url.searchParams.set("starting_after", last);
  }
}

function eventsUrl(address: string | URL): URL {
  const text = `${address}`.trim();
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) throw invalidOption("url must be the API's http(s) address.");
  const url = new URL(text);
  // `fetch` would refuse it too, and quote the password.
  if (url.username || url.password) throw invalidOption("url must hold no login. The key goes in apiKey.");
  url.pathname = `${url.pathname.replace(/(\/v1(\/events)?)?\/*$/, "")}/v1/events`;
  return url;
}

async function fetchPage(url: URL, apiKey: string): Promise<{ data: ListedEvent[]; has_more: boolean }> {
  for (let waits = 0; ; waits++) {
    const signal = AbortSignal.timeout(CATCH_UP.timeout_seconds * 1000);
    // A redirect is not followed: the key is for this address alone.
    const request = fetch(url, { headers: { authorization: `Bearer ${apiKey}` }, redirect: "manual", signal });
    const response = await request.catch((cause: unknown) => Promise.reject(apiFailed("could not be reached.", cause)));
    const page = await response.json().catch(() => undefined);
    if (response.ok && Array.isArray(page?.data)) return page;
    if (response.status !== 429 || waits === CATCH_UP.max_rate_limit_waits) {
      throw apiFailed(`answered ${response.status}, with no list of events. Check the url and the key.`);
    }
    const asked = Number.parseInt(response.headers.get("retry-after") ?? "", 10);
    const seconds = Math.min(asked >= 0 ? asked : CATCH_UP.default_wait_seconds, CATCH_UP.max_wait_seconds);
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

function apiFailed(what: string, cause?: unknown): WebhookHandlingError {
  return new WebhookHandlingError("api_failed", `the events API ${what}`, { cause });
}
