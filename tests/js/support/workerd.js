import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { Miniflare } from "miniflare";

const tests = fileURLToPath(new URL("../..", import.meta.url));

/** A Worker's source on the packed package: its script, then the wasm modules that it imports. */
export async function bundleWorker(source) {
  const { outputFiles } = await build({
    stdin: { contents: source, resolveDir: tests },
    bundle: true,
    write: false,
    format: "esm",
    conditions: ["workerd"],
    external: ["*.wasm"],
  });
  const contents = outputFiles[0].text;
  const wasm = (path) => ({
    type: "CompiledWasm",
    path,
    contents: readFileSync(`${tests}/node_modules/lacre/npm/lib/${path}`),
  });
  const imported = ["lacre.wasm", "lacre-verify.wasm"].filter((path) => contents.includes(path));
  return [{ type: "ESModule", path: "worker.js", contents }, ...imported.map(wasm)];
}

/** Runs a Worker's source in real workerd, without `nodejs_compat`. */
export async function startWorker(source, options = {}) {
  const modules = await bundleWorker(source);
  const worker = new Miniflare({ modules, compatibilityDate: "2026-04-01", cf: false, host: "127.0.0.1", ...options });
  await worker.ready;
  return worker;
}
