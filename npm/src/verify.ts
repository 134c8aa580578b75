// `lacre/verify`: in a Worker it brings a smaller wasm module, since no bundler can drop part of one.

export type { Body } from "./body.js";
export {
  type ErrorCode,
  WebhookError,
  WebhookHandlingError,
  WebhookPayloadError,
  WebhookSetupError,
  WebhookVerificationError,
} from "./errors.js";
export type { ChargefyEvent, Envelope, EventFor, EventType } from "./event.js";
export type * from "./generated/events.js";
export type { HeaderSource, SignedHeaders } from "./headers.js";
export type { Secret, Secrets, WebhookOptions } from "./keys.js";
export { type Diagnosis, generateSecret, Webhook } from "./webhook.js";
