import { MemoryStore, Receiver } from "lacre";
import { expect, onTestFinished, test } from "vitest";
import { secret } from "../js/support/fixtures.js";
import { startWorker } from "../js/support/workerd.js";
import { createKey, listen, serve } from "./support/lacre.js";
import { eventually, python, run } from "./support/programs.js";

const MISSED = [...Array(230).keys()];

/** Each gives two runs' results, and the events that its handler took. It fails once, on the 7th. */
const clients = {
  async JavaScript({ url, apiKey, endpoint, since }) {
    const [taken, failing] = [[], new Set([7])];
    const receiver = new Receiver({ secret, store: new MemoryStore(), onError() {} }).on("*", (event) => {
      if (failing.delete(event.data.object.n)) throw new Error("no stock");
      taken.push(event);
    });
    await expect(receiver.catchUp({ url, apiKey, endpoint, since: new Date(0) })).rejects.toThrow(
      "older than the store remembers",
    );
    await expect(receiver.catchUp({ url, apiKey: "wrong", endpoint, since })).rejects.toMatchObject({
      code: "api_failed",
    });
    for (const wrong of [{ endpoint: url }, { url: url.replace("//", "//u:p@") }]) {
      await expect(receiver.catchUp({ url, apiKey, endpoint, since, ...wrong })).rejects.toThrow("option_invalid");
    }
    return [
      await receiver.catchUp({ url, apiKey, endpoint, since }),
      await receiver.catchUp({ url: `${url}/v1/`, apiKey, endpoint, since }),
      taken,
    ];
  },
  async Python({ url, apiKey, endpoint, since }) {
    const script = `
import asyncio, dataclasses, datetime, json, lacre, pytest
taken, failing, store = [], {7}, lacre.MemoryStore()
def handler(event):
    if event["data"]["object"]["n"] in failing:
        raise ValueError(failing.pop())
    taken.append(event)
receivers = [kind("${secret}", store=store, on_error=lambda *_: None) for kind in (lacre.Receiver, lacre.AsyncReceiver)]
[receiver.on("*")(handler) for receiver in receivers]
query = dict(url="${url}", api_key="${apiKey}", endpoint="${endpoint}", since=datetime.datetime.fromisoformat("${since.toISOString()}"))
for wrong, cause in [({"since": query["since"] - datetime.timedelta(36)}, "older than the store"), ({"api_key": "wrong"}, "api_failed"),
                     ({"endpoint": query["url"]}, "not its URL"), ({"url": query["url"].replace("//", "//u:p@")}, "no login")]:
    with pytest.raises(lacre.WebhookError, match=cause):
        receivers[0].catch_up(**query | wrong)
results = [receivers[0].catch_up(**query), asyncio.run(receivers[1].catch_up(**query))]
print(json.dumps([*map(dataclasses.asdict, results), taken]).replace("failed_ids", "failedIds"))`;
    return JSON.parse(await run(python, ["-c", script]));
  },
};

