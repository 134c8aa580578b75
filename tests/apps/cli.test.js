import { createHmac } from "node:crypto";
import { gzipSync } from "node:zlib";
import { generateSecret, MemoryStore, Receiver, Webhook } from "lacre";
import { expect, test } from "vitest";
import { forged, freePort, post, secret, signed } from "../js/support/fixtures.js";
import { binary, createKey, lacre, listen, newDatabase, serve } from "./support/lacre.js";
import { eventually, scratch, start, startServer } from "./support/programs.js";

const webhook = new Webhook(secret);
const COMPACT = '{"id":"evt_1","nome":"ação"}';
const LINES = '{\n  "id": "evt_1"\n}';

function capture({ signedBody = COMPACT, body = signedBody, signer = webhook, extra = {} } = {}) {
  const headers = Object.entries({ Host: "shop.test", ...signer.headers("evt_1", signedBody), ...extra });
  return Buffer.concat([
    Buffer.from(`POST /hooks HTTP/1.1\r\n${headers.map((pair) => `${pair.join(": ")}\r\n`).join("")}\r\n`),
    Buffer.from(body),
  ]);
}

async function verify(input, ...flags) {
  const { status, stdout } = await lacre(["verify", "-", "--json", ...flags], { input });
  const report = JSON.parse(stdout);
  expect(status === 0).toBe(report.ok);
  return report.cause ?? report.error?.message ?? "ok";
}

test("verify reads a request however it was saved", async () => {
  const text = capture({ signedBody: LINES, extra: { "Content-Length": LINES.length } }).toString();
  const chunked = capture({
    signedBody: LINES,
    body: `2\r\n${LINES.slice(0, 2)}\r\n11\r\n${LINES.slice(2)}\r\n0\r\n\r\n`,
    extra: { "Transfer-Encoding": "chunked" },
  });
  const forms = [
    text,
    text.replaceAll("\r\n", "\n"),
    text.replace(/\r?\n/g, "\r"),
    text.replace(/\r?\n/g, "  \n"),
    text.replace(/\r?\n/g, "\r\n"),
    `\ufeff\n${text}\n`,
    text.replace("HTTP/1.1", "HTTP/2"),
    text.replace(/.*\r\n/, ""),
    text.replace(" HTTP/1.1", ""),
    Buffer.from(`\ufeff${text}`, "utf16le"),
    chunked,
  ];
  for (const form of forms) expect(await verify(form), form).toBe("ok");
  const crlf = LINES.replaceAll("\n", "\r\n");
  expect(await verify(capture({ signedBody: crlf, body: LINES, extra: { "Content-Length": crlf.length } }))).toBe("ok");
  expect(await verify("")).toContain("empty");
  expect(await verify(COMPACT)).toMatch(/cannot be read as a request.*-H/);
  expect(await verify(Buffer.alloc(11 * 2 ** 20))).toContain("10 MiB");
});

test("verify names the cause of each mistake", async () => {
  const raw = (text) => new Webhook(text, { format: "raw" });
  const old = capture({ signer: new Webhook(secret, { clock: () => 1.7e12 }) });
  const cases = [
    ["newline_added", capture({ body: `${COMPACT}\n` })],
    ["newline_lost", capture({ signedBody: `${COMPACT}\n`, body: COMPACT })],
    ["line_endings", capture({ signedBody: LINES, body: LINES.replaceAll("\n", "\r\n") })],
    ["bom_stripped", capture({ signedBody: `\ufeff${COMPACT}`, body: COMPACT })],
    ["bom_added", capture({ body: `\ufeff${COMPACT}` })],
    ["wrong_charset", capture({ body: Buffer.from(COMPACT, "latin1") })],
    ["body_reserialized", capture({ body: JSON.stringify(JSON.parse(COMPACT), null, 4) })],
    ["body_compressed", capture({ body: gzipSync(COMPACT), extra: { "Content-Encoding": "gzip" } })],
    ["body_quoted", capture({ body: JSON.stringify(COMPACT) })],
    ["body_encoded", capture({ body: Buffer.from(COMPACT).toString("base64") })],
    ["body_truncated", capture({ signedBody: "some text", body: "some", extra: { "Content-Length": 9 } })],
    ["secret_used_as_text", capture({ signer: raw(secret) })],
    ["secret_not_decoded", capture(), "--format", "raw"],
    ["secret_padded", capture({ signer: raw("abc") }), "--format", "raw", "--secret", "abc\n"],
    ["secret_decoded_twice", capture(), "--secret", btoa(secret)],
    ["wrong_key_kind", capture(), "--secret", generateSecret().replace("whsec", "whsk")],
    ["unknown", capture(), "--secret", generateSecret()],
    ["bad_headers", capture({ extra: { "webhook-id": "" } })],
    ["clock_skew", old],
    ["ok", old, "--as-of", "signed"],
    ["ok", old, "--as-of", "2023-11-14T22:15:00Z"],
  ];
  for (const [cause, ...how] of cases) expect(await verify(...how)).toBe(cause);
  expect(await verify(capture(), "--secret", "chargefy_whs_abc")).toContain("secret_legacy");
  expect((await lacre(["verify", "-"], { input: old })).stdout).toContain("--as-of signed");
});

