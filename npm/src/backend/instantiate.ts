import {
  admitStored,
  CatchUp,
  checkListed,
  checkPattern,
  checkTypeField,
  initSync,
  Keyring,
  MemoryClaims,
  narrowJson,
  receiverLimits,
  retentionMillis,
  secretFromEntropy,
  whyNotJson,
} from "#wasm-glue";
import type { Core } from "../core.js";

export function instantiate(module: WebAssembly.Module): Core {
  // Next.js compiles it in another realm, where the glue's `instanceof` would take it for bytes.
  initSync({ module: Object.setPrototypeOf(module, WebAssembly.Module.prototype) });
  // Named one by one, so that the glue's own loader, which fetches, stays out of the bundle.
  return {
    admitStored,
    CatchUp,
    narrowJson,
    checkListed,
    checkPattern,
    checkTypeField,
    Keyring,
    MemoryClaims,
    receiverLimits,
    retentionMillis,
    secretFromEntropy,
    whyNotJson,
  };
}
