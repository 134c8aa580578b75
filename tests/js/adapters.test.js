import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import express from "express";
import fastify from "fastify";
import { MemoryStore, Receiver, Webhook } from "lacre";
import { webhooks } from "lacre/fastify";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { forged, post, secret, signed } from "./support/fixtures.js";

let receiver, bodies, errors;

beforeEach(() => {
  [bodies, errors] = [[], []];
  receiver = new Receiver({
    secret,
    store: new MemoryStore(),
    maxBodyBytes: 4096,
    onError: (error) => errors.push(error.message),
  });
  receiver.on("*", (_, delivery) => bodies.push(Buffer.from(delivery.body).toString()));
});

async function serve(listener) {
  const server = createServer(await listener).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/hooks`;
}

async function fastifyApp(mount) {
  const app = fastify();
  mount(app);
  await app.ready();
  return app.routing;
}

const bytewise = (body) => ReadableStream.from(Array.from(Buffer.from(body), (byte) => Uint8Array.of(byte)));

/** Sends the start of a request and never the end. */
function sendPart(url, rest) {
  const socket = connect(new URL(url).port, "127.0.0.1");
  socket.write(`POST /hooks HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n${rest}`);
  return socket;
}

const streaming = {
  "node:http": () => receiver.node,
  Express: () => express().post("/hooks", receiver.node).use(express.json()),
  Fastify: () => fastifyApp((app) => app.register(webhooks, { receiver, path: "/hooks" })),
};
const buffering = {
  "express.raw": () => express().post("/hooks", express.raw({ type: "*/*" }), receiver.node),
  "a parser that keeps rawBody": () =>
    express()
      .use(express.json({ verify: (request, _, rawBody) => Object.assign(request, { rawBody }) }))
      .post("/hooks", receiver.node),
};

test.each(Object.entries({ ...streaming, ...buffering }))(
  "%s passes the bytes on, however they are chunked",
  async (_, app) => {
    const [url, [body, headers]] = [await serve(app()), signed()];
    expect((await post(url, forged([body, headers]))).status).toBe(401);
    expect(await (await post(url, [bytewise(body), headers])).json()).toEqual({ received: true });
    expect((await post(url, [body, headers])).status).toBe(200);
    expect((await post(url, [undefined, { "webhook-challenge": "abc" }])).status).toBe(204);
    expect((await post(url, [JSON.stringify(["x".repeat(4096)]), headers])).status).toBe(413);
    expect([bodies, errors]).toEqual([[body], [expect.stringMatching(/^signature_mismatch/)]]);
  },
);

describe.each(Object.entries(streaming))("%s", (_, app) => {
  test.each(["content-length: 999999999\r\n\r\n", `transfer-encoding: chunked\r\n\r\n1001\r\n${"x".repeat(4097)}\r\n`])(
    "refuses an oversized body without waiting for the rest (%#)",
    async (rest) => expect(await text(sendPart(await serve(app()), rest))).toMatch(/^HTTP\/1.1 413.*body_too_large/s),
  );

  test("lets go of a request that is cut off", async () => {
    const socket = sendPart(await serve(app()), "content-length: 10\r\n\r\n{");
    setTimeout(() => socket.destroy(), 100);
    await vi.waitFor(() => expect(errors).toEqual([expect.stringMatching(/^body_incomplete/)]));
  });
});

test.each([
  ["express.json", () => express().use(express.json()).post("/hooks", receiver.node), "before express.json()"],
  [
    "express.text",
    () =>
      express()
        .use(express.text({ type: "*/*" }))
        .post("/hooks", receiver.node),
    "express.raw",
  ],
  ["a plain Fastify route", () => fastifyApp((app) => app.post("/hooks", receiver.node)), "lacre/fastify"],
  [
    "a drained stream",
    () => (request, response) => text(request).then(() => receiver.node(request, response)),
    "read the request first",
  ],
  [
    "a stream set to text",
    () => (request, response) => receiver.node(request.setEncoding("latin1"), response),
    "read the request first",
  ],
])("%s gives body_not_raw, with its cure", async (_, app, cure) => {
  const response = await post(await serve(app()), signed());
  expect([response.status, await response.json()]).toEqual([500, { error: { code: "body_not_raw" } }]);
  expect(errors).toEqual([expect.stringContaining(cure)]);
});

test("a sender that is still uploading an oversized body gets its 413", async () => {
  const url = await serve(receiver.node);
  for (let round = 0; round < 5; round++) expect((await post(url, [Buffer.alloc(12e6)])).status).toBe(413);
});

test("the Fastify plugin does not start without its receiver", async () => {
  await expect(fastify().register(webhooks).ready()).rejects.toMatchObject({ code: "option_invalid" });
});

test("the Fastify plugin leaves the app's other routes their parser", async () => {
  const url = await serve(
    fastifyApp((app) =>
      app.register(webhooks, { receiver, prefix: "/hooks" }).post("/hooks2", (request) => request.body.a),
    ),
  );
  expect([
    await (await post(`${url}2`, signed({ id: "x", a: "b" }))).text(),
    (await post(url, signed())).status,
  ]).toEqual(["b", 200]);
});

test("a request that a timeout has already answered is still handled, quietly", async () => {
  let receiving;
  const url = await serve((request, response) => {
    response.writeHead(503).flushHeaders();
    receiving = receiver.node(request, response).finally(() => response.end());
  });
  await post(url, signed());
  await receiving;
  expect(bodies).toHaveLength(1);
});

test("a load balancer that sends lists of header values is answered with them", async () => {
  const event = {
    httpMethod: "POST",
    requestContext: { elb: {} },
    multiValueHeaders: { "webhook-challenge": ["abc"] },
  };
  expect((await receiver.lambda(event)).multiValueHeaders).toEqual({
    "lacre-outcome": ["challenge"],
    "webhook-challenge-response": [new Webhook(secret).challengeResponse("abc")],
  });
});

test("Fetch joins chunks, and refuses what is no Request", async () => {
  const [body, headers] = signed();
  await receiver.fetch(
    new Request("http://localhost", { method: "POST", headers, body: bytewise(body), duplex: "half" }),
  );
  expect((await receiver.fetch({ method: "POST", headers, body: {} })).status).toBe(500);
  expect([bodies, errors, receiver.fetch.length]).toEqual([[body], [expect.stringContaining("c.req.raw")], 1]);
});

describe.each([
  [
    "1.0",
    (headers) => ({
      httpMethod: "POST",
      headers: {},
      multiValueHeaders: Object.fromEntries(
        Object.entries(headers).map(([name, value]) => [name.toUpperCase(), [value]]),
      ),
    }),
  ],
  ["2.0", (headers) => ({ version: "2.0", requestContext: { http: { method: "POST" } }, headers })],
])("Lambda format %s", (_, head) => {
  test.each([true, false])("passes the bytes on (base64: %s)", async (isBase64Encoded) => {
    const [body, headers] = signed();
    const call = (content) =>
      receiver.lambda({
        ...head(headers),
        isBase64Encoded,
        body: Buffer.from(content).toString(isBase64Encoded ? "base64" : "utf8"),
      });
    expect(await call(body)).toMatchObject({ statusCode: 200, body: '{"received":true}' });
    expect([(await call(`${body} `)).statusCode, (await call("x".repeat(4097))).statusCode, bodies]).toEqual([
      401,
      413,
      [body],
    ]);
  });

  test("names the cure for a parsed body or a mapping template", async () => {
    const [body, headers] = signed();
    await receiver.lambda({ ...head(headers), body: JSON.parse(body) });
    await receiver.lambda(JSON.parse(body));
    expect(errors).toEqual([expect.stringContaining("middy"), expect.stringContaining("proxy integration")]);
  });
});

describe("code written for svix's Webhook gets the event from verify", () => {
  const webhook = new Webhook(secret);
  const pick = (read) =>
    Object.fromEntries(["id", "timestamp", "signature"].map((part) => [`webhook-${part}`, read(`webhook-${part}`)]));

  test("in Express, with express.raw", async () => {
    const app = express().post("/hooks", express.raw({ type: "application/json" }), (request, response) => {
      response.json(
        webhook.verify(
          request.body,
          pick((name) => request.headers[name]),
        ).type,
      );
    });
    expect(await (await post(await serve(app), signed())).json()).toBe("invoice.paid");
  });

  test("in a route handler, with text()", async () => {
    const route = async (request) =>
      webhook.verify(
        await request.text(),
        pick((name) => request.headers.get(name)),
      );
    const [body, headers] = signed();
    expect(await route(new Request("http://localhost", { method: "POST", body, headers }))).toEqual(JSON.parse(body));
    await expect(route(new Request("http://localhost", { method: "POST", body }))).rejects.toMatchObject({
      code: "header_missing",
    });
  });
});

test("outside development, a pattern that is given again later is still refused", async () => {
  await receiver.handle(...signed());
  expect(() => receiver.on("*", () => {})).toThrow("given twice");
});
