// Bundles the one TypeScript source over each backend.

import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { build } from "esbuild";

const SUBPATHS = ["fastify", "testing"];

// Jest's jsdom environment hides these globals.
const TEXT_CODECS =
  '"use strict"; const { TextDecoder, TextEncoder } = globalThis.TextEncoder ? globalThis : require("node:util");';

const source = (path) => ({ path: resolve("npm/src", path) });
const external = (path) => ({ path, external: true });

/** Without its default export, a loader that fetches, which would then be in every bundle. */
function glue({ glueFolder }) {
  const path = resolve(glueFolder, "lacre.js");
  writeFileSync(path, readFileSync(path, "utf8").replace(", __wbg_init as default", ""));
  return { path };
}

export async function bundleAll(full, verifying) {
  const bundle = (entry, outfile, modules) => {
    const known = {
      "#wasm-glue": glue(full),
      "#wasm-bytes": { path: resolve(full.wasmFile) },
      ...modules,
    };
    const isNode = outfile.endsWith(".cjs");
    return build({
      entryPoints: [`npm/src/${entry}`],
      outfile: `npm/lib/${outfile}`,
      bundle: true,
      format: isNode ? "cjs" : "esm",
      platform: isNode ? "node" : "neutral",
      target: "es2022",
      loader: { ".wasm": "binary" },
      metafile: true,
      // Names stay, for stack traces. The glue's comments go, as they would count against a Worker's size.
      minifyWhitespace: !isNode,
      minifySyntax: !isNode,
      banner: isNode ? { js: TEXT_CODECS } : {},
      plugins: [{ name: "modules", setup: (hooks) => hooks.onResolve({ filter: /^[#.]/ }, ({ path }) => known[path]) }],
    });
  };
  const compiled = (specifier) => ({ "#backend": source("backend/compiled.ts"), "#wasm-module": external(specifier) });

  // A Worker may load both entries, and an error from either must be an instance of the other's classes.
  await bundle("errors.ts", "errors.mjs");
  const sharedErrors = { "./errors.js": external("./errors.mjs"), "../errors.js": external("./errors.mjs") };
  await bundle("index.ts", "workerd.mjs", { ...compiled("./lacre.wasm"), ...sharedErrors });
  await bundle("verify.ts", "workerd-verify.mjs", {
    ...compiled("./lacre-verify.wasm"),
    ...sharedErrors,
    "#wasm-glue": glue(verifying),
  });
  await bundle("index.ts", "edge.mjs", compiled("./lacre.wasm?module"));
  await bundle("backend/inlined.ts", "inlined.cjs");
  await bundle("index.ts", "node.cjs", {
    "#backend": source("backend/node.ts"),
    "#inlined-backend": external("./inlined.cjs"),
  });
  const { metafile } = await bundle("index.ts", "browser.mjs", { "#backend": source("backend/inlined.ts") });

  // Node's ES module only re-exports, so that `import` and `require` share their error classes.
  const names = metafile.outputs["npm/lib/browser.mjs"].exports.join(", ");
  writeFileSync("npm/lib/node.mjs", `import bridge from "./bridge.cjs";\nexport const { ${names} } = bridge.lacre;\n`);
  // Node scans the whole of any CommonJS file that a module imports, so it is given a short one.
  writeFileSync("npm/lib/bridge.cjs", 'exports.lacre = require("./node.cjs");\n');

  for (const entry of SUBPATHS) {
    for (const extension of ["mjs", "cjs"])
      await bundle(`${entry}.ts`, `${entry}.${extension}`, { "./index.js": external("lacre") });
  }
  for (const entry of ["index", "verify", ...SUBPATHS])
    writeFileSync(`npm/lib/types/${entry}.d.mts`, `export * from "./${entry}.js";\n`);
}
