import { core } from "#backend";
import { callCore, coded, invalidOption } from "../errors.js";
import { FAULTS } from "../generated/rules.js";
import type { InboxTable } from "../inbox/table.js";
import { Keys, type Secrets, WEBHOOK_OPTIONS, type WebhookOptions } from "../keys.js";
import { checkOptions } from "../options.js";
import { MemoryStore } from "../stores/memory.js";
import type { Foreign, Store, Transactions } from "../stores/store.js";
import { type ErrorHandler, logError } from "./report.js";

export interface InboxOptions {
  /** The waits before each retry, such as `"5s,5m"`, or `"none"`. By default, the sender's schedule. */
  retry?: string | undefined;
  /** Handlers at once in each worker. Default 10. */
  concurrency?: number | undefined;
  /** How long a done or unhandled event keeps its body, in seconds. Default 30 days. */
  retention?: number | undefined;
}

export interface ReceiverOptions<Checked extends boolean = boolean, Transaction = Foreign> extends WebhookOptions {
  secret: Secrets;
  /** Where ids are remembered. No default is right for both one process and many. */
  store: Store<Transaction>;
  /** A name for this service, required with any store but memory: endpoints share event ids. */
  namespace?: string | undefined;
  /** Stores each event and answers at once. `work()` or `drain()` then runs the handlers. */
  inbox?: boolean | InboxOptions | undefined;
  /** False for senders other than Chargefy: any JSON, routed by its `type`. Default true. */
  envelope?: Checked | undefined;
  /** Without the envelope, the field that holds the type, such as `event_type` or `meta.kind`. */
  typeField?: string | undefined;
  /** Refuses events from another mode or organization. */
  expect?: { livemode?: boolean; organization?: string } | undefined;
  /** How long a crashed handler keeps its event, in seconds. Default 60. */
  lease?: number | undefined;
  /** Default 10 MiB. */
  maxBodyBytes?: number | undefined;
  /** Hears of every 400 and 5xx, of a failure after a handler ran, and once a minute of other refusals. Logs by default. */
  onError?: ErrorHandler | undefined;
}

/** Options that were checked, with their defaults filled in. */
export class Settings {
  readonly keys: Keys;
  readonly store: Store;
  readonly isInMemory: boolean;
  readonly onError: ErrorHandler;
  readonly namespace: string;
  readonly inbox: InboxOptions | undefined;
  readonly envelope: boolean;
  readonly typeField: string | undefined;
  readonly livemode: boolean | undefined;
  readonly organization: string | undefined;
  readonly leaseMillis: number;
  readonly renewEveryMillis: number;
  readonly renewals: number;
  readonly retryAfterSeconds: number;
  readonly maxBodyBytes: number;
  #transactions: Transactions | undefined;

  constructor(options: ReceiverOptions) {
    checkOptions(options, {
      secret: "any",
      store: "object",
      namespace: "string",
      inbox: "any",
      envelope: "boolean",
      typeField: "string",
      expect: "object",
      lease: "number",
      maxBodyBytes: "number",
      onError: "function",
      ...WEBHOOK_OPTIONS,
    });
    const { store, namespace = "", envelope = true, typeField, expect = {} } = options;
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
    [this.leaseMillis, this.renewEveryMillis, this.renewals, this.retryAfterSeconds, this.maxBodyBytes] = callCore(() =>
      core.receiverLimits(namespace, !this.isInMemory, options.lease, options.maxBodyBytes),
    );
    this.store = store;
    this.onError = options.onError ?? logError;
    this.namespace = namespace;
    if (typeField !== undefined) callCore(() => core.checkTypeField(envelope, typeField));
    this.envelope = envelope;
    this.typeField = typeField;
    this.livemode = expect.livemode;
    this.organization = expect.organization;
    this.inbox = inboxOptions(options.inbox, store);
  }

  /** Throws if the inbox is off. */
  get inboxTable(): InboxTable {
    if (!this.inbox) throw invalidOption("this receiver runs its handlers during the request. Give it inbox: true.");
    return this.store.inbox as InboxTable;
  }

  /** Throws if the store cannot run a handler with `transaction: true`. */
  get transactions(): Transactions {
    this.#transactions ??= this.store.transactions?.();
    if (!this.#transactions) throw coded(FAULTS.no_own_transactions);
    return this.#transactions;
  }
}

function inboxOptions(given: ReceiverOptions["inbox"], store: Store): InboxOptions | undefined {
  if (given === undefined || given === false) return undefined;
  if (typeof given !== "object" && given !== true) throw invalidOption("inbox must be true, false or its options.");
  const options = given === true ? {} : given;
  checkOptions(options, { retry: "string", concurrency: "number", retention: "number" });
  callCore(() => core.checkInbox(options.retry, options.concurrency, options.retention));
  if (!store.inbox) throw coded(FAULTS.no_inbox);
  return options;
}
