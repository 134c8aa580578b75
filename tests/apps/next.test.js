// The Next.js example with default settings, and beside it a route of each other kind.

import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { forged, post, signed } from "../js/support/fixtures.js";
import { expectGoodReceiver } from "./support/lacre.js";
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
    if (isStandalone) rmSync(`${cwd}/node_modules`, { recursive: true });

    const command = isStandalone
      ? ["node", [".next/standalone/server.js"]]
      : ["npm", ["start", "--", "--hostname", "127.0.0.1"]];
    const app = await startServer(...command, { cwd, env: { HOSTNAME: "127.0.0.1" } });
    await expectGoodReceiver(`${app.url}/hooks`);
    for (const route of ["api/edge", "api/raw", "text", ...(flags.length ? [] : ["edge"])]) {
      const statuses = [signed(), forged(signed())].map(
        async (request) => (await post(`${app.url}/${route}`, request)).status,
      );
      expect(await Promise.all(statuses), `${route} ${flags}: ${app.stderr}`).toEqual([200, 401]);
    }
    expect((await post(`${app.url}/api/parsed`, signed())).status).toBe(500);
    await eventually(() => expect(app.stderr).toContain("bodyParser: false"));
    expect(app.stdout.match(/^paid /gm)).toHaveLength(1);
    await app.kill();
  }
});

test("in next dev, an edited handler replaces itself in a receiver from another file", async () => {
  const route = (...words) => `
    import { receiver } from "../../receiver.js";
    ${words.map((word) => `receiver.on("invoice.paid", () => console.log("ran ${word}"));`).join("")}
    export const POST = receiver.fetch;`;
  const shared = `
    import { MemoryStore, Receiver } from "lacre";
    export const receiver = new Receiver({ secret: process.env.WEBHOOK_SECRET, store: new MemoryStore() });`;
  const cwd = await installApp({
    example: "nextjs",
    files: { "receiver.js": shared, "app/hooks/route.js": route("old") },
  });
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
