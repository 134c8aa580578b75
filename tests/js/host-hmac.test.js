// The async calls, where wasm leaves a large body's HMAC to WebCrypto.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { generateSecret, MemoryStore, Receiver, Webhook } from "lacre";
import { sampleEvent } from "lacre/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { forged, post, readVectors, secret, signed } from "./support/fixtures.js";
import { startWorker } from "./support/workerd.js";

const LARGE = JSON.stringify({ amount: 15990, note: "ação ".repeat(9000) });

async function start(source) {
  const worker = await startWorker(source);
  onTestFinished(() => worker.dispose());
  return worker.ready;
}

test.each(["workerd.mjs", "workerd-verify.mjs"])(
  "every vector gives its code through WebCrypto in %s",
  async (file) => {
    // The vectors' bodies are small, so a copy of the packed bundle is given a threshold that they all pass.
    const [packed, copy] = [file, `hashing-${file}`].map((name) => `./node_modules/lacre/npm/lib/${name}`);
    writeFileSync(copy, readFileSync(packed, "utf8").replace(/HOST_HMAC_BYTES=[^,;]+/, "HOST_HMAC_BYTES=0"));
    onTestFinished(() => rmSync(copy));
    const url = await start(`
    import { Webhook } from "${copy}";
    let hashed = 0;
    const hostSign = crypto.subtle.sign.bind(crypto.subtle);
    crypto.subtle.sign = (...given) => (hashed++, hostSign(...given));
    async function codeOf({ call, secrets, options: { endpoint_id, ...rest }, now, headers, body_base64 }) {
      const { body } = new Response(Uint8Array.from(atob(body_base64), (letter) => letter.charCodeAt(0)));
      const webhook = new Webhook(secrets, { ...rest, endpointId: endpoint_id, clock: () => now * 1000 });
      await webhook.verifyRequest({ body, headers: new Map(Object.entries(headers)) }, { jsonParse: call === "verify" });
      return "ok";
    }
    export default {
      async fetch(request) {
        const codes = await Promise.all((await request.json()).map((vector) => codeOf(vector).catch((error) => error.code)));
        return Response.json({ codes, hashed });
      },
    };`);
    const vectors = readVectors("verify.json").filter(({ call }) => ["verify", "authenticate"].includes(call));
    const { codes, hashed } = await (await post(url, [JSON.stringify(vectors)])).json();
    expect(vectors.map(({ name }, index) => [name, codes[index]])).toEqual(
      vectors.map((each) => [each.name, each.expect]),
    );
    expect(hashed).toBeGreaterThan(20);
  },
);

test("a Worker verifies and bounds a body, with a length or without", async () => {
  const url = await start(`
    import { WebhookError } from "lacre";
    import { Webhook } from "lacre/verify";
    const verifying = (request) => new Webhook("${secret}").verifyRequest(request, { maxBodyBytes: 70_000 });
    export default {
      fetch: (request) => verifying(request).then(({ amount }) => amount, (error) => error instanceof WebhookError && error.code).then(Response.json),
    };`);
  for (const form of [String, (text) => new Response(text).body]) {
    const send = async (body, signedBody = body) =>
      (await post(url, [form(body), new Webhook(secret).headers("id", signedBody)])).json();
    expect([await send('{"amount":1}'), await send(LARGE), await send(`${LARGE} `, LARGE)]).toEqual([
      1,
      15990,
      "signature_mismatch",
    ]);
    expect(await send(LARGE.padEnd(64_000))).toBe("body_too_large");
  }
});

test("a large request verifies under any key of a list, even while keys are evicted", async () => {
  const hashing = vi.spyOn(crypto.subtle, "sign");
  const verify = (keys, signer) =>
    new Webhook(keys).verifyRequest(
      new Request("http://localhost", {
        method: "POST",
        body: LARGE,
        headers: new Webhook(signer).headers("id", LARGE),
      }),
    );
  const [other, ed25519] = [generateSecret(), generateSecret().replace("whsec", "whsk")];
  hashing.mockImplementationOnce((...given) => {
    for (let count = 0; count < 1100; count++) new Webhook(generateSecret());
    return crypto.subtle.sign(...given);
  });
  for (const [keys, signer] of [
    [[other, secret], secret],
    [[secret, ed25519], ed25519],
    [[ed25519, secret], secret],
  ]) {
    expect((await verify(keys, signer)).amount).toBe(15990);
  }
  await expect(verify(secret, other)).rejects.toMatchObject({ code: "signature_mismatch" });
  expect(hashing.mock.calls.length > 0).toBe(process.env.BACKEND === "wasm");
});

test("a Receiver judges a large event as it does a small one", async () => {
  const hashing = vi.spyOn(crypto.subtle, "sign").mockClear();
  const receiver = new Receiver({ secret, store: new MemoryStore(), onError() {} }).on("*", () => {});
  const large = (changes) =>
    signed(sampleEvent("invoice.paid", { data: { object: { description: LARGE } }, ...changes }));
  const [body, headers] = large();
  const requests = [
    [forged([body, headers]), "signature_mismatch"],
    [[body, { ...headers, "webhook-timestamp": "1" }], "timestamp_too_old"],
    [large({ object: "other" }), "envelope_invalid"],
    [[body, headers], "handled"],
    [[body, headers], "duplicate"],
  ];
  for (const [request, outcome] of requests) expect((await receiver.handle(...request)).outcome).toBe(outcome);
  expect(hashing).toHaveBeenCalledTimes(process.env.BACKEND === "wasm" ? 4 : 0);
});
