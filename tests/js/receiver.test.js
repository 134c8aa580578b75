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

test("the closest handler runs, and an event with none is logged once and not recorded", async () => {
  const { receiver, send } = setUp();
  const [request, exact] = [signed(sampleEvent("payment.intent.succeeded")), vi.fn()];
  const log = vi.spyOn(console, "warn").mockImplementation(() => {});
  expect([await send(request), await send(request)]).toEqual(["unhandled", "unhandled"]);
  await send(signed(sampleEvent("refund.failed")));
  expect(log.mock.calls.map(([, text]) => text.match(/".*"/)[0])).toEqual([
    '"payment.intent.succeeded"',
    '"refund.failed"',
  ]);
  receiver.on("*", () => expect.unreachable()).on("payment_intent.succeeded", exact);
  expect([await send(request), exact.mock.calls.length]).toEqual(["handled", 1]);
});

test("refusals have their statuses, and are reported with the id if the signature passed", async () => {
  const { receiver, run, reported, onError } = setUp({
    expect: { livemode: true, organization: "org_1" },
    maxBodyBytes: 5000,
  });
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
  expect(replies.map(({ headers }) => headers["lacre-outcome"])).toEqual(replies.map(({ outcome }) => outcome));
  expect(reported()).toEqual([
    "signature_mismatch",
    "event_unexpected",
    "event_unexpected",
    "envelope_invalid",
    "body_not_raw",
  ]);
  const ids = requests.slice(2, 5).map(([, headers]) => headers["webhook-id"]);
  expect(onError.mock.calls.map(([, { id }]) => id)).toEqual([undefined, ...ids, undefined]);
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
  const [{ receiver, run, send, reported }, event] = [setUp(), sampleEvent("invoice.paid")];
  run.mockReturnValueOnce(new Promise(() => {}));
  send(signed(event));
  await vi.advanceTimersByTimeAsync(15 * 60_000);
  expect(await receiver.handle(...signed(event))).toMatchObject({ status: 409, headers: { "retry-after": "60" } });
  await vi.advanceTimersByTimeAsync(61_000);
  expect([await send(signed(event)), reported()]).toEqual(["handled", ["lease_lost"]]);
});

test("a store that fails is 503 before the handler and 200 after it", async () => {
  const [before, after] = [setUp({ store: failing("claim") }), setUp({ store: failing("complete") })];
  expect([await before.send(signed()), before.run.mock.calls.length]).toEqual(["store_unavailable", 0]);
  expect([await after.send(signed()), after.reported()]).toEqual(["handled", ["store_unavailable"]]);
  expect(await setUp({ store: Object.assign(new MemoryStore(), { claim: () => true }) }).send(signed())).toBe(
    "store_unavailable",
  );
});

test("a reset secret is reported at once, and then once a minute with a count", async () => {
  vi.useFakeTimers();
  const { send, onError } = setUp();
  await send(["{}", { "webhook-id": "evt_1" }]);
  for (const seconds of [0, 1, 58, 1, 1]) {
    vi.advanceTimersByTime(seconds * 1000);
    await send(forged(signed()));
  }
  expect(onError.mock.calls.map(([, detail]) => detail)).toEqual(
    [1, 3].map((count) => ({ code: "signature_mismatch", count })),
  );
  expect(onError.mock.calls[1][0].message).toMatch(/^signature_mismatch: .*since the last report: 3/);
});

test("a near miss of one of Chargefy's types is refused, and names it", async () => {
  const nothing = () => {};
  expect(() => setUp().receiver.on("subscription.cancelled", nothing)).toThrow(/Did you mean subscription\.canceled\?/);
  setUp().receiver.on("subscription.cancelled", nothing, { unlisted: true }).on("dispute.created", nothing);
  setUp({ envelope: false }).receiver.on("subscription.cancelled", nothing);

  const onError = vi.fn();
  const later = new Receiver(() => ({ secret, store: new MemoryStore(), onError })).on("invoice.payed", nothing);
  expect((await later.handle(...signed())).outcome).toBe("option_invalid");
  expect(onError.mock.calls[0][0].message).toContain("invoice.paid?");
});

test("an event with no type is refused, until typeField says where it is", async () => {
  const request = signed({ id: "msg_1", event_type: "invoice.sent" });
  const [without, told] = [setUp({ envelope: false }), setUp({ envelope: false, typeField: "event_type" })];
  expect([await without.send(request), without.reported()]).toEqual(["envelope_invalid", ["envelope_invalid"]]);
  expect([await told.send(request), told.run.mock.calls.length]).toEqual(["handled", 1]);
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
  expect(log).toHaveBeenCalledTimes(3);
});

test("an options function may make a MemoryStore for each tenant, but not for each request", async () => {
  const [stores, onError] = [new Map(), vi.fn()];
  const kept = (tenant) => stores.get(tenant) ?? stores.set(tenant, new MemoryStore()).get(tenant);
  const outcomes = [];
  for (const storeOf of [kept, () => new MemoryStore()]) {
    const receiver = new Receiver(({ request }) => ({
      secret,
      namespace: request,
      store: storeOf(request),
      onError,
    })).on("*", () => {});
    for (const request of ["a", "b", "b"]) outcomes.push((await receiver.handle(...signed(), { request })).status);
  }
  expect([outcomes, `${onError.mock.calls[0][0]}`]).toEqual([
    [200, 200, 200, 200, 200, 500],
    expect.stringContaining("Make it once"),
  ]);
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
    () => setUp({ typeField: "kind" }),
    ...[{ transaction: true }, { transactional: true }].map(
      (options) => () => setUp().receiver.on("a", () => {}, options),
    ),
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
