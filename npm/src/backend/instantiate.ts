import * as glue from "#wasm-glue";
import type { Core } from "../core.js";

export function instantiate(module: WebAssembly.Module): Core {
  // Next.js compiles it in another realm, where the glue's `instanceof` would take it for bytes.
  glue.initSync({ module: Object.setPrototypeOf(module, WebAssembly.Module.prototype) });
  return { ...glue } as unknown as Core;
}
