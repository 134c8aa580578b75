// Promises that span the hosts.

import { join } from "node:path";
import * as native from "lacre";
import { sampleEvent } from "lacre/testing";
import { expect, onTestFinished, test } from "vitest";
import { post, secret, seeded } from "../js/support/fixtures.js";
import { runCase } from "../js/support/vectors.js";
import { startWorker } from "../js/support/workerd.js";
import { python, root, run } from "./support/programs.js";

/** Requests in the form of the vector file, damaged before signing, after it, or not at all. */
function generateCases() {
  const below = seeded(1789);
  const pick = (choices) => choices[below(choices.length)];
  const damage = (text, pieces) => {
    const at = below(text.length + 1);
    return text.slice(0, at) + pick(pieces) + text.slice(at + below(3));
  };
  const inJson = ["", '"', "\\", ",", "{", "]", " ", "é", "\\ud800", "\\u0061", "1e999", "NaN", "\ufeff", "\0", "null"];
  return Array.from({ length: 2000 }, () => {
    const event = sampleEvent("payment.link.created", { id: "evt_1", created_at: "2026-11-03T12:30:05Z" });
    const body = Buffer.from(below(3) ? damage(JSON.stringify(event), inJson) : JSON.stringify(event));
    const headers = new native.Webhook(secret, { clock: () => 1.8e12 + (below(640) - 320) * 1000 }).headers(
      "evt_1",
      body,
    );
    const name = pick(Object.keys(headers));
    if (below(3) === 0) headers[name] = below(9) ? damage(headers[name], ["", " ", ",", "0", "é", ", v1,", "\t"]) : "";
    const secrets = [below(9) ? secret : damage(secret, ["", '"', " ", "_", "A"])];
    return {
      call: pick(["authenticate", "verify", "verify_event"]),
      secrets,
      options: {},
      now: 1.8e9,
      headers,
      body_base64: body.toString("base64"),
    };
  });
}

test("Node, workerd and Python agree on generated requests", async () => {
  const cases = generateCases();
  const codes = cases.map((each) => runCase(native, each));
  expect(new Set(codes)).toEqual(
    new Set(
      "ok secret_invalid header_missing header_invalid timestamp_too_old timestamp_too_new signature_mismatch payload_not_json envelope_invalid".split(
        " ",
      ),
    ),
  );

  const worker = await startWorker(`
    import * as lacre from "lacre";
    import { runCase } from "./js/support/vectors.js";
    export default { fetch: async (request) => Response.json((await request.json()).map((each) => runCase(lacre, each))) };`);
  onTestFinished(() => worker.dispose());
  expect(await (await post(await worker.ready, [JSON.stringify(cases)])).json()).toEqual(codes);

  const script =
    "import json, sys; from test_webhook import code_of, run_case; print(json.dumps([code_of(run_case, each) for each in json.load(sys.stdin)]))";
  expect(
    JSON.parse(await run(python, ["-c", script], { cwd: join(root, "tests/python"), input: JSON.stringify(cases) })),
  ).toEqual(codes);
});

const MIB = 2 ** 20;

test.each([
  ["native", []],
  ["wasm", ["--no-addons"]],
])("a million verifications leave memory flat in Node: %s", async (backend, flags) => {
  const script = `
    import { backend, generateSecret, Webhook } from "lacre";
    const body = Buffer.from('{"nome":"ação"}'), headers = new Webhook("${secret}").headers("id", body);
    async function residentAfter(times) {
      for (let round = 0; round < times; round++) {
        new Webhook("${secret}").verify(body, headers);
        if (round % 20 === 0) try { new Webhook(generateSecret()).verify(body, headers); } catch {}
        if (round % 1000 === 0) await new Promise(setImmediate);
      }
      gc();
      return process.memoryUsage().rss;
    }
    const warm = await residentAfter(1_000_000);
    console.log(JSON.stringify([backend, (await residentAfter(1_000_000)) - warm]));`;
  const [loaded, growth] = JSON.parse(
    await run("node", [...flags, "--expose-gc", "--max-semi-space-size=4", "--input-type=module", "-e", script]),
  );
  expect(loaded).toBe(backend);
  expect(growth).toBeLessThan(6 * MIB);
});

test("a million verifications leave memory flat in Python", async () => {
  const script = `
import contextlib, resource, lacre
body = '{"nome":"ação"}'.encode()
headers = lacre.Webhook("${secret}").headers("id", body)
def peak_after(times):
    for round in range(times):
        lacre.Webhook("${secret}").verify(body, headers)
        if round % 20 == 0:
            with contextlib.suppress(lacre.WebhookError):
                lacre.Webhook(lacre.generate_secret()).verify(body, headers)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
warm = peak_after(10_000)
print(peak_after(1_000_000) - warm)`;
  expect(Number(await run(python, ["-c", script]))).toBeLessThan(MIB);
});

test("a large body does not grow wasm memory", async () => {
  const script = `
    const Instance = WebAssembly.Instance;
    let memory;
    WebAssembly.Instance = function (...args) { const made = new Instance(...args); memory = made.exports.memory; return made; };
    const webhook = new (await import("lacre")).Webhook("${secret}"), body = Buffer.from(JSON.stringify(Array(3e6).fill("ação")));
    webhook.verify(body, webhook.headers("id", body));
    console.log(memory.buffer.byteLength);`;
  expect(Number(await run("node", ["--no-addons", "--input-type=module", "-e", script]))).toBeLessThan(2 * MIB);
});
