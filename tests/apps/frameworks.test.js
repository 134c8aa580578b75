// The packed package in the real frameworks and hosts, and each cure that `body_not_raw` gives.

import { readFileSync } from "node:fs";
import { createClient } from "redis";
import { expect, onTestFinished, test } from "vitest";
import { post, secret, signed } from "../js/support/fixtures.js";
import { expectGoodReceiver, listen } from "./support/lacre.js";
import {
  eventually,
  installApp,
  python,
  run,
  start,
  startServer,
  tool,
  withNode24,
  writeFiles,
} from "./support/programs.js";

const [node, env] = [tool("node24", "node"), withNode24];

const RECEIVER = `
  import { MemoryStore, Receiver } from "lacre";
  const store = new MemoryStore();
  const receiver = new Receiver(() => ({ secret: process.env.WEBHOOK_SECRET, store })).on("*", () => {});`;

/** What each wrongly mounted app is told. Every other one, which includes these with their cure, must work. */
const CURES = {
  "express, raw after json": 'app.use(path, express.raw({ type: "*/*" })) before',
  "express, rawBody as Latin-1": "Keep it as a Buffer",
  nest: "{ rawBody: true }",
  "nest, rawBody and json()": "useBodyParser",
  "nest on fastify": "{ rawBody: true }",
  "koa, parser and ctx.req": "pass ctx.request",
  "hono, json()": "cloneRawRequest",
  elysia: '{ parse: "none" }',
};

test("Express, Fastify, NestJS, Koa, Hono and Elysia work, or name a cure that does", async () => {
  const nest = ["common", "core", "platform-express", "platform-fastify"].map((name) => `@nestjs/${name}@12`);
  const cwd = await installApp({
    files: { "apps.mjs": readFileSync(new URL("frameworks/apps.js", import.meta.url)) },
    packages: [
      ...nest,
      ..."reflect-metadata rxjs express@5 fastify@5 fastify-raw-body@6 koa@3 @koa/bodyparser@6 hono@5 @hono/node-server elysia@1".split(
        " ",
      ),
    ],
    env,
  });
  const apps = start(node, ["apps.mjs"], { cwd });
  const urls = await eventually(
    () => expect(apps.stdout, apps.stderr).toContain("}") && JSON.parse(apps.stdout),
    90_000,
  );
  expect(Object.keys(urls)).toEqual(expect.arrayContaining(Object.keys(CURES)));
  for (const [name, url] of Object.entries(urls)) {
    expect((await post(url, signed())).status, `${name}\n${apps.stderr}`).toBe(name in CURES ? 500 : 200);
    const told = () => apps.stderr.split("\n").find((line) => line.startsWith(`${name}: body_not_raw`));
    if (name in CURES) await eventually(() => expect(told()).toContain(CURES[name]));
    else await expectGoodReceiver(url);
  }
  expect(apps.stderr).not.toContain("Next.js");
});

test("a plain Vercel function gets the bytes that its helpers have read", async () => {
  const files = { "api/hooks.mjs": `${RECEIVER} export default receiver.node;` };
  const cwd = await installApp({ files, packages: ["@vercel/node@31"], env });
  const variables = { VERCEL_DEV_ENTRYPOINT: "api/hooks.mjs" };
  const app = start(node, ["node_modules/@vercel/node/dist/dev-server.mjs"], { cwd, env: variables });
  const [, port] = await eventually(() => app.stdout.match(/port: (\d+)/) ?? expect.fail(app.stderr), 90_000);
  await expectGoodReceiver(`http://127.0.0.1:${port}/api/hooks`);
  expect((await post(`http://127.0.0.1:${port}`, signed({ id: "a", type: "x".repeat(500_000) }))).status).toBe(400);
});

test("SvelteKit, with a hook that reads a clone of the body", async () => {
  const files = {
    "package.json": '{ "type": "module" }',
    "vite.config.js": `
      import adapter from "@sveltejs/adapter-node";
      import { sveltekit } from "@sveltejs/kit/vite";
      export default { plugins: [sveltekit({ adapter: adapter() })] };`,
    "src/app.html": "%sveltekit.head%<div>%sveltekit.body%</div>",
    "src/hooks.server.js":
      "export const handle = ({ event, resolve }) => event.request.clone().text().then(() => resolve(event));",
    "src/routes/hooks/+server.js": `${RECEIVER} export const POST = ({ request }) => receiver.fetch(request);`,
  };
  const packages = ["@sveltejs/kit@3", "@sveltejs/adapter-node@6", "@sveltejs/vite-plugin-svelte", "svelte", "vite@8"];
  const cwd = await installApp({ files, packages, env });
  await run("npx", ["vite", "build"], { cwd, env });
  await expectGoodReceiver(`${(await startServer(node, ["build"], { cwd, env: { HOST: "127.0.0.1" } })).url}/hooks`);
});

