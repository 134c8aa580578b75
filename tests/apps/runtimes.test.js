// The packed packages in a fresh app, on each runtime, with no configuration.

import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { forged, post, secret, signed } from "../js/support/fixtures.js";
import { JS_PROBE, PYTHON_PROBE } from "./support/probes.js";
import { installApp, packed, python, root, run, scratch, startServer, tool, withNode24 } from "./support/programs.js";

const ESM = `import * as lacre from "lacre"; ${JS_PROBE} console.log(probe());`;
const CJS = `const lacre = require("lacre"); ${JS_PROBE} console.log(probe());`;

test.each(["node20", "node24"])("%s: ESM, CommonJS, threads, a bundle, and no addon", async (version) => {
  const files = {
    "app.mjs": ESM,
    "app.cjs": CJS,
    "threads.mjs":
      'import "lacre"; import { Worker } from "node:worker_threads"; new Worker("./app.mjs"); new Worker("./app.cjs");',
    "mixed.mjs": `
      import { createRequire } from "node:module";
      import { WebhookSetupError } from "lacre";
      const require = createRequire(import.meta.url);
      try { require("lacre/testing").sampleEvent("none"); } catch (error) { console.log(error instanceof WebhookSetupError, typeof require("lacre/fastify").webhooks); }`,
  };
  const cwd = await installApp({ files });
  const node = (file, folder = cwd) => run(tool(version, "node"), [file], { cwd: folder });
  expect([await node("app.mjs"), await node("app.cjs"), await node("threads.mjs"), await node("mixed.mjs")]).toEqual([
    "native",
    "native",
    "native\nnative",
    "true function",
  ]);

  const elsewhere = scratch();
  for (const [format, file] of [
    ["esm", "bundle.mjs"],
    ["cjs", "bundle.cjs"],
  ]) {
    await run(
      join(root, "node_modules/.bin/esbuild"),
      ["app.mjs", "--bundle", "--platform=node", `--format=${format}`, `--outfile=${elsewhere}/${file}`],
      { cwd },
    );
    expect(await node(file, elsewhere)).toBe("wasm");
  }
  rmSync(`${cwd}/node_modules/lacre/npm/lib/native`, { recursive: true });
  expect([await node("app.mjs"), await node("app.cjs")]).toEqual(["wasm", "wasm"]);
  expect(Object.keys(JSON.parse(readFileSync(`${cwd}/node_modules/lacre/package.json`)).scripts)).toEqual(["prepare"]);
});

test("Bun and Deno", async () => {
  const cwd = await installApp({ files: { "app.mjs": ESM } });
  const env = { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1" };
  expect(await run(tool("bun", "bun"), ["app.mjs"], { cwd, env })).toBe("native");
  expect(await run(tool("deno", "deno"), ["run", "app.mjs"], { cwd, env })).toMatch(/^(native|wasm)$/);
});

test("Jest and Vitest, with jsdom and fake timers", async () => {
  const cases = (runner) => `
    ${JS_PROBE}
    test("verifies", () => expect(probe()).toMatch(/native|wasm/));
    test("follows fake timers", async () => {
      const secret = lacre.generateSecret(), webhook = new lacre.Webhook(secret), headers = webhook.headers("id", "{}");
      const receiver = new lacre.Receiver({ secret, store: new lacre.MemoryStore(), envelope: false }).on("*", async () => {});
      ${runner}.useFakeTimers();
      expect((await receiver.handle("{}", headers)).outcome).toBe("handled");
      ${runner}.advanceTimersByTime(302_000);
      expect(() => webhook.verify("{}", headers)).toThrow("timestamp_too_old");
    });`;
  const files = {
    "jest.test.js": `const lacre = require("lacre"); ${cases("jest")}`,
    "vitest.test.mjs": `import * as lacre from "lacre"; ${cases("vi")}`,
  };
  const cwd = await installApp({
    files,
    packages: ["jest@30", "jest-environment-jsdom@30", "vitest@5", "jsdom"],
    env: withNode24,
  });
  for (const environment of ["node", "jsdom"]) {
    await run("npx", ["jest", "jest.test.js", `--env=${environment}`], { cwd, env: withNode24 });
    await run("npx", ["vitest", "run", "vitest.test", "--globals", `--environment=${environment}`], {
      cwd,
      env: withNode24,
    });
  }
});

test("a Worker that only verifies is built by Wrangler into at most 72 KiB", async () => {
  const files = {
    "wrangler.json": JSON.stringify({
      name: "verifier",
      main: "worker.js",
      compatibility_date: "2026-04-01",
      vars: { SECRET: secret },
    }),
    "worker.js": `
      import { Webhook } from "lacre/verify";
      export default {
        fetch: (request, env) => new Webhook(env.SECRET).verifyRequest(request).then(() => new Response(), () => new Response(null, { status: 401 })),
      };`,
  };
  const env = { ...withNode24, CLOUDFLARE_CF_FETCH_ENABLED: "false", WRANGLER_HIDE_BANNER: "true" };
  const cwd = await installApp({ files, packages: ["wrangler@4"], env });
  await run("npx", ["wrangler", "deploy", "--dry-run", "--outdir", "out"], { cwd, env });
  const shipped = readdirSync(`${cwd}/out`).filter((name) => /\.(js|wasm)$/.test(name));
  const bytes = shipped.reduce((sum, name) => sum + gzipSync(readFileSync(`${cwd}/out/${name}`)).length, 0);
  console.log(`The Worker ships ${(bytes / 1024).toFixed(1)} KiB gzipped.`);
  expect([shipped.length, bytes <= 72 * 1024]).toEqual([2, true]);

  const worker = await startServer("npx", ["wrangler", "dev", "--ip", "127.0.0.1", "--port", "PORT"], { cwd, env });
  expect([(await post(worker.url, signed())).status, (await post(worker.url, forged(signed()))).status]).toEqual([
    200, 401,
  ]);
});

test.each([
  ["python311", true],
  ["python-newest", true],
  ["python-free-threaded", false],
])("%s", async (name, hasGil) => {
  const [cwd, interpreter] = [scratch(), tool(name, "python")];
  // The abi3 wheel serves every build but the free-threaded one.
  if (!hasGil)
    await run(python, ["-m", "maturin", "build", "--locked", "--interpreter", interpreter, "--out", cwd], {
      cwd: root,
    });
  await run(interpreter, ["-m", "venv", "venv"], { cwd });
  await run(
    "venv/bin/pip",
    ["install", "--no-index", hasGil ? packed(".whl") : readdirSync(cwd).find((file) => file.endsWith(".whl"))],
    { cwd },
  );
  expect(await run("venv/bin/python", ["-W", "error", "-c", PYTHON_PROBE], { cwd })).toBe(
    `handled once, with the GIL ${hasGil ? "on" : "off"}`,
  );
});
