// The cases inside workerd. Its clock stands still while code runs, so they are timed from outside.

import { Webhook } from "lacre";
import { awaiting, commonCases } from "./js-cases.js";

const encoder = new TextEncoder();
const decode = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
let cases;

async function prepare({ secret, inputs, isSmall }) {
  const requests = inputs.map(({ body, headers }) => ({ body, headers, bytes: encoder.encode(body) }));
  const key = await crypto.subtle.importKey(
    "raw",
    decode(secret.slice("whsec_".length)),
    { name: "HMAC", hash: "SHA-256" },
    false,
    ["verify"],
  );
  const byHand = async (bytes, header) => {
    const timestamp = header("webhook-timestamp");
    if (Math.abs(Date.now() / 1000 - timestamp) > 300) throw new Error("stale");
    const start = encoder.encode(`${header("webhook-id")}.${timestamp}.`);
    const content = new Uint8Array(start.length + bytes.length);
    content.set(start);
    content.set(bytes, start.length);
    if (!(await crypto.subtle.verify("HMAC", key, decode(header("webhook-signature").slice(3)), content)))
      throw new Error("forged");
  };
  const webhook = new Webhook(secret);
  const onRequests = (name, inputs) => {
    const made = ({ body, headers }) =>
      new Request("https://shop.example.com/hooks", { method: "POST", body, headers });
    return {
      [name]: awaiting(inputs, (input) => webhook.verifyRequest(made(input), { jsonParse: false })),
      [`${name} by hand`]: awaiting(inputs, async (input) => {
        const request = made(input);
        await byHand(new Uint8Array(await request.arrayBuffer()), (name) => request.headers.get(name));
      }),
    };
  };
  const unsized = requests.map(({ body, headers: { "content-length": _, ...headers } }) => ({ body, headers }));
  cases = {
    ...commonCases(secret, requests, isSmall),
    "by hand": awaiting(requests, ({ bytes, headers }) => byHand(bytes, (name) => headers[name])),
    ...onRequests("request", requests),
    ...onRequests("unsized request", unsized),
  };
  return Object.keys(cases);
}

export default {
  async fetch(request) {
    const { name, times, ...setUp } = await request.json();
    return Response.json(name ? ((await cases[name](times)) ?? null) : await prepare(setUp));
  },
};