test("what sign prints, verify accepts", async () => {
  const cwd = scratch({ "body.json": LINES });
  const env = { LACRE_SECRET: (await lacre(["secret"])).stdout };
  const headers = (await lacre(["sign", "body.json"], { cwd, env })).stdout.trim().split("\n");
  expect(
    (await lacre(["verify", "body.json", ...headers.flatMap((line) => ["-H", line])], { cwd, env })).stdout,
  ).toMatch(/^✓ msg_/);
  const { stdout } = await lacre(["sign", "--json", "--id", "a", "--timestamp", "5"], { input: "x" });
  expect(JSON.parse(stdout)["webhook-signature"]).toBe(webhook.sign("a", new Date(5000), "x"));
});

test("trigger has a sample of every type, and none is live", async () => {
  const events = [];
  const url = await listen((request, body) => void events.push(webhook.verifyEvent(body, request.headers)));
  const types = JSON.parse((await lacre(["trigger", "--list", "--json"])).stdout);
  for (const type of types) await lacre(["trigger", type, "--to", url.replace("http://", "")]);
  expect([types.length, events.map((event) => !event.livemode && event.type)]).toEqual([39, types]);

  await lacre(["trigger", "Payment_Intent.succeeded", "--to", url, "--set", "amount=5", "--set", "metadata.order=42"]);
  expect(events.at(-1).data.object).toMatchObject({ amount: 5, metadata: { order: "42" } });
  expect((await lacre(["trigger", "no.such", "--to", url])).stderr).toContain("--list");
  expect((await lacre(["trigger", "invoice.payed", "--to", url])).stderr).toContain("Did you mean invoice.paid?");
  expect((await lacre(["trigger", "invoice.paid", "--to", `localhost:${await freePort()}`])).status).toBe(1);
});

