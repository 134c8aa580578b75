import { invalidOption } from "../errors.js";
import { REDIS_KEY, REDIS_SCRIPT, VOLATILE_RETENTION_SECONDS } from "../generated/rules.js";
import { checkOptions } from "../options.js";
import { type Claim, type Operation, StatementStore, type StoreOptions } from "./store.js";

/** A client or cluster from `redis` (connected), `ioredis` or `@upstash/redis`. */
export interface RedisClient {
  eval(...args: never[]): Promise<unknown>;
}

/** Claims in Redis or Valkey, for 35 days. */
export class RedisStore extends StatementStore {
  readonly #client: { eval(...args: unknown[]): Promise<unknown> };

  constructor(client: RedisClient, options: StoreOptions = {}) {
    checkOptions(options, { retention: "number" });
    super(options.retention ?? VOLATILE_RETENTION_SECONDS);
    if (typeof client?.eval !== "function")
      throw invalidOption("RedisStore takes a client from redis, ioredis or @upstash/redis.");
    this.#client = client;
  }

  protected async run(operation: Operation, { namespace, id, token }: Claim, millis?: number): Promise<string> {
    const key = REDIS_KEY[0] + namespace + REDIS_KEY[1] + id;
    const values = [operation, token, `${millis ?? ""}`];
    return String(await this.#client.eval(REDIS_SCRIPT, ...this.#arguments(key, values)));
  }

  /** Each client has an `eval` of its own shape, and a method that the others lack. */
  #arguments(key: string, values: string[]): unknown[] {
    if ("defineCommand" in this.#client) return [1, key, ...values];
    if ("createScript" in this.#client) return [[key], values];
    return [{ keys: [key], arguments: values }];
  }
}
