/**
 * The surface that the napi and wasm bindings share. Times are in milliseconds, and a list of
 * patterns is joined by spaces. A refusal is an `Error` whose message is `code: text`.
 */
export interface Core {
  Keyring: new (secrets: (string | Uint8Array)[], format?: string, tolerance?: number, endpointId?: string) => Keyring;
  MemoryClaims: new (capacity: number | undefined, retention: number) => MemoryClaims;
  CatchUp: new (...options: CatchUpArguments) => CatchUp;
  /** The text of UTF-8 JSON, with one byte to a letter: the others are escaped. */
  narrowJson(body: Uint8Array): string;
  bodyLimit(maxBodyBytes: number | undefined): number;
  whyNotJson(body: Uint8Array): string;
  /** The id, the timestamp, the signatures and the length, each on a line, then the body. */
  readSavedRequest(file: Uint8Array): Uint8Array;
  secretFromEntropy(entropy: Uint8Array): string;
  admitStored(body: Uint8Array, id: string | undefined, ...admission: Admission): Route;
  checkPattern(pattern: string, earlier: string): void;
  checkListed(pattern: string): void;
  checkTypeField(envelope: boolean, typeField: string): void;
  receiverLimits(namespace: string, storeIsShared: boolean, lease?: number, maxBodyBytes?: number): Limits;
  MemoryInbox: new () => MemoryInbox;
  InboxWorker: new (...options: [...InboxOptions, seconds: number | undefined, duty: string]) => InboxWorker;
  checkInbox(...options: InboxOptions): void;
  /** One item of the list that the operation `store` takes. */
  inboxRow(
    namespace: string,
    id: string,
    body: Uint8Array,
    envelope: boolean,
    isSigned: boolean,
    typeField?: string,
  ): string;
  /** An operation's input from a filter in JSON, and its answer as JSON. */
  inboxInput(operation: string, namespace: string, filter: string): string;
  inboxOutput(operation: string, answer: string): string;
  retentionMillis(seconds: number): number | null | undefined;
}

type Message = [body: Uint8Array, id: string, timestamp: string, signature: string, now: number];
type Limits = [lease: number, renewEvery: number, renewals: number, retryAfterSeconds: number, maxBodyBytes: number];
type Admission = [
  patterns: string,
  envelope: boolean,
  typeField: string | undefined,
  livemode: boolean | undefined,
  organization: string | undefined,
];

/** The index of the pattern that matches, or else the event's type. */
export type Route = number | string;

export interface Keyring {
  verify(...message: Message): void;
  verifyEvent(...message: Message): void;
  /** Verifies, then checks the payload and routes it. `tags` is as for `verifyTags`. */
  admit(...message: [...Message, ...Admission, tags?: Uint8Array | undefined]): Route;
  sign(id: string, at: number, body: Uint8Array): string;
  challengeResponse(challenge: string): string;
  /** `cause: text`. */
  diagnose(...message: [...Message, contentLength: number | undefined]): string;
  /** Wipes the keys. No collector does. */
  free(): void;
}

/** In WebAssembly, which may leave the HMAC to its host. */
export interface WasmKeyring extends Keyring {
  /** None past the last; and none at all if any key is Ed25519. */
  hmacKey(index: number): Uint8Array<ArrayBuffer> | undefined;
  /** Checks the headers and the time, and gives what the HMAC covers before the body. */
  signedPrefix(id: string, timestamp: string, signature: string, now: number): Uint8Array;
  /** As `verify`, with each key's HMAC in place of the body. */
  verifyTags(...message: Message): void;
}

export interface MemoryClaims {
  /** From an index into `OPERATIONS` to one into `SIGNALS`. */
  run(operation: number, namespace: string, id: string, token: string, leaseMillis: number, now: number): number;
}

type InboxOptions = [retry: string | undefined, concurrency: number | undefined, retention: number | undefined];

export interface MemoryInbox {
  run(claims: MemoryClaims, operation: string, input: string, now: number): string;
}

/** Call `next` and do what it says, until it says to wait; and again after any other call but `latest`. */
export interface InboxWorker {
  next(now: number): string;
  /** To the query in flight; `undefined` if it failed. */
  answer(answer: string | undefined, now: number): void;
  finish(job: number, signal: string, error: string, now: number): void;
  latest(job: number): string;
  wake(): void;
  listening(isListening: boolean): void;
  stop(): void;
  /** Only in WebAssembly, whose memory no collector frees. */
  free?(): void;
}

type CatchUpArguments = [
  url: string,
  apiKey: string,
  endpoint: string,
  organization: string | undefined,
  since: number,
  limit: number | undefined,
  retention: number | undefined,
  now: number,
];

/** A list is one text, with a newline after each item. */
export interface CatchUp {
  /** The next request's URL, then each header's name and value. Empty once all is read. */
  request(): string;
  /** Gives the wait before the next request. The status is 0 if no answer came. */
  read(status: number, retryAfter: string, requestId: string, body: Uint8Array): number;
  missedIds(): string;
  /** The id to dispatch, a newline and its payload. Empty when the run is over. */
  current(): string;
  record(outcome: string): void;
  /** `scanned`, `handled`, `queued`, `duplicate`, `unhandled` and `remaining`, then the ids that failed. */
  result(): string;
  /** Only in WebAssembly, whose memory no collector frees. */
  free?(): void;
}

/** Which binding is in use. */
export type Backend = "native" | "wasm";
