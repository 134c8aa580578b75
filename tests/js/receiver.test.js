import { inspect } from "node:util";
import { MemoryStore, Receiver, RedisStore, Webhook } from "lacre";
import { sampleEvent, signedRequest } from "lacre/testing";
import { afterEach, expect, test, vi } from "vitest";
import { forged, secret, signed } from "./support/fixtures.js";

function setUp(options = {}, handler = () => {}) {
  const [onError, run] = [vi.fn(), vi.fn(handler)];
  const receiver = new Receiver({ secret, store: new MemoryStore(), onError, ...options }).on("invoice.*", run);
  const send = async (request) => (await receiver.handle(...request)).outcome;
  return { receiver, run, onError, send, reported: () => onError.mock.calls.map(([, { code }]) => code) };
}

const failing = (method) => Object.assign(new MemoryStore(), { [method]: () => Promise.reject(new Error("down")) });

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

test("an event runs once, until it is forgotten", async () => {
  const { receiver, run, send } = setUp();
  const event = sampleEvent("invoice.paid", { data: { object: { amount_paid: 1 } } });
  const response = await receiver.fetch(signedRequest(secret, event));
  expect([response.status, response.headers.get("content-type"), await response.text()]).toEqual([
    200,
    "application/json",
    '{"received":true}',
  ]);
  const [[received, delivery]] = run.mock.calls;
  expect([received, delivery.id, JSON.parse(Buffer.from(delivery.body)), delivery.context.request.method]).toEqual([
    event,
    event.id,
    event,
    "POST",
  ]);
  expect(inspect(delivery)).not.toContain("invoice");
  expect(received.data.object).toMatchObject({ amount_paid: 1, status: "paid" });

  const [body, headers] = signed(event);
  expect(await send([body, { ...headers, "webhook-id": ` ${event.id}\t` }])).toBe("duplicate");
  await receiver.forget(event.id);
  expect(await send([body, headers])).toBe("handled");
});

test("retry runs after handler throws", async () => {
  const [{ run, send, onError }, request, failure] = [setUp(), signed(), new Error("no stock")];
  run.mockRejectedValueOnce(failure);
  expect([await send(request), await send(request), await send(request)]).toEqual([
    "handler_failed",
    "handled",
    "duplicate",
  ]);
  expect(onError.mock.calls).toEqual([[failure, { code: "handler_failed", id: request[1]["webhook-id"] }]]);
});

test("the closest handler runs, and an event with none is not recorded", async () => {
  const { receiver, send } = setUp();
  const [request, exact] = [signed(sampleEvent("payment.intent.succeeded")), vi.fn()];
  expect(await send(request)).toBe("unhandled");
  receiver.on("*", () => expect.unreachable()).on("payment_intent.succeeded", exact);
  expect([await send(request), exact.mock.calls.length]).toEqual(["handled", 1]);
});

test("refusals have their statuses, and only the owner's faults are reported", async () => {
  const { receiver, run, reported } = setUp({ expect: { livemode: true, organization: "org_1" }, maxBodyBytes: 5000 });
  const live = (organization) => signed(sampleEvent("invoice.paid", { livemode: true, organization }));
  const requests = [
    forged(live("org_1")),
    ["x".repeat(5001), {}],
    signed(),
    live("org_2"),
    signed({ id: "evt_1" }),
    [{}, {}],
  ];
  const replies = await Promise.all(requests.map((request) => receiver.handle(...request)));
  expect(replies.map(({ status }) => status)).toEqual([401, 413, 400, 400, 400, 500]);
  expect(replies[0].body).toBe('{"error":{"code":"signature_mismatch"}}');
  expect(reported()).toEqual(["event_unexpected", "event_unexpected", "envelope_invalid", "body_not_raw"]);
  expect((await receiver.fetch(new Request("http://localhost"))).headers.get("allow")).toBe("POST");
  expect(run).not.toHaveBeenCalled();
  expect((await receiver.handle(...live("org_1"))).outcome).toBe("handled");
});

test("a challenge is answered, and runs nothing", async () => {
  const response = await setUp().receiver.fetch(
    new Request("http://localhost", { method: "POST", headers: { "webhook-challenge": "abc" } }),
  );
  expect([response.status, response.headers.get("webhook-challenge-response")]).toEqual([
    204,
    new Webhook(secret).challengeResponse("abc"),
  ]);
});

test("other senders' JSON is routed by its type, or to *", async () => {
  const [{ receiver, run, send }, rest] = [setUp({ envelope: false }), vi.fn()];
  receiver.on("*", rest);
  for (const body of ['{"type":"invoice.sent"}', "[1]", ""])
    await send([body, new Webhook(secret).headers(`msg_${body.length}`, body)]);
  expect([run, rest].map(({ mock }) => mock.calls.map(([event]) => event))).toEqual([
    [{ type: "invoice.sent" }],
    [[1], undefined],
  ]);
  expect((await receiver.dispatch([1], { id: "msg_3" })).outcome).toBe("duplicate");
});

