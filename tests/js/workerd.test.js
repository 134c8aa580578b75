import { setTimeout as sleep } from "node:timers/promises";
import { sampleEvent } from "lacre/testing";
import { expect, onTestFinished, test } from "vitest";
import { post, readVectors, secret, signed } from "./support/fixtures.js";
import { startWorker } from "./support/workerd.js";

async function start(source) {
  const worker = await startWorker(source, { bindings: { SECRET: secret }, d1Databases: ["DB"] });
  onTestFinished(() => worker.dispose());
  return worker.ready;
}

test("every vector gives its code in workerd", async () => {
  const url = await start(`
    import * as lacre from "lacre";
    import { runCase } from "./js/support/vectors.js";
    export default {
      fetch: async (request) => Response.json([lacre.backend, (await request.json()).map((vector) => runCase(lacre, vector))]),
    };`);
  const vectors = readVectors("verify.json");
  const [backend, codes] = await (await post(url, [JSON.stringify(vectors)])).json();
  expect(backend).toBe("wasm");
  expect(vectors.map(({ name }, index) => [name, codes[index]])).toEqual(
    vectors.map((vector) => [vector.name, vector.expect]),
  );
});

const receiverSource = `
  import { MemoryStore, Receiver } from "lacre";
  const [store, log] = [new MemoryStore(), []];
  const receiver = new Receiver(({ env }) => ({ secret: env.SECRET, store, onError: (error) => log.push(error.message) }))
    .on("*", async () => { await scheduler.wait(500); log.push("ran"); });
  export default {
    async fetch(request, env, ctx) {
      if (request.method === "GET") return Response.json(log);
      if (request.url.endsWith("/parsed")) await request.json();
      return receiver.worker(request, env, ctx);
    },
  };`;

test("a Worker's handler finishes after the sender hangs up", async () => {
  const [url, [body, headers]] = [await start(receiverSource), signed()];
  await expect(fetch(url, { method: "POST", body, headers, signal: AbortSignal.timeout(250) })).rejects.toThrow();
  await sleep(800);
  expect((await post(url, [body, headers])).status).toBe(200);
  expect(await (await fetch(url)).json()).toEqual(["ran"]);
});

test("a Worker that read the body first is told so", async () => {
  const url = await start(receiverSource);
  expect((await post(`${url}parsed`, signed())).status).toBe(500);
  expect(await (await fetch(url)).json()).toEqual([expect.stringMatching(/^body_not_raw.*request\.clone/)]);
});

// A local D1 has no limit on queries, so the Worker counts each invocation's statements.
const inboxSource = `
  import { D1Store, Receiver } from "lacre";
  const receiver = new Receiver(({ env }) => ({ secret: env.SECRET, store: new D1Store(env.DB), namespace: "shop", inbox: true }));
  receiver.on("*", ({ id }, { context: { env }, statement, latest }) =>
    env.DB.batch([env.DB.prepare("INSERT INTO payments VALUES (?, ?)").bind(id, latest().object.id), statement()]));
  const invocations = [];
  export default {
    async fetch(request, { DB, SECRET }, ctx) {
      await DB.exec("CREATE TABLE IF NOT EXISTS payments (event, object)");
      const { pathname } = new URL(request.url);
      if (pathname === "/state") return Response.json({ invocations, ...(await DB.prepare("SELECT count(*) AS rows FROM payments").first()) });
      const index = invocations.push(0) - 1;
      const env = { SECRET, DB: { batch: (statements) => DB.batch(statements), prepare: (sql) => ++invocations[index] && DB.prepare(sql) } };
      if (pathname === "/cron") return Response.json(await receiver.drain({ seconds: 25 }, { env, ctx }));
      if (pathname === "/store") return Response.json(await receiver.dispatch(await request.text(), { env }));
      return receiver.worker(request, env, ctx);
    },
  };`;

test("on D1 an event starts after its reply, and a cron drains a backlog, each within 50 queries", async () => {
  const url = await start(inboxSource);
  const ask = async (path) => (await fetch(url + path)).json();
  expect((await post(url, signed())).headers.get("lacre-outcome")).toBe("queued");
  await expect.poll(() => ask("state"), { timeout: 10_000 }).toMatchObject({ rows: 1 });
  for (let index = 0; index < 50; index++) {
    await post(`${url}store`, signed(sampleEvent("invoice.paid", { data: { object: { id: `inv_${index % 20}` } } })));
  }
  await post(url, signed());
  await expect.poll(() => ask("cron").then(() => ask("state")), { timeout: 30_000 }).toMatchObject({ rows: 52 });
  expect(Math.max(...(await ask("state")).invocations)).toBeLessThanOrEqual(50);
});
