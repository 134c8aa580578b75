import { inspect } from "node:util";
import { runInNewContext } from "node:vm";
import * as lacre from "lacre";
import { afterEach, expect, test, vi } from "vitest";
import { readVectors, secret } from "./support/fixtures.js";
import { runCase } from "./support/vectors.js";

const { Webhook } = lacre;
const webhook = new Webhook(secret);
const body = '{"nome":"ação 🔒"}';
const value = JSON.parse(body);
const coded = (code) => expect.objectContaining({ code });

afterEach(() => vi.useRealTimers());

test("the backend under test is the one that loaded", () => {
  expect(lacre.backend).toBe(process.env.BACKEND);
});

test.each(readVectors("verify.json"))("vector: $name", (vector) => {
  expect(runCase(lacre, vector)).toBe(vector.expect);
});

test("a body may be text or any view of bytes, from any realm", () => {
  const padded = Buffer.from(`xx${body}xx`);
  const bytes = new Uint8Array(padded.subarray(2, -2));
  const foreign = runInNewContext("Uint8Array.from(bytes)", { bytes });
  const view = new DataView(padded.buffer, padded.byteOffset + 2, bytes.length);
  for (const form of [body, padded.subarray(2, -2), bytes.buffer, view, foreign, foreign.buffer]) {
    expect(webhook.verify(form, webhook.headers("id", body))).toEqual(value);
  }
  expect(webhook.verify(`\ufeff${body}`, webhook.headers("id", `\ufeff${body}`))).toEqual(value);
});

test.each([16_383, 32_766, 32_767, 32_768, 65_536, 1_000_000])("every byte counts in a body of about %i", (length) => {
  for (const letter of ["a", "€"]) {
    const text = JSON.stringify(letter.repeat(length));
    const headers = webhook.headers("id", Buffer.from(text));
    expect(webhook.verify(text, headers)).toHaveLength(length);
    expect(() => webhook.verify(`${text.slice(0, -1)}'`, headers)).toThrow(coded("signature_mismatch"));
  }
});

test("bytes parse as their text does, wherever a letter, a comma or a backslash falls", () => {
  const long = JSON.stringify(
    Array.from({ length: 30_000 }, (_, index) => `${"é\\🔒\ufeff,".slice(index % 2)}${index}`),
  );
  for (const text of [long, '"\\\\é"', '"\\\\€"', '"\u0080ÿĀ"', '{"é":"\u2028"}']) {
    expect(webhook.verify(Buffer.from(text), webhook.headers("id", text))).toEqual(JSON.parse(text));
  }
  for (const bytes of [
    Buffer.from('"\\é"'),
    Buffer.from('"\\€"'),
    Buffer.from('"\\\\\\€"'),
    Buffer.from("[é]"),
    Buffer.from("[1,\u00a02]"),
    Buffer.concat([Buffer.from(long.slice(0, -2)), Buffer.from([0xe9, 0x22, 0x5d])]),
  ]) {
    expect(() => webhook.verify(bytes, webhook.headers("id", bytes))).toThrow(coded("payload_not_json"));
  }
});

test("headers may be an object, a Headers, a Map or pairs, in any case", () => {
  const headers = webhook.headers("id", body);
  const shouted = Object.entries(headers).map(([name, text]) => [name.toUpperCase(), text]);
  const loose = { ...headers, "webhook-timestamp": Number(headers["webhook-timestamp"]), "webhook-id": ["id"] };
  for (const form of [new Headers(headers), new Map(shouted), Object.fromEntries(shouted), shouted, loose]) {
    expect(webhook.verify(body, form)).toEqual(value);
  }
});

test("every letter of an id counts, however long it is", () => {
  for (let length = 115; length < 135; length++) {
    for (const last of ["a", "é", "€", "🔒"]) {
      const id = "x".repeat(length);
      expect(webhook.verify(body, webhook.headers(id + last, body))).toEqual(value);
      const extended = { ...webhook.headers(id, body), "webhook-id": id + last };
      expect(() => webhook.verify(body, extended)).toThrow(coded("signature_mismatch"));
    }
  }
});

