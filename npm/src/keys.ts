import { core } from "#backend";
import { asBytes } from "./body.js";
import type { Keyring } from "./core.js";
import { callCore, WebhookSetupError } from "./errors.js";
import type { OptionTypes } from "./options.js";

/** `whsec_…`, `whpk_…` or `whsk_…`; or bytes, which are the HMAC key itself. */
export type Secret = string | Uint8Array | null | undefined;

/** One secret, or during a rotation several, of which any may match. Unset ones are dropped. */
export type Secrets = Secret | readonly Secret[];

export interface WebhookOptions {
  /** How far a timestamp may be from now, in seconds, either way. Default 300. */
  tolerance?: number | undefined;
  /** `"raw"` takes a text secret as the key itself, with no decoding. */
  format?: "raw" | undefined;
  /** With this, Ed25519 keys use `v2a`, which ties a signature to one endpoint; else `v1a`. */
  endpointId?: string | undefined;
  /** Milliseconds since 1970. Default `Date.now`. */
  clock?: (() => number) | undefined;
}

export const WEBHOOK_OPTIONS: OptionTypes = {
  tolerance: "number",
  format: "string",
  endpointId: "string",
  clock: "function",
};

interface Slot {
  keyring: Keyring | undefined;
}

// Workers make a `Webhook` for each request and never free it. Sharing keyrings through a bounded
// table spares them the key schedule, and keeps memory flat with no collector.
const slots = new Map<string, Slot>();
const MAX_SLOTS = 1024;

/** Secrets and their options, with a keyring in the core whenever one is needed. */
export class Keys {
  readonly #secrets: (string | Uint8Array)[];
  readonly #options: WebhookOptions;
  #slot: Slot;

  constructor(secrets: Secrets, { tolerance, format, endpointId, clock }: WebhookOptions) {
    this.#secrets = typeof secrets === "string" ? [secrets] : [secrets].flat().flatMap(ownCopy);
    this.#options = { tolerance, format, endpointId, clock };
    this.#slot = this.#acquire();
  }

  get keyring(): Keyring {
    while (!this.#slot.keyring) this.#slot = this.#acquire();
    return this.#slot.keyring;
  }

  now(): number {
    const { clock } = this.#options;
    return clock ? Number(clock()) : Date.now();
  }

  #acquire(): Slot {
    const { format, tolerance, endpointId } = this.#options;
    const [first] = this.#secrets;
    const isPlain = this.#secrets.length === 1 && (format ?? tolerance ?? endpointId) === undefined;
    const name =
      isPlain && typeof first === "string" && first[0] !== "["
        ? first
        : JSON.stringify([this.#secrets, format, `${tolerance}`, endpointId]);
    let slot = slots.get(name);
    if (!slot) {
      slot = { keyring: callCore(() => new core.Keyring(this.#secrets, format, tolerance, endpointId)) };
      if (slots.size === MAX_SLOTS) evictAll();
      slots.set(name, slot);
    }
    return slot;
  }
}

function evictAll(): void {
  for (const slot of slots.values()) {
    slot.keyring?.free();
    slot.keyring = undefined;
  }
  slots.clear();
}

function ownCopy(secret: unknown): (string | Uint8Array)[] {
  if (secret === undefined || secret === null) return [];
  if (typeof secret === "string") return [secret];
  const bytes = asBytes(secret);
  if (bytes) return [new Uint8Array(bytes)];
  throw new WebhookSetupError(
    "secret_invalid",
    "a secret must be a string or bytes. If it comes from a promise, await it.",
  );
}
