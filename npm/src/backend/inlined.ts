// The wasm rides inside the JavaScript, so no bundler needs to know about it.
import bytes from "#wasm-bytes";
import { instantiate } from "./instantiate.js";

export const core = instantiate(compile());
export const backend = "wasm";

function compile(): WebAssembly.Module {
  try {
    return new WebAssembly.Module(bytes);
  } catch (cause) {
    throw new Error(
      "lacre was bundled for Node or a browser, and this runtime will not compile its WebAssembly. " +
        'For Next.js on Cloudflare, add serverExternalPackages: ["lacre"] to next.config. ' +
        'For another Worker, bundle with the "workerd" condition. ' +
        "In a page, allow 'wasm-unsafe-eval' in the content security policy.",
      { cause },
    );
  }
}
