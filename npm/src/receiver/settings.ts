import { core } from "#backend";
import { callCore, invalidOption } from "../errors.js";
import { Keys, type Secrets, WEBHOOK_OPTIONS, type WebhookOptions } from "../keys.js";
import { checkOptions } from "../options.js";
import { MemoryStore } from "../stores/memory.js";
import type { Store } from "../stores/store.js";
import { type ErrorHandler, logError } from "./report.js";

export interface ReceiverOptions<Checked extends boolean = boolean> extends WebhookOptions {
  secret: Secrets;
  /** Where ids are remembered. No default is right for both one process and many. */
  store: Store;
  /** A name for this service, required with any store but memory: endpoints share event ids. */
  namespace?: string | undefined;
  /** False for senders other than Chargefy: any JSON, routed by its `type`. Default true. */
  envelope?: Checked | undefined;
  /** Refuses events from another mode or organization. */
  expect?: { livemode?: boolean; organization?: string } | undefined;
  /** How long a crashed handler keeps its event, in seconds. Default 60. */
  lease?: number | undefined;
  /** Default 10 MiB. */
  maxBodyBytes?: number | undefined;
  /** Hears of every 400 and 5xx, and of a store that fails after a handler ran. Logs by default. */
  onError?: ErrorHandler | undefined;
}

/** Options that were checked, with their defaults filled in. */
export class Settings {
  readonly keys: Keys;
  readonly store: Store;
  readonly isInMemory: boolean;
  readonly onError: ErrorHandler;
  readonly namespace: string;
  readonly envelope: boolean;
  readonly livemode: boolean | undefined;
  readonly organization: string | undefined;
  readonly leaseMillis: number;
  readonly renewEveryMillis: number;
  readonly retryAfterSeconds: number;
  readonly maxBodyBytes: number;

  constructor(options: ReceiverOptions) {
    checkOptions(options, {
      secret: "any",
      store: "object",
      namespace: "string",
      envelope: "boolean",
      expect: "object",
      lease: "number",
      maxBodyBytes: "number",
      onError: "function",
      ...WEBHOOK_OPTIONS,
    });
    const { store, namespace = "", expect = {} } = options;
    this.keys = new Keys(options.secret, options);
    if (typeof store?.claim !== "function") {
      throw invalidOption("store is required: a MemoryStore for one process, or a SQL or Redis store for more.");
    }
    checkOptions(expect, { livemode: "boolean", organization: "string" });
    if (Object.values<unknown>(expect).includes(undefined)) {
      throw invalidOption(
        "a field of expect is undefined, which would let any event through. Set it, or leave it out.",
      );
    }
    this.isInMemory = store instanceof MemoryStore;
    [this.leaseMillis, this.renewEveryMillis, this.retryAfterSeconds, this.maxBodyBytes] = callCore(() =>
      core.receiverLimits(namespace, !this.isInMemory, options.lease, options.maxBodyBytes),
    );
    this.store = store;
    this.onError = options.onError ?? logError;
    this.namespace = namespace;
    this.envelope = options.envelope ?? true;
    this.livemode = expect.livemode;
    this.organization = expect.organization;
  }
}
