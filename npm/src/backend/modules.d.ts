// Modules that npm/build/bundles.mjs resolves, differently for each runtime.

declare module "#backend" {
  export const core: import("../core.js").Core;
  export const backend: import("../core.js").Backend;
}

declare module "#wasm-glue" {
  type Core = import("../core.js").Core;
  export function initSync(options: { module: WebAssembly.Module }): void;
  export const admitStored: Core["admitStored"];
  export const CatchUp: Core["CatchUp"];
  export const narrowJson: Core["narrowJson"];
  export const checkListed: Core["checkListed"];
  export const checkPattern: Core["checkPattern"];
  export const checkTypeField: Core["checkTypeField"];
  export const Keyring: Core["Keyring"];
  export const MemoryClaims: Core["MemoryClaims"];
  export const receiverLimits: Core["receiverLimits"];
  export const retentionMillis: Core["retentionMillis"];
  export const secretFromEntropy: Core["secretFromEntropy"];
  export const whyNotJson: Core["whyNotJson"];
}

declare module "#wasm-module" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "#wasm-bytes" {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