test("a hung handler keeps its event for 15 minutes, and no longer", async () => {
  vi.useFakeTimers();
  const [{ receiver, run, send }, event] = [setUp(), sampleEvent("invoice.paid")];
  run.mockReturnValueOnce(new Promise(() => {}));
  send(signed(event));
  await vi.advanceTimersByTimeAsync(15 * 60_000);
  expect(await receiver.handle(...signed(event))).toMatchObject({ status: 409, headers: { "retry-after": "60" } });
  await vi.advanceTimersByTimeAsync(61_000);
  expect(await send(signed(event))).toBe("handled");
});

test("a store that fails is 503 before the handler and 200 after it", async () => {
  const [before, after] = [setUp({ store: failing("claim") }), setUp({ store: failing("complete") })];
  expect([await before.send(signed()), before.run.mock.calls.length]).toEqual(["store_unavailable", 0]);
  expect([await after.send(signed()), after.reported()]).toEqual(["handled", ["store_unavailable"]]);
  expect(await setUp({ store: Object.assign(new MemoryStore(), { claim: () => true }) }).send(signed())).toBe(
    "store_unavailable",
  );
});

test("a claim that lands after its time is up is given back", async () => {
  vi.useFakeTimers();
  const store = new MemoryStore();
  const [{ send }, request] = [setUp({ store }), signed()];
  vi.spyOn(store, "claim").mockImplementationOnce(async (...args) => {
    await new Promise((resolve) => setTimeout(resolve, 6000));
    return store.claim(...args);
  });
  const first = send(request);
  await vi.advanceTimersByTimeAsync(7000);
  expect([await first, await send(request)]).toEqual(["store_unavailable", "handled"]);
});

test("an options function may refuse, fail or be wrong", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  const store = new MemoryStore();
  const tenants = {
    good: () => ({ secret, store }),
    unknown: () => null,
    down: () => Promise.reject(new Error("down")),
    unset: () => ({ secret: undefined, store }),
  };
  const receiver = new Receiver(async ({ request }) => tenants[request]()).on("*", () => {});
  const replies = await Promise.all(Object.keys(tenants).map((request) => receiver.handle(...signed(), { request })));
  expect(replies.map(({ status }) => status)).toEqual([200, 401, 503, 500]);
  expect(log).toHaveBeenCalledTimes(2);
});

test("an onError that throws changes no reply", async () => {
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  const { send } = setUp({ onError: () => Promise.reject(new Error("pager down")) }, () =>
    Promise.reject(new Error("x")),
  );
  expect([await send(signed()), log.mock.calls.length]).toEqual(["handler_failed", 1]);
});

test("dispatch throws unless the event may be acknowledged", async () => {
  const [{ receiver, run }, event, failure] = [setUp(), sampleEvent("invoice.paid"), new Error("no stock")];
  run.mockRejectedValueOnce(failure);
  await expect(receiver.dispatch(event)).rejects.toBe(failure);
  run.mockImplementationOnce(() => expect(receiver.dispatch(event)).rejects.toMatchObject({ code: "in_progress" }));
  expect((await receiver.dispatch(JSON.stringify(event))).outcome).toBe("handled");
  expect((await receiver.handle(...signed(event))).outcome).toBe("duplicate");
  await expect(receiver.dispatch({ id: "evt_1" })).rejects.toMatchObject({ code: "envelope_invalid" });
});

test("a set-up that would lose events is refused at once", () => {
  const calls = [
    () => new Receiver({ secret }),
    () => new Receiver(secret),
    () => new Receiver({ secret, store: new RedisStore({ eval() {} }) }),
    ...[{ lease: 0 }, { expects: {} }, { expect: { liveMode: true } }, { expect: { organization: undefined } }].map(
      (options) => () => setUp(options),
    ),
    ...["invoice.*", "invoice*", ["a"]].map((pattern) => () => setUp().receiver.on(pattern, () => {})),
    () => setUp().receiver.on("a"),
    () => setUp().receiver.on("a", function* () {}),
    () => new MemoryStore({ retention: -1 }),
  ];
  for (const call of calls) expect(call).toThrow(expect.objectContaining({ code: "option_invalid" }));
});

test.each([
  ["an error response", () => new Response("busy", { status: 503 }), "handler_failed"],
  ["one later", async () => Response.json({}, { status: 400 }), "handler_failed"],
  ["a generator later", async () => (function* () {})(), "handler_failed"],
  ["a good response", () => new Response("ok"), "handled"],
  [
    "another server's refusal",
    () => Object.defineProperty(new Response("", { status: 404 }), "url", { value: "http://a.test" }),
    "handled",
  ],
  ["a row with a status", () => ({ status: 500 }), "handled"],
  ["null", () => null, "handled"],
])("a handler that returns %s", async (_, handler, outcome) => {
  const receiver = new Receiver({ secret, store: new MemoryStore(), onError() {} }).on("*", handler);
  expect((await receiver.handle(...signed())).outcome).toBe(outcome);
});
