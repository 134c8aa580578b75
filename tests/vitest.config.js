import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const wasmBuild = fileURLToPath(new URL("node_modules/lacre/npm/lib/browser.mjs", import.meta.url));

export default defineConfig({
  test: {
    reporters: "dot",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    // Leases are timed, and a machine with two cores cannot keep them while it runs several files.
    fileParallelism: false,
    projects: [
      { extends: true, test: { name: "native", include: ["js/*.test.js"], env: { BACKEND: "native" } } },
      {
        extends: true,
        resolve: { alias: [{ find: /^lacre$/, replacement: wasmBuild }] },
        test: {
          name: "wasm",
          include: ["js/{webhook,host-hmac,interop,receiver}.test.js"],
          env: { BACKEND: "wasm", TEST_STORES: "memory" },
        },
      },
      {
        extends: true,
        test: { name: "apps", include: ["apps/*.test.js"], testTimeout: 900_000, hookTimeout: 900_000 },
      },
    ],
  },
});
