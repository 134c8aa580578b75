import { core } from "#backend";
import { type Body, borrowBytes, parseJson } from "./body.js";
import type { WasmKeyring } from "./core.js";
import { callCore, classify, invalidOption, splitLabel } from "./errors.js";
import type { ChargefyEvent } from "./event.js";
import { type HeaderSource, readHeader, readHeaders, type SignedHeaders, signedHeaders } from "./headers.js";
import { hostShouldHash, hostTags } from "./host-hmac.js";
import { Keys, type Secrets, WEBHOOK_OPTIONS, type WebhookOptions } from "./keys.js";
import { checkOptions } from "./options.js";
import { readRequest } from "./read-body.js";

/** What `diagnose` found. */
export interface Diagnosis {
  /** `"none"` if the request verifies; else the mistake, such as `"newline_added"`. */
  cause: string;
  /** The mistake and its cure, for a person. */
  message: string;
}

/** Signs and verifies Standard Webhooks with one endpoint's keys. */
export class Webhook {
  readonly #keys: Keys;

  constructor(secret: Secrets, options?: WebhookOptions) {
    if (options !== undefined) checkOptions(options, WEBHOOK_OPTIONS);
    this.#keys = new Keys(secret, options ?? {});
  }

  /** Throws unless the message is authentic and recent. Returns its JSON; `undefined` if it is empty. */
  verify(body: Body, headers: HeaderSource, options: { jsonParse: false }): undefined;
  verify(body: Body, headers: HeaderSource, options?: { jsonParse?: boolean | undefined }): unknown;
  verify(body: Body, headers: HeaderSource, options?: { jsonParse?: boolean | undefined }): unknown {
    // The whole check allocates on each call, so the one right name skips it.
    for (const name in options) if (name !== "jsonParse") checkOptions(options, { jsonParse: "boolean" });
    const now = this.#keys.now();
    const [id, timestamp, signature] = readHeaders(headers);
    const bytes = borrowBytes(body);
    try {
      this.#keys.keyring.verify(bytes, id, timestamp, signature, now);
    } catch (thrown) {
      throw classify(thrown);
    }
    return options?.jsonParse === false ? undefined : parseJson(body, bytes);
  }

  /** As `verify`, and checks that the JSON is a Chargefy event. */
  verifyEvent(body: Body, headers: HeaderSource): ChargefyEvent {
    const now = this.#keys.now();
    const [id, timestamp, signature] = readHeaders(headers);
    const bytes = borrowBytes(body);
    callCore(() => this.#keys.keyring.verifyEvent(bytes, id, timestamp, signature, now));
    return parseJson(body, bytes) as ChargefyEvent;
  }

  /** Reads a Fetch `Request`, up to `maxBodyBytes` (default 10 MiB), then does as `verify`. */
  async verifyRequest(
    request: Request,
    options?: { jsonParse?: boolean | undefined; maxBodyBytes?: number | undefined },
  ): Promise<unknown> {
    if (options !== undefined) checkOptions(options, { jsonParse: "boolean", maxBodyBytes: "number" });
    const limit = callCore(() => core.bodyLimit(options?.maxBodyBytes));
    const bytes = await readRequest(request, limit);
    const { keyring } = this.#keys;
    if (!hostShouldHash(keyring, bytes)) return this.verify(bytes, request.headers, { jsonParse: options?.jsonParse });
    const message = [...readHeaders(request.headers), this.#keys.now()] as const;
    try {
      const tags = await hostTags(keyring, bytes, ...message);
      // Asked for again, since it may have been evicted during the wait.
      (this.#keys.keyring as WasmKeyring).verifyTags(tags, ...message);
    } catch (thrown) {
      throw classify(thrown);
    }
    return options?.jsonParse === false ? undefined : parseJson(bytes, bytes);
  }

  /** The value of `webhook-signature`: one entry for each secret. */
  sign(id: string, date: Date, body: Body): string {
    if (typeof date?.getTime !== "function") throw invalidOption("the date must be a Date.");
    return this.#sign(id, date.getTime(), body);
  }

  /** All three headers, signed now. */
  headers(id: string, body: Body): SignedHeaders {
    const now = this.#keys.now();
    return signedHeaders(id, `${Math.floor(now / 1000)}`, this.#sign(id, now, body));
  }

  /** The value of `webhook-challenge-response` for a `webhook-challenge`. */
  challengeResponse(challenge: string): string {
    return callCore(() => this.#keys.keyring.challengeResponse(String(challenge ?? "")));
  }

  /** Names the mistake behind a refusal. For a person debugging: keep it off the request path. */
  diagnose(body: Body, headers: HeaderSource): Diagnosis {
    const [now, values] = [this.#keys.now(), readHeaders(headers)];
    const bytes = borrowBytes(body);
    const length = Number(readHeader(headers, "content-length")) || undefined;
    const [cause, message] = splitLabel(callCore(() => this.#keys.keyring.diagnose(bytes, ...values, now, length)));
    return { cause, message };
  }

  #sign(id: string, at: number, body: Body): string {
    if (typeof id !== "string") throw invalidOption("the id must be a string.");
    const bytes = borrowBytes(body);
    return callCore(() => this.#keys.keyring.sign(id, at, bytes));
  }
}

/** A new `whsec_` secret of 32 random bytes. */
export function generateSecret(): string {
  return core.secretFromEntropy(crypto.getRandomValues(new Uint8Array(32)));
}
