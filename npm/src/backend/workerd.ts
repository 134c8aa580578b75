/** Known by a method that only workerd's streams have, as its user agent depends on a Worker's flags. */
export const isWorkerd = /* @__PURE__ */ (() =>
  "readAtLeast" in (globalThis.ReadableStreamBYOBReader?.prototype ?? {}))();
