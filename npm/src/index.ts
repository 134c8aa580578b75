import { backend as loaded } from "#backend";
import type { Backend } from "./core.js";

/** `"native"` where the Node addon loaded, else `"wasm"`. The API is the same on both. */
export const backend: Backend = loaded;

export type { Inbox, InboxEntry, InboxFilter, InboxStatus } from "./inbox/entries.js";
export type { DrainOptions, DrainResult, WorkOptions } from "./inbox/worker.js";
export type { CatchUpOptions, CatchUpResult } from "./receiver/catch-up.js";
export type { Context, Delivery, Latest, TransactionalDelivery } from "./receiver/delivery.js";
export type { OptionsFunction } from "./receiver/options-source.js";
export { type Handler, Receiver } from "./receiver/receiver.js";
export type { Outcome, Reply } from "./receiver/reply.js";
export type { ErrorDetail, ErrorHandler } from "./receiver/report.js";
export type { HandlerOptions } from "./receiver/routes.js";
export type { InboxOptions, ReceiverOptions } from "./receiver/settings.js";
export { readSavedRequest, type SavedRequest } from "./saved-request.js";
export { D1Store } from "./stores/d1.js";
export { MemoryStore, type MemoryStoreOptions } from "./stores/memory.js";
export { PostgresStore, postgresSchema } from "./stores/postgres/store.js";
export type { QueryFunction, TransactionOf } from "./stores/postgres/types.js";
export { RedisStore } from "./stores/redis.js";
export type { SqlStoreOptions } from "./stores/sql.js";
export { SQLiteStore, sqliteSchema } from "./stores/sqlite.js";
export type { Claim, ClaimState, Store, StoreOptions } from "./stores/store.js";
export * from "./verify.js";
