// The Next.js example with default settings, and beside it a route of each other kind.

import { rmSync } from "node:fs";
import { sampleEvent } from "lacre/testing";
import { expect, onTestFinished, test } from "vitest";
import { forged, post, signed } from "../js/support/fixtures.js";
import { pgPool } from "../js/support/stores.js";
import { expectGoodReceiver, listen, newDatabase } from "./support/lacre.js";
import { eventually, installApp, run, startServer, writeFiles } from "./support/programs.js";

const RECEIVER = `
  import { MemoryStore, Receiver } from "lacre";
  const store = new MemoryStore();
  const receiver = new Receiver(() => ({ secret: process.env.WEBHOOK_SECRET, store })).on("*", () => {});`;

const files = {
  "pages/api/edge.js": `${RECEIVER} export const config = { runtime: "edge" }; export default receiver.fetch;`,
  "app/edge/route.js": `${RECEIVER} export const runtime = "edge"; export const POST = receiver.fetch;`,
  "pages/api/raw.js": `${RECEIVER} export const config = { api: { bodyParser: false } }; export default receiver.node;`,
  "pages/api/parsed.js": `${RECEIVER} export default receiver.node;`,
  "app/text/route.js": `
    import { Webhook } from "lacre";
    export async function POST(request) {
      try {
        return Response.json(new Webhook(process.env.WEBHOOK_SECRET).verify(await request.text(), request.headers));
      } catch {
        return new Response(null, { status: 401 });
      }
    }`,
};

test("Next.js builds and runs with Turbopack, with webpack, and standalone", async () => {
  const cwd = await installApp({ example: "nextjs", files });
  let isApiUp = false;
  const CHARGEFY_API_URL = await listen(() => (isApiUp ? [200, '{"id":"sub_tied","status":"from_the_api"}'] : [503]));
  for (const [isStandalone, flags] of [
    [false, []],
    [false, ["--webpack"]],
    [true, []],
  ]) {
    rmSync(`${cwd}/.next`, { recursive: true, force: true });
    // With webpack, Next.js 16.5 fails to build any App Router edge route, even an empty one.
    if (flags.length) rmSync(`${cwd}/app/edge`, { recursive: true });
    else writeFiles(cwd, files);
    if (isStandalone) writeFiles(cwd, { "next.config.js": 'export default { output: "standalone" }' });
    expect(await run("npm", ["run", "build", "--", ...flags], { cwd, env: { WEBHOOK_SECRET: "" } })).not.toMatch(
      /node_modules\/lacre/,
    );
    const env = {
      HOSTNAME: "127.0.0.1",
      DATABASE_URL: await newDatabase.postgres(),
      CRON_SECRET: "tick",
      CHARGEFY_API_URL,
    };
    await run("npm", ["run", "push"], { cwd, env });
    if (isStandalone) rmSync(`${cwd}/node_modules`, { recursive: true });

    const command = isStandalone
      ? ["node", [".next/standalone/server.js"]]
      : ["npm", ["start", "--", "--hostname", "127.0.0.1"]];
    const app = await startServer(...command, { cwd, env });
    await expectGoodReceiver(`${app.url}/hooks`);
    for (const route of ["api/edge", "api/raw", "text", ...(flags.length ? [] : ["edge"])]) {
      const statuses = [signed(), forged(signed())].map(
        async (request) => (await post(`${app.url}/${route}`, request)).status,
      );
      expect(await Promise.all(statuses), `${route} ${flags}: ${app.stderr}`).toEqual([200, 401]);
    }
    expect((await post(`${app.url}/api/parsed`, signed())).status).toBe(500);
    await eventually(() => expect(app.stderr).toContain("bodyParser: false"));
    const pool = await pgPool({ connectionString: env.DATABASE_URL });
    onTestFinished(() => pool.end());
    const rowsOf = async (table) => (await pool.query(`TABLE ${table}`)).rows;
    await eventually(async () => expect(await rowsOf("takings")).toMatchObject([{ centavos: "15990" }]));
    if (isStandalone) {
      // Two states in one second, in no one order: the handler asks the API, fails, and the cron route retries it.
      for (const status of ["active", "past_due"]) {
        const data = { object: { id: "sub_tied", status } };
        await post(
          `${app.url}/hooks`,
          signed(sampleEvent("subscription.updated", { created_at: "2030-01-01T00:00:00Z", data })),
        );
      }
      await eventually(() => expect(app.stderr).toContain("Chargefy answered 503"));
      isApiUp = true;
      expect((await fetch(`${app.url}/cron`)).status).toBe(401);
      await eventually(async () => {
        await fetch(`${app.url}/cron`, { headers: { authorization: "Bearer tick" } });
        expect(await rowsOf("subscriptions")).toContainEqual({ id: "sub_tied", status: "from_the_api" });
      });
    }
    await app.kill();
  }
});

const installBare = (files, next = "next@16", packages = [], env = undefined) =>
  installApp({
    files: { "package.json": '{ "type": "module", "scripts": { "build": "next build" } }', ...files },
    packages: [next, "react@19", "react-dom@19", ...packages],
    env,
  });

test("in next dev, an edited handler replaces itself in a receiver from another file", async () => {
  const route = (...words) => `
    import { receiver } from "../../receiver.js";
    ${words.map((word) => `receiver.on("invoice.paid", () => console.log("ran ${word}"));`).join("")}
    export const POST = receiver.fetch;`;
  const shared = `
    import { MemoryStore, Receiver } from "lacre";
    export const receiver = new Receiver({ secret: process.env.WEBHOOK_SECRET, store: new MemoryStore() });`;
  const cwd = await installBare({ "receiver.js": shared, "app/hooks/route.js": route("old") });
  const app = await startServer("npx", ["next", "dev", "--hostname", "127.0.0.1"], { cwd });
  const shows = (text) =>
    eventually(async () => {
      await post(`${app.url}/hooks`, signed());
      expect(app.stdout + app.stderr).toContain(text);
    }, 120_000);
  await shows("ran old");
  writeFiles(cwd, { "app/hooks/route.js": route("new") });
  await shows("ran new");
  expect(app.stdout + app.stderr).not.toContain("given twice");
  writeFiles(cwd, { "app/hooks/route.js": route("one", "another") });
  await shows("given twice");
});
