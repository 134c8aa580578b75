// Modules that npm/build/bundles.mjs resolves, differently for each runtime.

declare module "#backend" {
  export const core: import("../core.js").Core;
  export const backend: import("../core.js").Backend;
}

// It also exports the members of `Core`.
declare module "#wasm-glue" {
  export function initSync(options: { module: WebAssembly.Module }): void;
}

declare module "#wasm-module" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "#wasm-bytes" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
