// The limits of docs/limits.md, at and past their edges, in a process with capped memory and processor time.

import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { secret } from "../js/support/fixtures.js";
import { binary, listen, serve } from "./support/lacre.js";
import { eventually, finish, python, run, scratch } from "./support/programs.js";

const capped = (mib) => ["sh", "-c", `ulimit -d ${mib * 1024}; ulimit -t 60; exec "$@"`, "sh"];

function underCap(mib, ...command) {
  const [shell, ...args] = [...capped(mib), ...command];
  return [shell, args];
}

const RECEIVING = [
  ...["envelope_invalid", "envelope_invalid", "envelope_invalid", "envelope_invalid", "body_too_large"],
  ...["signature_mismatch", "header_invalid", "signature_mismatch"],
  ...["unknown", "unknown"],
  ...["ok", "option_invalid", "option_invalid"],
  ...["ok", "ok", "option_invalid", "option_invalid", "ok", "option_invalid"],
  ...["duplicate", "handled"],
  "store_unavailable",
].join(" ");

test("a receiver's limits in Python", async () => {
  const script = `
import asyncio, lacre
from lacre.testing import sample_event
webhook, size = lacre.Webhook("${secret}"), 10 << 20
options = {"store": lacre.MemoryStore(), "on_error": lambda *_: None}
receiver = lacre.Receiver("${secret}", **options)
bodies = [b"[" * (size // 2) + b"]" * (size // 2), b"9" * size, b"{" + b'"a":1,' * (size // 6 - 2) + b'"a":1}', b'"' + b"\\\\\\\\" * (size // 2 - 1) + b'"', bytes(size + 1)]
print(*(receiver.handle(body, webhook.headers("id", body)).outcome for body in bodies))
print(*(receiver.handle(b"", webhook.headers("id", b"") | {"webhook-signature": text * size}).outcome for text in (",", "x ", "x")))
print(*(webhook.diagnose(body, webhook.headers("id", b"")).cause for body in bodies[1:3]))
def set_up(secret="${secret}", **more):
    try:
        return lacre.Receiver(secret, **options, **more) and "ok"
    except lacre.WebhookError as error:
        return error.code
print(*(set_up(["${secret}"] * count) for count in (32, 33, 100_000)))
print(*(set_up(lease=lease) for lease in (0.01, 86_400, 0.009, 86_401)), *(set_up(namespace="n" * length) for length in (255, 256)))
receiver = lacre.Receiver("${secret}", envelope=False, **options)
receiver.on("*")(lambda event: None)
for index in range(300_000):
    receiver.dispatch(b"{}", id=str(index))
print(*(receiver.dispatch(b"{}", id=id).outcome for id in ("200000", "199999")))
class Silent:
    __aenter__ = None
    def eval(self, *_):
        return asyncio.Future()
silent = lacre.AsyncReceiver("${secret}", **options | {"store": lacre.RedisStore(Silent()), "namespace": "n"})
silent.on("*")(print)
print(asyncio.run(silent.handle(*lacre.testing.signed_request("${secret}", sample_event("invoice.paid")))).outcome)`;
  const output = await run(...underCap(400, python, "-c", script), { cwd: scratch() });
  expect(output.replaceAll("\n", " ")).toBe(RECEIVING);
});

test.each([
  ["native", []],
  ["wasm", ["--no-addons"]],
])("a receiver's limits in Node: %s", async (_, flags) => {
  const script = `
    import { MemoryStore, Receiver, RedisStore, Webhook } from "lacre";
    import { sampleEvent, signedRequest } from "lacre/testing";
    const [secret, size, outcomes] = ["${secret}", 10 << 20, []];
    const [webhook, options] = [new Webhook(secret), { secret, store: new MemoryStore(), onError() {} }];
    let receiver = new Receiver(options);
    const bodies = ["[".repeat(size / 2) + "]".repeat(size / 2), "9".repeat(size), \`{\${'"a":1,'.repeat(size / 6 - 2)}"a":1}\`, \`"\${"\\\\".repeat(size - 2)}"\`, "0".repeat(size + 1)];
    for (const body of bodies) outcomes.push((await receiver.handle(body, webhook.headers("id", body))).outcome);
    for (const text of [",", "x ", "x"])
      outcomes.push((await receiver.handle("", { ...webhook.headers("id", ""), "webhook-signature": text.repeat(size) })).outcome);
    for (const body of bodies.slice(1, 3)) outcomes.push(webhook.diagnose(body, webhook.headers("id", "")).cause);
    const setUps = [
      ...[32, 33, 100_000].map((count) => ({ secret: Array(count).fill(secret) })),
      ...[0.01, 86_400, 0.009, 86_401].map((lease) => ({ lease })),
      ...[255, 256].map((length) => ({ namespace: "n".repeat(length) })),
    ];
    for (const more of setUps) try { outcomes.push(new Receiver({ ...options, ...more }) && "ok"); } catch ({ code }) { outcomes.push(code); }
    receiver = new Receiver({ ...options, envelope: false }).on("*", () => {});
    for (let index = 0; index < 300_000; index++) await receiver.dispatch("{}", { id: \`\${index}\` });
    for (const id of ["200000", "199999"]) outcomes.push((await receiver.dispatch("{}", { id })).outcome);
    const store = new RedisStore({ eval: () => new Promise(() => {}) });
    const silent = new Receiver({ ...options, store, namespace: "n" }).on("*", () => {});
    outcomes.push((await (await silent.fetch(signedRequest(secret, sampleEvent("invoice.paid")))).json()).error.code);
    console.log(...outcomes);`;
  expect(await run(...underCap(1024, "node", ...flags, "--input-type=module", "-e", script))).toBe(RECEIVING);
});

