import { backend } from "#backend";

/**
 * Known by a method that only workerd's streams have, as its user agent depends on a Worker's flags.
 * Beside the addon it is not looked for: naming that class makes Node load its web streams, which takes 2 ms.
 */
export const isWorkerd = /* @__PURE__ */ (() =>
  backend === "wasm" && "readAtLeast" in (globalThis.ReadableStreamBYOBReader?.prototype ?? {}))();
