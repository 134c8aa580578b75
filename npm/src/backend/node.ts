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

/** Functions bound to a handle, since napi takes a sixth of a small verification to unwrap `this`. */
function classOf(addon: Addon, create: string, methods: string[]): unknown {
  return function (this: Record<string, unknown>, ...args: unknown[]) {
    const handle = addon[create]?.(...args);
    for (const method of methods) this[method] = addon[method]?.bind(undefined, handle);
  };
}

function withClasses(addon: Addon): Core {
  return {
    ...addon,
    Keyring: classOf(addon, "newKeyring", ["verify", "admit", "sign", "challengeResponse", "diagnose"]),
    MemoryClaims: classOf(addon, "newClaims", ["run"]),
  } as unknown as Core;
}

const addon = openAddon("") ?? openAddon("-musl");

export const core: Core = addon ? withClasses(addon) : require("#inlined-backend").core;
export const backend: Backend = addon ? "native" : "wasm";
