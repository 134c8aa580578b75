import { coded, type WebhookError } from "../errors.js";
import { MAX_LOGGED_TYPES, NOTICES, REFUSAL_REPORT_MILLIS } from "../generated/rules.js";
import { type ErrorHandler, report } from "./report.js";

/** What a receiver's owner must hear of, though not every time. */
export class Notices {
  readonly #loggedTypes = new Set<string>();
  #refusals = 0;
  #refusalsReportedAt = Number.NEGATIVE_INFINITY;

  /** A request with the three headers was refused. A stranger can cause that, and so can a secret that was reset. */
  async refused(onError: ErrorHandler, error: WebhookError): Promise<void> {
    const [count, now] = [++this.#refusals, Date.now()];
    if (Math.abs(now - this.#refusalsReportedAt) < REFUSAL_REPORT_MILLIS) return;
    [this.#refusals, this.#refusalsReportedAt] = [0, now];
    const counted = coded(`${error.message} ${NOTICES.refusals.replace("{count}", `${count}`)}`);
    await report(onError, counted, { code: error.code, count });
  }

  unhandled(type: string): void {
    const shown = JSON.stringify(type.slice(0, 200));
    if (this.#loggedTypes.has(shown) || this.#loggedTypes.size >= MAX_LOGGED_TYPES) return;
    this.#loggedTypes.add(shown);
    console.warn("lacre: %s", NOTICES.unhandled.split("{type}").join(shown));
  }
}
