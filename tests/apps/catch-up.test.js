import { MemoryStore, Receiver } from "lacre";
import { expect, test } from "vitest";
import { secret } from "../js/support/fixtures.js";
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
      const response = await server.call(url, undefined, { authorization: headers.authorization });
      return [response.status, await response.text()];
    });
    const [first, second, taken] = await clients[language]({
      url,
      apiKey: await createKey(server.database, "--organization", "org_1"),
      endpoint: ours.id,
      since,
    });
    expect(first).toEqual({ handled: 229, duplicate: 0, unhandled: 0, failed: 1, failedIds: [ids[7]] });
    expect(second).toEqual({ handled: 1, duplicate: 229, unhandled: 0, failed: 0, failedIds: [] });
    expect(taken.map((event) => event.data.object.n)).toEqual([...MISSED.filter((n) => n !== 7), 7]);
    expect(taken.some((event) => "pending_webhooks" in event || "webhook_deliveries" in event)).toBe(false);
  },
);
