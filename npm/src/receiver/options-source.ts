import { invalidOption } from "../errors.js";
import { MemoryStore } from "../stores/memory.js";
import type { Awaitable, Foreign } from "../stores/store.js";
import type { Context } from "./delivery.js";
import type { Routes } from "./routes.js";
import { type ReceiverOptions, Settings } from "./settings.js";

/** Gives each request its options; `null` refuses it as unauthentic. */
export type OptionsFunction<Env, Checked extends boolean, Transaction = Foreign> = (
  context: Context<Env>,
) => Awaitable<ReceiverOptions<Checked, Transaction> | null | undefined>;

interface Given {
  options: ReceiverOptions | null | undefined;
  /** Throws if they are wrong, or do not go with the handlers. */
  check(): Settings;
}

/** A receiver's options: fixed, or from a function of each request. */
export class OptionsSource {
  readonly fixed: Settings | undefined;
  readonly #source: ReceiverOptions | OptionsFunction<Foreign, boolean>;
  readonly #routes: Routes;
  /** The last options that came with a `MemoryStore` made just then. */
  #withNewMemory: ReceiverOptions | undefined;

  constructor(source: ReceiverOptions | OptionsFunction<Foreign, boolean>, routes: Routes) {
    this.fixed = typeof source === "function" ? undefined : new Settings(source);
    this.#source = source;
    this.#routes = routes;
  }

  /** Calls the function. */
  async ask(context: Context): Promise<Given> {
    const madeBefore = MemoryStore.made;
    const options = await (this.#source as OptionsFunction<Foreign, boolean>)(context);
    const hasNewMemory = options?.store instanceof MemoryStore && MemoryStore.made > madeBefore;
    const check = () => {
      if (!options) throw invalidOption("the options function gave nothing. Pass the context that it needs.");
      if (hasNewMemory) this.#refuseForgetfulness(options);
      return this.#routes.check(new Settings(options));
    };
    return { options, check };
  }

  async require(context: Context): Promise<Settings> {
    return this.fixed ?? (await this.ask(context)).check();
  }

  /** A store that is made once for each tenant is fine. A second one for the same tenant has lost the first one's ids. */
  #refuseForgetfulness(options: ReceiverOptions): void {
    const last = this.#withNewMemory;
    this.#withNewMemory = options;
    if (
      last &&
      last.store !== options.store &&
      last.namespace === options.namespace &&
      `${last.secret}` === `${options.secret}`
    ) {
      throw invalidOption(
        "the options function makes a MemoryStore each time, so no id is remembered. Make it once, outside.",
      );
    }
  }
}
