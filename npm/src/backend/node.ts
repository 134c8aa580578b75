import type { Backend, Core } from "../core.js";

type Addon = Record<string, (...args: unknown[]) => unknown>;

// `dlopen` and a computed path, since a bundler would follow a `require` to the binary and fail.
function openAddon(libc: string): Addon | undefined {
  const addon = { exports: {} };
  try {
    process.dlopen(addon, [__dirname, "native", `${process.platform}-${process.arch}${libc}.node`].join("/"));
    return addon.exports;
  } catch {
    // Bundled, or on a platform with no prebuilt addon.
    return undefined;
  }
}

/** A class over functions of a handle, since napi takes a sixth of a small verification to unwrap `this`. */
function classOf(addon: Addon, create: string, methods: string[]): unknown {
  class Wrapper {
    readonly handle: unknown;

    constructor(...args: unknown[]) {
      this.handle = addon[create]?.(...args);
    }
  }
  for (const name of methods) {
    const call = addon[name];
    Reflect.set(Wrapper.prototype, name, function (this: Wrapper, ...args: unknown[]) {
      return call?.(this.handle, ...args);
    });
  }
  return Wrapper;
}

function withClasses(addon: Addon): Core {
  return {
    ...addon,
    Keyring: classOf(addon, "newKeyring", [
      "verify",
      "verifyEvent",
      "admit",
      "sign",
      "challengeResponse",
      "diagnose",
      "free",
    ]),
    CatchUp: classOf(addon, "newCatchUp", ["request", "read", "missedIds", "current", "record", "result"]),
    MemoryClaims: classOf(addon, "newClaims", ["run"]),
    InboxWorker: classOf(addon, "newInboxWorker", ["next", "answer", "finish", "latest", "wake", "listening", "stop"]),
    MemoryInbox: class {
      readonly #handle = addon.newMemoryInbox?.();

      run(claims: { handle: unknown }, ...args: unknown[]): unknown {
        return addon.runInbox?.(this.#handle, claims.handle, ...args);
      }
    },
  } as unknown as Core;
}

const addon = openAddon("") ?? openAddon("-musl");

export const core: Core = addon ? withClasses(addon) : require("#inlined-backend").core;
export const backend: Backend = addon ? "native" : "wasm";
