// The command line, as whole processes. Prints its tables as a JSON string.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import Database from "better-sqlite3";
import { generateSecret } from "lacre";
import pg from "pg";
import { signedRequest } from "./inputs.js";
import { digits, duration, table } from "./tables.js";
import { median, rateOf } from "./timing.js";

const [BINARY, RUNS, ROUNDS, EVENTS, OBJECTS] = ["../dist/lacre", 11, 3, 4000, 2000];
const [secret, scratch] = [generateSecret(), mkdtempSync(join(tmpdir(), "lacre-bench-"))];
const env = { ...process.env, LACRE_SECRET: secret };
const agent = new Agent({ keepAlive: true });
const children = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true });
});

/** From the start of the process to its end. */
function timeOf(args, expectedStatus = 0) {
  const runs = Array.from({ length: RUNS }, () => {
    const start = performance.now();
    const { status, stderr } = spawnSync(BINARY, args, { env });
    if (status !== expectedStatus) throw new Error(`lacre ${args[0]} ended with ${status}: ${stderr}`);
    return performance.now() - start;
  });
  return duration(1e6 * median(runs));
}

async function startServer(...args) {
  const child = spawn(BINARY, [...args, "--listen", "0"], { env, stdio: ["ignore", "ignore", "pipe"] });
  children.push(child);
  const [line] = await once(createInterface(child.stderr), "line");
  const url = line.match(/Listening on (\S+)/)?.[1];
  if (!url) throw new Error(line);
  return { url, stop: () => child.kill() && once(child, "exit") };
}

async function post(url, { body, headers }) {
  const [response] = await once(request(url, { method: "POST", headers, agent }).end(body), "response");
  if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}`);
  await once(response.resume(), "end");
}

let received = 0;
const app = createServer((incoming, response) =>
  incoming.resume().on("end", () => {
    response.end();
    app.emit(`received ${++received}`);
  }),
).listen(0, "127.0.0.1");
await once(app, "listening");
const appUrl = `http://127.0.0.1:${app.address().port}`;

/** How many events a second reach the app, from when `send` starts. */
async function arrivalRate(send) {
  const start = performance.now();
  await Promise.all([once(app, `received ${received + EVENTS}`), send()]);
  return (1000 * EVENTS) / (performance.now() - start);
}

const newRequests = () => Array.from({ length: EVENTS }, (_, n) => signedRequest(secret, 600, `inv_${n % OBJECTS}`));

function fileRows(size, bytes) {
  const { body, headers } = signedRequest(secret, bytes);
  const head = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  const [bodyFile, requestFile] = ["body.json", "request.http"].map((name) => join(scratch, name));
  writeFileSync(bodyFile, body);
  writeFileSync(requestFile, `POST /hooks HTTP/1.1\r\n${head.join("")}\r\n${body}`);
  return [
    [`\`sign\`, ${size}`, timeOf(["sign", bodyFile])],
    [`\`verify\`, ${size}`, timeOf(["verify", requestFile])],
    [
      "The same with a wrong secret, which tries every diagnosis",
      timeOf(["verify", requestFile, "--secret", generateSecret()], 1),
    ],
  ];
}

async function forwardRow() {
  const database = ["--database", join(scratch, "ledger.db")];
  const key = `${execFileSync(BINARY, ["keys", "create", "--operator", ...database])}`.trim();
  const { url, stop } = await startServer("serve", ...database);
  const headers = { authorization: `Bearer ${key}`, organization: "org_1" };
  const publish = ({ body }) => {
    const { type, data } = JSON.parse(body);
    return post(`${url}/v1/events`, { body: JSON.stringify({ type, data }), headers });
  };
  await rateOf(publish, newRequests(), 64);
  const args = ["forward", "--from", url, "--to", appUrl, "--api-key", key, "--since", "1h", "--once"];
  const forward = async () => {
    const [status] = await once(spawn(BINARY, [...args, "--interval", "1ms"], { env, stdio: "ignore" }), "exit");
    if (status) throw new Error(`lacre forward ended with ${status}`);
  };
  const rates = [];
  for (let round = 0; round < ROUNDS; round++) rates.push(await arrivalRate(forward));
  await stop();
  return ["`forward --interval 1ms`, from `lacre serve`", `${digits(median(rates))} events a second`];
}

async function relayRates(database) {
  const { url, stop } = await startServer("relay", "--to", appUrl, "--database", database);
  const [answered, delivered] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const requests = newRequests();
    delivered.push(await arrivalRate(async () => answered.push(await rateOf((each) => post(url, each), requests, 64))));
  }
  await stop();
  return {
    "`relay`: events answered a second, 64 at once": digits(median(answered)),
    "`relay`: events that reach the app a second, meanwhile": digits(median(delivered)),
  };
}

/** Each adds a million events, of which one in a hundred has failed. The rest are done, and past their retention. */
const DATABASES = {
  SQLite() {
    const path = join(scratch, "inbox.db");
    const fill = `
      WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1000000)
      INSERT INTO lacre_inbox (namespace, id, type, lane, place, rank, received_at, status)
      SELECT 'relay', 'evt_' || n, 'invoice.paid', 'old_' || (n / 3) || char(9) || 'live ', n, n, n, 'done' FROM numbers;
      UPDATE lacre_inbox SET status = 'failed', settled_at = seq, body = '{}', size = 2 WHERE body IS NULL AND seq % 100 = 0`;
    return { location: path, fill: () => new Database(path).exec(fill).close() };
  },
  async PostgreSQL() {
    const run = async (url, ...statements) => {
      const client = new pg.Client(url);
      await client.connect();
      for (const statement of statements) await client.query(statement);
      await client.end();
    };
    await run(process.env.TEST_POSTGRES_URL, "DROP DATABASE IF EXISTS cli_bench", "CREATE DATABASE cli_bench");
    const url = process.env.TEST_POSTGRES_URL.replace(/postgres$/, "cli_bench");
    const fill = `
      INSERT INTO lacre_data.lacre_inbox (namespace, id, type, lane, place, rank, attempts)
      SELECT 'relay', 'evt_' || n, 'invoice.paid', 'old_' || (n / 3) || chr(9) || 'live ', n, n, 1 FROM generate_series(1, 1000000) n;
      INSERT INTO lacre_data.lacre_inbox_queue (seq, namespace, id, lane, place, size, status, due_at)
      SELECT seq, namespace, id, lane, place, 2, 'failed', NULL FROM lacre_data.lacre_inbox WHERE body IS NULL AND seq % 100 = 0`;
    return { location: url, fill: () => run(url, fill, "ANALYZE") };
  },
};

const INBOX_COMMANDS = [
  "list",
  "list --status failed",
  "list --object old_7",
  "list --type invoice.*",
  "list --type no.such",
  "show evt_7",
];

const plain = [
  ["`--version`", timeOf(["--version"])],
  ...fileRows("0.6 KB", 600),
  ...fileRows("1 MB", 1_000_000),
  await forwardRow(),
];
const columns = [];
for (const open of Object.values(DATABASES)) {
  const { location, fill } = await open();
  const column = await relayRates(location);
  await fill();
  for (const command of INBOX_COMMANDS) {
    column[`\`inbox ${command}\``] = timeOf(["inbox", ...command.split(" "), "--database", location]);
  }
  columns.push(column);
}
app.close().closeAllConnections();

const stored = Object.keys(columns[0]).map((label) => [label, ...columns.map((column) => column[label])]);
console.log(
  JSON.stringify(`${table(["Command", "Result"], plain)}\n\n${table(["Command", ...Object.keys(DATABASES)], stored)}`),
);
