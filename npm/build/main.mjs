// Builds npm/lib. It runs as `prepare`, so an install from git needs Rust but not make.

import { bundleAll } from "./bundles.mjs";
import { buildAddon, buildWasm, run } from "./rust.mjs";

const full = { glueFolder: "npm/wasm/full", wasmFile: "npm/lib/lacre.wasm", flags: [] };
const verifying = {
  glueFolder: "npm/wasm/verify",
  wasmFile: "npm/lib/lacre-verify.wasm",
  flags: ["--no-default-features"],
};

// A release brings an addon for each platform, built elsewhere.
if (!process.argv.includes("--keep-addons")) buildAddon("npm/lib/native");
[full, verifying].forEach(buildWasm);
run(process.execPath, ["node_modules/typescript/bin/tsc", "--project", "npm"]);
await bundleAll(full, verifying);