test.each(Object.keys(clients))(
  "in %s, a receiver that was down past its last retry gets each missed event once",
  async (language) => {
    const server = await serve({ flags: ["--retry", "none"] });
    const down = await listen((request, body) => [request.url === "/ours" && body.includes("arrived") ? 200 : 500]);
    const [ours] = [await server.addEndpoint(`${down}/ours`), await server.addEndpoint(`${down}/another`)];
    await server.publish({ n: "too old" });
    const [since, ids] = [new Date(Date.now() + 1), []];
    await eventually(() => expect(Date.now()).toBeGreaterThan(since.getTime()));
    await server.publish({ n: "arrived" });
    for (const n of MISSED.slice(0, 200)) ids.push((await server.publish({ n })).id);
    await eventually(async () =>
      expect(await (await server.call("/metrics")).text()).toContain("lacre_open_deliveries 0"),
    );
    await server.api(`/v1/webhook-endpoints/${ours.id}`, { status: "paused" });
    for (const n of MISSED.slice(200)) await server.publish({ n });

    let requests = 0;
    const url = await listen(async ({ url, headers }) => {
      if (++requests === 3) return [429, "", { "retry-after": "1" }];
      if (requests === 5) return [500];
      const response = await server.call(url, undefined, { authorization: headers.authorization });
      return [response.status, await response.text()];
    });
    const [first, second, taken] = await clients[language]({
      url,
      apiKey: await createKey(server.database, "--organization", "org_1"),
      endpoint: ours.id,
      since,
    });
    const common = { scanned: 231, queued: 0, unhandled: 0, remaining: 0 };
    expect(first).toEqual({ ...common, handled: 229, duplicate: 0, failed: 1, failedIds: [ids[7]] });
    expect(second).toEqual({ ...common, handled: 1, duplicate: 229, failed: 0, failedIds: [] });
    expect(taken.map((event) => event.data.object.n)).toEqual([...MISSED.filter((n) => n !== 7), 7]);
    expect(taken.some((event) => "pending_webhooks" in event || "webhook_deliveries" in event)).toBe(false);
  },
);

/** Each gives, for every set of options, the result or the error's message. */
const attempts = {
  async JavaScript(cases) {
    const attempt = ({ since, ...options }) =>
      new Receiver({ secret, store: new MemoryStore() })
        .on("*", () => {})
        .catchUp({ ...options, since: new Date(since) })
        .catch((error) => error.message);
    return Promise.all(cases.map(attempt));
  },
  async Python(cases) {
    const script = `
import dataclasses, datetime, json, lacre, sys
def attempt(apiKey, since, **options):
    receiver = lacre.Receiver("${secret}", store=lacre.MemoryStore())
    receiver.on("*")(lambda event: None)
    try:
        since = datetime.datetime.fromtimestamp(since / 1000, datetime.UTC)
        return dataclasses.asdict(receiver.catch_up(api_key=apiKey, since=since, **options))
    except lacre.WebhookError as error:
        return str(error)
print(json.dumps([attempt(**case) for case in json.load(sys.stdin)]))`;
    return JSON.parse(await run(python, ["-W", "error", "-c", script], { input: JSON.stringify(cases) }));
  },
};

test.each(Object.keys(attempts))("in %s, finding nothing means that nothing was missed", async (language) => {
  const server = await serve({ flags: ["--retry", "none"] });
  const { id: endpoint } = await server.addEndpoint(await listen(() => [500]));
  await server.api(`/v1/webhook-endpoints/${endpoint}`, { status: "paused" });
  for (let count = 0; count < 3; count++) await server.publish();
  const { id: unused } = await server.addEndpoint(await listen(() => [200]));
  const { data } = await server.api("/v1/events");
  const listing = (events) =>
    listen(({ url }) => (url.includes("gte") ? [200, JSON.stringify({ data: events })] : [200, '{"data":[]}']));
  const redirected = [];
  const elsewhere = await listen(({ url }) => void redirected.push(url));

  const daysAgo = (days) => Date.now() - days * 86_400_000;
  const apiKey = await createKey(server.database, "--organization", "org_1");
  const found = (counts) => expect.objectContaining(counts);
  const cases = [
    [{ apiKey: `"${apiKey}"\n`, endpoint: ` ${endpoint}\n` }, found({ scanned: 3, handled: 3 })],
    [{ limit: 2 }, found({ handled: 2, remaining: 1 })],
    [{ endpoint: unused }, found({ scanned: 3, handled: 0 })],
    [{ since: Date.now() + 1 }, found({ scanned: 0 })],
    [{ since: daysAgo(33) }, found({ handled: 3 })],
    [{ apiKey: server.key, organization: "org_1" }, found({ handled: 3 })],
    [{ apiKey: server.key, organization: "org_2" }, /no such endpoint/],
    [{ endpoint: endpoint.slice(0, -1) }, /^option_invalid.*no such endpoint/],
    [{ apiKey: await createKey(server.database, "--organization", "org_1", "--live") }, /live or test/],
    [{ organization: "org_2" }, /^api_failed.* 403 to request req_\w+\. Only an operator/],
    [{ url: await listing(data.map(({ webhook_deliveries, ...event }) => event)) }, /no webhook_deliveries/],
    [{ url: await listing(data), since: daysAgo(33) }, /older than the API lists/],
    [{ url: await listen(() => [302, "", { location: elsewhere }]) }, /answered 302/],
    [{ url: await listen(({ socket }) => void socket.destroy()) }, /could not be reached/],
  ];
  const options = cases.map(([given]) => ({ url: server.url, apiKey, endpoint, since: daysAgo(1), ...given }));
  expect(await attempts[language](options)).toEqual(
    cases.map(([, expected]) => (expected instanceof RegExp ? expect.stringMatching(expected) : expected)),
  );
  expect(redirected).toEqual([]);
});