/** A hand-written receiver, right but for one flaw. */
function receiverThat(flaw, types = []) {
  return listen(({ headers }, bytes) => {
    types.push(JSON.parse(bytes).type);
    if (flaw === "skips verification") return [200];
    const body = flaw === "re-serialises" ? JSON.stringify(JSON.parse(bytes)) : bytes;
    const mac = createHmac("sha256", Buffer.from(secret.slice(6), "base64"))
      .update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.`)
      .update(body);
    const entries = (headers["webhook-signature"] ?? "")
      .split(" ")
      .slice(0, flaw === "reads only one signature" ? 1 : undefined);
    const isFresh =
      flaw === "ignores the timestamp" || Math.abs(Date.now() / 1000 - headers["webhook-timestamp"]) < 300;
    return [isFresh && entries.includes(`v1,${mac.digest("base64")}`) ? 200 : 401];
  });
}

test.each([
  ["has no flaw", []],
  ["skips verification", ["tampered", "stale", "unsigned"]],
  ["re-serialises", ["oddly formatted"]],
  ["ignores the timestamp", ["stale"]],
  ["reads only one signature", ["rotated"]],
])("check grades a receiver that %s", async (flaw, failures) => {
  const types = [];
  const { status, stdout } = await lacre(["check", await receiverThat(flaw, types), "--json"]);
  const failed = JSON.parse(stdout).checks.filter((check) => !check.ok);
  expect([status, failed.map((check) => check.name), new Set(types)]).toEqual([
    failures.length ? 1 : 0,
    failures,
    new Set(["lacre.check.ping"]),
  ]);
  if (failures.length) expect(failed.map((check) => check.reason).join()).toContain(flaw);
});

test.each([[[]], [["--json"]]])("a stranger's text puts no control sequence on the terminal %j", async (flags) => {
  const hostile = "\u001b[2J\u009b31m\u0007\r\u202e\u007f";
  const listener = await startServer(binary, ["listen", "--listen", "PORT", ...flags], {
    env: { LACRE_SECRET: secret },
  });
  const request = signed({ id: "evt_1", type: hostile, amount: 15990, [hostile]: hostile });
  expect([(await post(listener.url, request)).status, (await post(listener.url, forged(request))).status]).toEqual([
    200, 401,
  ]);
  await eventually(() => expect(listener.stdout).toContain("signature_mismatch"));
  const answered = await lacre(["trigger", "invoice.paid", "--to", await listen(() => [500, hostile]), ...flags]);
  const verified = await lacre(["verify", "-", ...flags], {
    input: capture({ signer: { headers: () => webhook.headers("\u009b31m", COMPACT) } }),
  });
  for (const output of [listener.stdout, answered.stdout, verified.stdout]) {
    expect(output).toContain("\\u009b31m");
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});

test("forward misses nothing: many pages, a late commit, a 429, and a receiver that stumbles", async () => {
  const [server, received, waits] = [await serve(), [], []];
  const stumbles = new Set([7]);
  let [hidden, isLimited, limitedAt] = [undefined, false, undefined];
  const api = await listen(async ({ url }) => {
    if (limitedAt) waits.push(Date.now() - limitedAt);
    limitedAt = isLimited && Date.now();
    if (isLimited) return [429, "", { "retry-after": "1" }];
    const page = await server.api(url);
    return [200, JSON.stringify({ ...page, data: page.data.filter((event) => event.data.object.n !== hidden) })];
  });
  const app = await listen((request, body) => {
    const event = webhook.verifyEvent(body, request.headers);
    if (stumbles.delete(event.data.object.n)) return [500];
    received.push(event);
  });
  await server.publish({ n: "before the start" });
  const forwarder = start(binary, ["forward", "--from", api, "--to", app, "--interval", "100ms"], {
    env: { LACRE_SECRET: secret, LACRE_API_KEY: "k" },
  });
  await eventually(() => expect(forwarder.stderr).toContain("Forwarding"));
  [isLimited, hidden] = [true, 3];
  for (let n = 0; n < 250; n++) await server.publish({ n });
  await eventually(() => expect(waits).not.toEqual([]));
  isLimited = false;
  await eventually(() => expect(received).toHaveLength(249));
  hidden = undefined;
  await eventually(() => expect(received).toHaveLength(250));
  expect(received.map((event) => event.data.object.n).sort((left, right) => left - right)).toEqual([
    ...Array(250).keys(),
  ]);
  expect([Math.min(...waits) >= 990, received.some((event) => "pending_webhooks" in event)]).toEqual([true, false]);
});

test("forward passes over an archived event, and says so", async () => {
  const server = await serve({ flags: ["--payload-retention", "1ms"] });
  const { id } = await server.publish();
  await eventually(async () => expect((await server.api(`/v1/events/${id}`)).data).toBe(null));
  const flags = [
    "--from",
    server.url,
    "--to",
    await listen(() => [200]),
    "--api-key",
    server.key,
    "--since",
    "0",
    "--once",
  ];
  expect(await lacre(["forward", ...flags], { env: { LACRE_INTERVAL: "" } })).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("archived"),
  });
});

test("a first start says how to get a key, and keys work while it serves", async () => {
  const database = newDatabase.sqlite();
  const server = await serve({ database, key: "none" });
  await eventually(() => expect(server.stderr).toContain("lacre keys create"));
  const key = await createKey(database, "--organization", "org_1", "--live");
  const status = async () => (await server.call("/v1/events", undefined, { authorization: `Bearer ${key}` })).status;
  const keys = (...args) => lacre(["keys", ...args, "--json"], { env: { LACRE_DATABASE: database } });
  const [listed] = JSON.parse((await keys("list")).stdout);
  expect([await status(), listed.livemode, (await keys("revoke", listed.id)).status, await status()]).toEqual([
    200,
    true,
    0,
    401,
  ]);
});

test("a secret in the wrong place is not printed back", async () => {
  const [other, url] = [generateSecret(), `127.0.0.1:${await freePort()}`];
  const bare = other.replace("whsec_", "");
  const slips = [
    [["trigger", "invoice.paid", "--to", url, "--secret", secret, other]],
    [["trigger", other, "--to", url, "--json"]],
    [["verify", `"${other}",${other}`]],
    [["verify", bare], { LACRE_SECRET: `${bare}\n` }],
    [["keys", "list", `lk_live_${bare}`]],
    [["secret", `postgres://${url}/shop?password=${bare}`]],
    [["check", `ftp://shop:${bare}@${url}`]],
  ];
  for (const [args, env] of slips) {
    const { status, stdout, stderr } = await lacre(args, { env });
    expect([status, stderr.includes("…"), (stdout + stderr).includes(bare.slice(0, 8))], args[0]).toEqual([
      2,
      true,
      false,
    ]);
  }
});

test("forward gives the API's reason for a refusal, and shows no token of the app's", async () => {
  const sender = await serve();
  const [key, app] = [await createKey(sender.database, "--organization", "org_1"), await listen(() => {})];
  const flags = ["--from", sender.url, "--to", `${app.replace("//", "//u:segredo@")}/?t=segredo`, "--api-key", key];
  const forward = (...more) => lacre(["forward", ...flags, ...more, "--since", "0", "--once"]);
  expect((await forward()).stderr).toBe(`Forwarding events to ${app}/\n`);
  expect((await forward("--organization", "org_2")).stderr).toMatch(/403 to request req_\w+\. Only an operator/);
});