test("the sender's limits on a request", async () => {
  const server = await serve({ wrapper: capped(256) });
  const publish = async (object) => {
    const headers = { authorization: `Bearer ${server.key}`, organization: "org_1" };
    const body = `{"type":"a.b","data":{"object":${object}}}`;
    return (await fetch(`${server.url}/v1/events`, { method: "POST", headers, body })).status;
  };
  const wide = JSON.stringify(Object.fromEntries(Array.from({ length: 80_000 }, (_, index) => [`k${index}`, 1])));
  const nested = (levels, inside) => `${'{"a":'.repeat(levels)}${inside}${"}".repeat(levels)}`;
  const objects = [wide, nested(61, wide), nested(62, wide), nested(150_000, 1), nested(1, `"${"x".repeat(2 ** 21)}"`)];
  const statuses = [];
  for (const object of objects) statuses.push(await publish(object));
  expect(statuses).toEqual([200, 200, 400, 400, 413]);

  const [event, url, x] = [{ type: "a.b", data: { object: {} } }, "http://127.0.0.1:1/", (count) => "x".repeat(count)];
  const endpoint = { url, events: ["never.sent"] };
  const rotate = `/v1/webhook-endpoints/${(await server.api("/v1/webhook-endpoints", endpoint)).id}/rotate-secret`;
  const edges = [
    [255, (size) => ["/v1/events", { ...event, type: x(size) }]],
    [255, (size) => ["/v1/events", { ...event, request: { id: x(size) } }]],
    [255, (size) => ["/v1/events", event, { organization: x(size) }]],
    [255, (size) => ["/v1/events", event, { "idempotency-key": x(size) }]],
    [2048, (size) => ["/v1/webhook-endpoints", { ...endpoint, url: url + x(size - url.length) }]],
    [
      200,
      (size) => ["/v1/webhook-endpoints", { url, events: Array.from({ length: size }, (_, index) => `t${index}`) }],
    ],
    [1024, (size) => ["/v1/webhook-endpoints", { ...endpoint, secret: `whsec_${x(size - 6)}` }]],
    [30 * 86_400, (size) => [rotate, { overlap_seconds: size }]],
    [100, (size) => [`/v1/events?limit=${size}`]],
  ];
  for (const [edge, request] of edges) {
    const status = async (size) => (await server.call(...request(size))).status;
    expect([await status(edge), await status(edge + 1)], `${request}`).toEqual([200, 400]);
  }
  for (let signing = 2; signing < 8; signing++) await server.api(rotate, {});
  expect((await server.call(rotate, {})).status).toBe(400);
});

test("the sender's limits on what endpoints make it hold", async () => {
  const server = await serve({ wrapper: capped(256), flags: ["--timeout", "10m"] });
  let hanging = 0;
  const hangs = await listen(() => new Promise(() => hanging++));
  for (let index = 0; index < 12; index++) await server.addEndpoint(`${hangs}/${index}`, [`heavy.t${index}`]);
  const heavy = { text: "x".repeat(1_000_000) };
  for (let index = 0; index < 12 * 32; index++) await server.publish(heavy, `heavy.t${index % 12}`);
  await eventually(() => expect(hanging).toBeGreaterThanOrEqual(32));

  await server.addEndpoint(await listen(() => [200, "y".repeat(300 << 20)]), ["wordy.*"]);
  const { id } = await server.publish({}, "wordy.answer");
  await eventually(async () =>
    expect((await server.api(`/v1/webhook-attempts?event=${id}`)).data[0].response_body).toHaveLength(4096),
  );
  await sleep(500);
  expect(hanging).toBeLessThanOrEqual(67);
});

test("the sender's limits on clients that keep it waiting", async () => {
  const server = await serve({ wrapper: capped(256), flags: ["--endpoint-concurrency", "2", "--timeout", "3s"] });
  const stalled = connect(server.port, "127.0.0.1");
  stalled.write(
    `POST /v1/events HTTP/1.1\r\nhost: a\r\nauthorization: Bearer ${server.key}\r\ncontent-length: 9\r\n\r\n{`,
  );

  let arrivals = 0;
  const endpoint = await server.addEndpoint(await listen(() => (arrivals++ ? new Promise(() => {}) : [200])));
  const path = `/v1/events/${(await server.publish()).id}`;
  await eventually(async () => expect((await server.api(path)).webhook_deliveries).toHaveLength(1));
  const resends = [1, 2, 3].map(() => server.call(`${path}/resend`, { webhook_endpoint: endpoint.id }));
  expect((await Promise.all(resends)).map(({ status }) => status).sort()).toEqual([200, 200, 429]);

  expect(`${await once(stalled, "data")}`).toMatch(/^HTTP\/1.1 408/);
  stalled.destroy();
});

test("the command line's limits", async () => {
  const refusal = async (...args) => {
    const { status, stderr } = await finish(...underCap(256, binary, ...args), { env: { LACRE_SECRET: secret } });
    expect(status).toBe(2);
    return stderr;
  };
  for (const command of ["sign", "verify"]) expect(await refusal(command, "/dev/zero")).toContain("10 MiB");
  for (const retry of ["1001x1s", "99999999999x1s", "3651d"])
    expect(await refusal("serve", "--retry", retry)).toContain("--retry");
});