// Local workerd has no limit on queries, so the binding is given the free plan's.
const RATIONED_WORKER = `
  import { D1Store, Receiver } from "lacre";

  function rationed(database) {
    let left = 50;
    const spend = (query, cost = 1) => ((left -= cost) >= 0 ? query() : Promise.reject(new Error("Too many API requests")));
    const wrap = (statement) => ({
      statement,
      bind: (...values) => wrap(statement.bind(...values)),
      first: () => spend(() => statement.first()),
      all: () => spend(() => statement.all()),
    });
    const batch = (list) => spend(() => database.batch(list.map(({ statement }) => statement)), list.length);
    return { prepare: (sql) => wrap(database.prepare(sql)), batch };
  }

  export default {
    async fetch(request, env) {
      const [{ retention, broken, ...options }, database, errors] = [await request.json(), rationed(env.DB), []];
      const store = new D1Store(database, { retention });
      const receiver = new Receiver({ secret: "${secret}", store, namespace: "shop", onError: (_, { code }) => errors.push(code) });
      receiver.on("invoice.paid", async ({ data: { object } }) => {
        for (let reads = 0; reads < 3; reads++) await database.prepare("SELECT 1").first();
        if (object.n < broken) throw new Error("no stock");
        await database.prepare("INSERT INTO takings VALUES (?)").bind(object.n).first();
      });
      return Response.json({ ...(await receiver.catchUp({ ...options, since: new Date(options.since) })), errors });
    },
  };`;

test.each([{}, { retention: 86_400 }, { broken: 8 }])(
  "within D1's 50 queries, runs get through a backlog and rerun nothing: %o",
  async (variant) => {
    const [server, since] = [await serve(), Date.now()];
    const { id: endpoint } = await server.addEndpoint(await listen(() => [200]));
    await server.api(`/v1/webhook-endpoints/${endpoint}`, { status: "paused" });
    for (let n = 0; n < 60; n++) await server.publish({}, "customer.created");
    const numbers = MISSED.slice(0, variant.broken ? 20 : 70);
    for (const n of numbers) await server.publish({ n });

    const worker = await startWorker(RATIONED_WORKER, { d1Databases: ["DB"] });
    onTestFinished(() => worker.dispose());
    const database = await worker.getD1Database("DB");
    await database.exec("CREATE TABLE takings (n INTEGER)");
    const body = JSON.stringify({ url: server.url, apiKey: server.key, endpoint, since, ...variant });
    const due = numbers.slice(variant.broken);
    for (let runs = 0, handled = 0; handled < due.length && runs < 200; runs++) {
      const result = await (await fetch(await worker.ready, { method: "POST", body })).json();
      handled += result.handled;
      expect(result.errors).not.toContain("store_unavailable");
      if (!variant.broken) expect([result.handled > 0, result.remaining]).toEqual([true, due.length - handled]);
    }
    expect((await database.prepare("SELECT n FROM takings ORDER BY n").raw()).flat()).toEqual(due);
  },
);
