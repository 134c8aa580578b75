// A Worker's time from nothing to its first verification, less that of an empty Worker.

import { bundleWorker, startWorker } from "../tests/js/support/workerd.js";
import { median } from "./timing.js";

const ROUNDS = 61;

const verifying = (from, secret) => `
  import { Webhook } from "${from}";
  export default {
    fetch: async (request) => Response.json(new Webhook("${secret}").verify(await request.text(), Object.fromEntries(request.headers)).id),
  };`;

// Each request gets a new isolate. V8 shares the code of identical modules, so each copy is made to differ.
const LOADER = `
  const [workers, encoder] = [{}, new TextEncoder()];
  function unique({ path, contents }) {
    const mark = crypto.randomUUID();
    if (path.endsWith(".js")) return [path, contents + "//" + mark];
    const customSection = [0, mark.length + 1, mark.length, ...encoder.encode(mark)];
    const wasm = new Uint8Array(contents.length + customSection.length);
    wasm.set(contents);
    wasm.set(customSection, contents.length);
    return [path, { wasm: wasm.buffer }];
  }
  export default {
    async fetch(request, env) {
      const name = new URL(request.url).pathname;
      if (request.method === "PUT") {
        workers[name] = (await request.json()).map(({ path, contents }) => ({ path, contents: contents.data ? Uint8Array.from(contents.data) : contents }));
        return new Response();
      }
      const code = { compatibilityDate: "2026-04-01", mainModule: "worker.js", modules: Object.fromEntries(workers[name].map(unique)) };
      return env.LOADER.get(crypto.randomUUID(), () => code).getEntrypoint().fetch(request);
    },
  };`;

export async function coldStarts(secret, request) {
  const sources = {
    empty: "export default { fetch: async (request) => Response.json((await request.text()).length) };",
    cold: verifying("lacre", secret),
    "cold verify": verifying("lacre/verify", secret),
    "peer cold": verifying("standardwebhooks", secret),
  };
  const loader = await startWorker(LOADER, { workerLoaders: { LOADER: {} } });
  try {
    const [url, times] = [await loader.ready, {}];
    for (const [name, source] of Object.entries(sources)) {
      await fetch(url + name, { method: "PUT", body: JSON.stringify(await bundleWorker(source)) });
      times[name] = [];
    }
    for (let round = 0; round < ROUNDS; round++) {
      for (const name in sources) {
        const start = performance.now();
        await (await fetch(url + name, { method: "POST", ...request })).json();
        times[name].push((performance.now() - start) * 1e6);
      }
    }
    const { empty, ...others } = times;
    return Object.fromEntries(
      Object.entries(others).map(([name, all]) => [name, all.map((time) => time - median(empty))]),
    );
  } finally {
    await loader.dispose();
  }
}