test("wrong arguments get a coded error of the right class", () => {
  const headers = webhook.headers("id", body);
  const { WebhookSetupError: Setup, WebhookVerificationError: Verification } = lacre;
  const calls = [
    ...[value, null, undefined, 5, [1]].map((parsed) => [() => webhook.verify(parsed, {}), Setup, "body_not_raw"]),
    ...[null, undefined, "x", 5, [1], { ...headers, "webhook-id": null }].map((bad) => [
      () => webhook.verify(body, bad),
      Verification,
      "header_missing",
    ]),
    ...[undefined, null, [undefined, ""]].map((unset) => [() => new Webhook(unset), Setup, "secret_missing"]),
    ...[5, {}, Promise.resolve(secret), [[secret]]].map((bad) => [() => new Webhook(bad), Setup, "secret_invalid"]),
    ...[
      { tolerance: Number.NaN },
      { tolerance: "300" },
      { tolerence: 5 },
      { format: "hex" },
      { clock: 5 },
      { endpointId: "" },
      300,
    ].map((options) => [() => new Webhook(secret, options), Setup, "option_invalid"]),
    ...[new Date(Number.NaN), Date.now(), undefined].map((date) => [
      () => webhook.sign("id", date, body),
      Setup,
      "option_invalid",
    ]),
    [() => webhook.verify(body, headers, { tolerance: 5 }), Setup, "option_invalid"],
    [() => webhook.sign(5, new Date(), body), Setup, "option_invalid"],
    [() => new Webhook(secret, { clock: () => undefined }).verify(body, headers), Setup, "option_invalid"],
    [() => webhook.challengeResponse(null), Verification, "header_missing"],
    [
      () => webhook.verify(body, { ...headers, "webhook-signature": "\ud800".repeat(1e6) }),
      Verification,
      "signature_mismatch",
    ],
  ];
  for (const [call, kind, code] of calls) {
    expect(call).toThrow(kind);
    expect(call).toThrow(coded(code));
  }
  expect(webhook.verify(body, headers)).toEqual(value);
});

test("neither a key nor a payload shows in an error or an inspection", () => {
  const broken = '{"cartao": segredo}';
  let error;
  try {
    webhook.verify(broken, webhook.headers("id", broken));
  } catch (thrown) {
    error = thrown;
  }
  expect(error).toBeInstanceOf(lacre.WebhookPayloadError);
  expect(error.message).toBe("payload_not_json: the body is not JSON at line 1, column 12.");
  expect(inspect([error, webhook], { showHidden: true, depth: 9 }) + JSON.stringify(webhook)).not.toMatch(
    /segredo|c2Vsb/,
  );
});

test("the default clock follows fake timers", () => {
  const headers = webhook.headers("id", body);
  vi.useFakeTimers({ now: Date.now() + 302_000 });
  expect(() => webhook.verify(body, headers)).toThrow(coded("timestamp_too_old"));
});

test("each Webhook keeps its own keys and options, however many are made", () => {
  const key = Buffer.from("chave");
  const [fromBytes, headers] = [new Webhook(key), new Webhook("chave", { format: "raw" }).headers("id", body)];
  key.fill(0);
  const secrets = Array.from({ length: 2500 }, lacre.generateSecret);
  expect(new Set(secrets.map((each) => new Webhook(each).sign("id", new Date(0), ""))).size).toBe(2500);
  expect(fromBytes.verify(body, headers)).toEqual(value);
  expect(() => new Webhook(key).verify(body, headers)).toThrow(coded("signature_mismatch"));
});

test("verifyRequest reads a Request once, within the limit", async () => {
  const request = (content = body) =>
    new Request("http://localhost", {
      method: "POST",
      body: content,
      headers: webhook.headers("id", body),
      duplex: "half",
    });
  const once = request();
  expect(await webhook.verifyRequest(once)).toEqual(value);
  await expect(webhook.verifyRequest(once)).rejects.toEqual(coded("body_not_raw"));
  await expect(webhook.verifyRequest(request(), { maxBodyBytes: 5 })).rejects.toEqual(coded("body_too_large"));
  let chunks = 0;
  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(2 ** 20).fill(chunks++)) });
  await expect(webhook.verifyRequest(request(endless))).rejects.toEqual(coded("body_too_large"));
  expect(chunks).toBeLessThan(14);
});

test("absurd nesting is read or refused, and never traps", () => {
  const deep = "[".repeat(1e6);
  expect(() => webhook.verifyEvent(deep, webhook.headers("id", deep))).toThrow(coded("payload_not_json"));
  const closed = deep + "]".repeat(1e6);
  expect(() => webhook.verifyEvent(closed, webhook.headers("id", closed))).toThrow(coded("envelope_invalid"));
});

test("diagnose names the mistake", () => {
  const headers = webhook.headers("id", body);
  expect(webhook.diagnose(JSON.stringify(value, null, 2), headers)).toEqual({
    cause: "body_reserialized",
    message: expect.stringContaining("raw bytes"),
  });
  expect(webhook.diagnose(body, headers).cause).toBe("none");
});