test("Next.js on Cloudflare names the setting that it needs, and works with it", async () => {
  const files = {
    "package.json": '{ "type": "module", "scripts": { "build": "next build" } }',
    "app/hooks/route.js": `${RECEIVER} export const POST = receiver.fetch;`,
    "app/layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
    "open-next.config.ts": `
      import { defineCloudflareConfig } from "@opennextjs/cloudflare";
      export default defineCloudflareConfig();`,
    "wrangler.json": JSON.stringify({
      name: "shop",
      main: ".open-next/worker.js",
      compatibility_date: "2026-04-01",
      compatibility_flags: ["nodejs_compat"],
      vars: { WEBHOOK_SECRET: secret },
    }),
  };
  // OpenNext 1.20 cannot serve any route of Next.js 16.5.
  const packages = ["next@16.4", "react@19", "react-dom@19", "@opennextjs/cloudflare@1", "wrangler@4"];
  const cwd = await installApp({ files, packages, env });
  const how = { cwd, env: { ...env, CLOUDFLARE_CF_FETCH_ENABLED: "false", WRANGLER_HIDE_BANNER: "true" } };
  const deploy = async (config) => {
    writeFiles(cwd, { "next.config.js": `export default ${JSON.stringify(config)};` });
    await run("npx", ["opennextjs-cloudflare", "build"], how);
    return startServer("npx", ["wrangler", "dev", "--ip", "127.0.0.1", "--port", "PORT"], how);
  };
  const bundled = await deploy({});
  expect((await post(`${bundled.url}/hooks`, signed())).status).toBe(500);
  await eventually(() => expect(bundled.stdout + bundled.stderr).toContain('serverExternalPackages: ["lacre"]'));
  await bundled.kill();
  await expectGoodReceiver(`${(await deploy({ serverExternalPackages: ["lacre"] })).url}/hooks`);
});

/** Upstash's REST protocol, in front of the local server. */
async function upstash() {
  const redis = await createClient({ url: process.env.TEST_REDIS_URL }).connect();
  onTestFinished(() => redis.destroy());
  return listen(async ({ url, headers }, body) => {
    const encode = (text) => (headers["upstash-encoding"] === "base64" && typeof text === "string" ? btoa(text) : text);
    const answer = (command) =>
      redis.sendCommand(command.map(String)).then(
        (result) => ({ result: encode(result) }),
        (error) => ({ error: error.message }),
      );
    const sent = JSON.parse(body);
    return [200, JSON.stringify(await (url.endsWith("pipeline") ? Promise.all(sent.map(answer)) : answer(sent)))];
  });
}

test("Upstash's clients keep claims, in JavaScript and in Python", async () => {
  const cwd = await installApp({ packages: ["@upstash/redis@1"] });
  await run(python, ["-m", "pip", "install", "--quiet", "--no-deps", "--target", cwd, "upstash-redis<2"]);
  const [url, request] = [await upstash(), JSON.stringify(signed())];
  writeFiles(cwd, {
    "app.mjs": `
      import { Receiver, RedisStore } from "lacre";
      for (const name of ["@upstash/redis", "@upstash/redis/cloudflare"]) {
        const store = new RedisStore(new (await import(name)).Redis({ url: "${url}", token: "t", enableTelemetry: false }));
        let runs = 0;
        const receiver = new Receiver({ secret: "${secret}", store, namespace: name, onError() {} }).on("*", () => runs++ || fail());
        for (let round = 0; round < 3; round++) console.log((await receiver.handle(...${request})).outcome);
      }`,
    "app.py": `
import asyncio, lacre, upstash_redis, upstash_redis.asyncio
async def main():
    for module, kind in ((upstash_redis, lacre.Receiver), (upstash_redis.asyncio, lacre.AsyncReceiver)):
        store, divisors = lacre.RedisStore(module.Redis("${url}", "t", allow_telemetry=False)), [1, 0]
        receiver = kind("${secret}", store=store, namespace=module.__name__, on_error=lambda *_: None)
        receiver.on("*")(lambda event: 1 / divisors.pop())
        for _ in range(3):
            reply = receiver.handle(*${request})
            print((await reply if kind is lacre.AsyncReceiver else reply).outcome)
asyncio.run(main())`,
  });
  const outcomes = "handler_failed handled duplicate handler_failed handled duplicate".split(" ");
  expect((await run("node", ["app.mjs"], { cwd })).split("\n")).toEqual(outcomes);
  expect((await run(python, ["app.py"], { cwd })).split("\n")).toEqual(outcomes);
});
