import { expect, test } from "vitest";
import { secret } from "../js/support/fixtures.js";
import { binary, createKey, lacre, listen, serve } from "./support/lacre.js";
import { eventually, finish, python, start } from "./support/programs.js";

/** An app, and the flags that forward a sender's events to it. */
async function appFor(from, key) {
  const received = [];
  const to = await listen((_, body) => void received.push(JSON.parse(body)));
  return [received, ["forward", "--from", from, "--to", to, "--api-key", key]];
}

test("with an event for each endpoint, a payment is forwarded once", async () => {
  const server = await serve({ flags: ["--event-ids", "per-endpoint"] });
  const sink = await listen(() => [200]);
  const [ours] = [await server.addEndpoint(`${sink}/ours`), await server.addEndpoint(`${sink}/another`)];
  for (const type of ["invoice.paid", "customer.created", "charge.succeeded"]) await server.publish({}, type);
  await eventually(async () =>
    expect((await server.api("/v1/events")).data.flatMap((event) => event.webhook_deliveries)).toHaveLength(6),
  );
  const forward = async (...more) => {
    const [received, flags] = await appFor(server.url, server.key);
    const { status, stderr } = await lacre([...flags, "--since", "1h", "--once", ...more]);
    return { status, stderr, types: received.map((event) => event.type), ids: received.map((event) => event.id) };
  };

  const sentToUs = (await server.api(`/v1/webhook-attempts?webhook_endpoint=${ours.id}`)).data.map(
    ({ event }) => event,
  );
  expect((await forward("--endpoint", ` ${ours.id}\n`)).ids.sort()).toEqual(sentToUs.sort());
  expect(await forward("--events", '"invoice.*", charge.succeeded')).toMatchObject({
    status: 0,
    types: ["invoice.paid", "charge.succeeded"],
    stderr: expect.stringContaining("--endpoint picks"),
  });
  expect(await forward("--endpoint", "we_mistyped")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no such endpoint"),
  });
  expect((await forward("--events", "invoices.*")).stderr).toContain("Did you mean invoice.*?");
  expect(await forward("--events", "invoice*")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--events"),
  });
});

test("live events are forwarded only after a yes, or with --live", async () => {
  const server = await serve();
  const key = await createKey(server.database, "--operator", "--live");
  await server.call("/v1/events", { type: "invoice.paid", data: { object: {} } }, { authorization: `Bearer ${key}` });
  const [received, flags] = await appFor(server.url, key);
  flags.push("--since", "1h", "--once");
  const onTerminal = (input) =>
    finish(python, ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", binary, ...flags, "--secret", secret], { input });

  expect(await lacre(flags, { input: "y\n" })).toMatchObject({ status: 2, stderr: expect.stringContaining("--live") });
  expect([(await onTerminal("\n")).stdout, received]).toEqual([expect.stringContaining("[y/N]"), []]);
  await onTerminal("Y\n");
  await lacre([...flags, "--live"]);
  expect(received.map((event) => event.livemode)).toEqual([true, true]);
});

test("a burst is not read for good once nothing new comes", async () => {
  const [server, reads] = [await serve(), []];
  const api = await listen(async ({ url }) => {
    const page = await server.api(url);
    reads.push(page.data.length);
    return [200, JSON.stringify(page)];
  });
  for (let n = 0; n < 150; n++) await server.publish({ n });
  const [received, flags] = await appFor(api, "key");
  start(binary, [...flags, "--since", "1h", "--interval", "50ms", "--overlap", "1s", "--secret", secret]);
  await eventually(() => expect([received.length, reads.at(-1)]).toEqual([150, 0]));
  await server.publish({ n: "later" });
  await eventually(() => expect(received).toHaveLength(151));
});