test("trigger says so when an https address speaks plain HTTP", async () => {
  const url = (await listen(() => {})).replace("http:", "https:");
  expect((await lacre(["trigger", "invoice.paid", "--to", url])).stdout).toContain("does not speak TLS");
});

test("verify takes all that sign prints in one -H", async () => {
  const { stdout } = await lacre(["sign", "-"], { input: COMPACT });
  expect(await verify(COMPACT, "-H", stdout.replaceAll("\n", "\r\n"))).toBe("ok");
});

test("verify reads the same pasted headers in a file as with -H", async () => {
  const headers = webhook.headers("evt_1", COMPACT);
  const each = (spell) => Object.entries(headers).map(spell).join("\n");
  const pastes = [
    JSON.stringify(headers),
    JSON.stringify(headers).replaceAll('"', "'"),
    each((pair) => pair.join("\t")),
    each((pair) => `-H '${pair.join(": ")}' \\`),
  ];
  for (const paste of pastes) {
    const file = `@${scratch({ headers: paste })}/headers`;
    const forms = [[`${paste}\n\n${COMPACT}`], [COMPACT, "-H", paste], [COMPACT, "-H", file]];
    for (const form of forms) expect(await verify(...form), paste).toBe("ok");
  }
  expect(await verify(COMPACT, "-H", "evt_1")).toContain("cannot be read");
});

test("trigger rehearses disorder, and prints what the receiver did", async () => {
  const events = [];
  const url = await listen((_, body) => events.push(JSON.parse(body)) && [200, "", { "lacre-outcome": "duplicate" }]);
  const flags = ["--object-id", "sub_2", "--created-at", "2026-11-03T09:00:00-03:00", "--set", "status=past_due"];
  flags.push("--set", "items.data[0].quantity=3", "--previous", "status=active", "--previous", "metadata.seats=1");
  const { stdout, stderr } = await lacre(["trigger", "subscription.updated", "--to", url, ...flags]);
  expect([stdout, stderr]).toEqual([expect.stringContaining("200 duplicate in"), ""]);
  expect(events[0]).toMatchObject({
    created_at: "2026-11-03T12:00:00.000Z",
    data: { object: { id: "sub_2", status: "past_due", items: { data: [{ quantity: 3 }] } } },
  });
  expect(events[0].data.previous_attributes).toEqual({ status: "active", metadata: { seats: "1" } });
});

test.each([
  ["amount_payed=1", /no field amount_payed.*Did you mean amount_paid\?/],
  ["late_fee.valor=1", /no field valor/],
  ["data.object.amount_paid=1", /inside data.object/],
  ["amount_paid=49,90", /not of the type/],
  ["attempt_count=2", /^$/],
  ["customer_document=12345678901", /^$/],
])("trigger --set %s is questioned only if the type lacks it", async (change, doubt) => {
  const { status, stderr } = await lacre(["trigger", "invoice.paid", "--to", await listen(() => {}), "--set", change]);
  expect([status, stderr]).toEqual([0, expect.stringMatching(doubt)]);
});

test("check grades a receiver that refuses test events by how it refuses", async () => {
  const check = async (options, ...flags) => {
    const receiver = new Receiver({
      secret,
      store: new MemoryStore(),
      expect: { livemode: true },
      onError() {},
      ...options,
    });
    const url = await listen(async ({ headers }, body) => {
      const reply = await receiver.handle(body, headers);
      return [reply.status, reply.body];
    });
    const report = JSON.parse((await lacre(["check", url, "--json", ...flags])).stdout);
    return [report.refuses_test_events, ...report.checks.filter((check) => !check.ok).map((check) => check.name)];
  };
  expect(await check({})).toEqual([true]);
  expect(await check({}, "--live")).toEqual([false]);
  expect(await check({ tolerance: 1e6 })).toEqual([true, "stale"]);
  expect(await check({ secret: generateSecret() })).toEqual([
    false,
    "valid",
    "oddly formatted",
    "rotated",
    "duplicate",
  ]);
});

test("each command's help has an example, and hides the variables' values", async () => {
  for (const command of "serve keys secret sign verify trigger listen forward check inbox relay completions".split(
    " ",
  )) {
    const { stdout } = await lacre([command, "--help"]);
    expect([/Examples?:\n/.test(stdout), stdout.includes(secret)], command).toEqual([true, false]);
  }
  expect((await lacre(["completions", "bash"])).stdout).toContain("--allow-loopback");
});
