// `lacre serve` as it is deployed: behind nginx, under its OpenAPI document, and on a machine that is short of things.

import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freePort } from "../js/support/fixtures.js";
import { openPage } from "./support/browser.js";
import { createKey, lacre, listen, newDatabase, serve } from "./support/lacre.js";
import { eventually, root, run, scratch, startServer, tool, writeFiles } from "./support/programs.js";

/** The example's configuration, on these ports and with a new certificate. */
async function startNginx(port, upstreamPort) {
  const folder = scratch();
  const subject = ["-subj", "/CN=lacre", "-addext", "subjectAltName=IP:127.0.0.1"];
  const files = ["-keyout", "privkey.pem", "-out", "fullchain.pem"];
  await run("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject, ...files], { cwd: folder });
  const site = readFileSync(join(root, "examples/sender/deploy/nginx.conf"), "utf8")
    .replace(":8400", `:${upstreamPort}`)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replaceAll(/\/etc\/ssl\/lacre|\/var\/log\/nginx/g, folder);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${folder};`);
  const http = `http { access_log off; ${temporary.join(" ")}\n${site} }`;
  const user = process.getuid() === 0 ? "user root;" : "";
  writeFiles(folder, { "nginx.conf": `${user} daemon off; master_process off; pid ${folder}/pid; events {} ${http}` });
  await startServer(tool("nginx", "nginx"), ["-e", "stderr", "-p", folder, "-c", `${folder}/nginx.conf`], { port });
  return folder;
}

test("behind nginx with TLS: the API, sign-in, a form and a portal link", async () => {
  const port = await freePort();
  const origin = `https://127.0.0.1:${port}`;
  const server = await serve({ flags: ["--public-url", origin] });
  const folder = await startNginx(port, server.port);
  const curl = ["-fsS", "--noproxy", "*", "--cacert", `${folder}/fullchain.pem`, "-H", "Organization: org_1"];
  const api = async (path, body) =>
    JSON.parse(await run("curl", [...curl, "-H", `Authorization: Bearer ${server.key}`, "-d", body, origin + path]));
  const event = await api("/v1/events", '{"type":"invoice.paid","data":{"object":{}}}');

  const { page, errors } = await openPage({ ignoreHTTPSErrors: true });
  const expectSignedIn = async () => {
    await page.getByText(event.id).first().waitFor();
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true }]);
  };
  await page.goto(origin);
  await page.getByLabel("API key").fill((await api("/v1/keys", "{}")).secret);
  await page.keyboard.press("Enter");
  await expectSignedIn();
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("API key").waitFor();
  expect(await page.context().cookies()).toEqual([]);

  // From the platform's own product, which is another site.
  const { url } = await api("/v1/portal-links", "{}");
  const link = `<a href="${url}">Webhook settings</a>`;
  await page.goto(await listen(() => [200, link, { "content-type": "text/html" }]));
  await page.getByRole("link").click();
  await page.getByRole("button", { name: "Continue" }).click();
  await expectSignedIn();
  expect((await page.goto(url)).status()).toBe(401);
  expect(readFileSync(`${folder}/lacre.log`, "utf8")).not.toContain(url.split("/").pop());
  expect(errors).toEqual([]);
});

// Every URL that it sends is this test's own receiver, or no URL at all, so that nothing else is dialled.
const HOOKS = `
import os, schemathesis
@schemathesis.hook
def before_call(context, case, **_):
    if isinstance(case.body, dict) and isinstance(case.body.get("url"), str) and ":" in case.body["url"]:
        case.body["url"] = os.environ["RECEIVER"]`;

test("schemathesis finds no fault, and a client generated from the document publishes an event", async () => {
  const [server, cwd] = [await serve(), scratch({ "hooks.py": HOOKS })];
  const env = { PATH: `${tool("openapi", "")}:${process.env.PATH}`, PYTHONPATH: cwd };
  await run("openapi-python-client", ["generate", "--url", `${server.url}/openapi.json`, "--fail-on-warning"], {
    cwd,
    env,
  });
  const script = `
from lacre_client import AuthenticatedClient
from lacre_client.api.default import publish_event
from lacre_client.models import NewEvent
body = NewEvent.from_dict({"type": "invoice.paid", "data": {"object": {"id": "inv_1"}}})
print(publish_event.sync(client=AuthenticatedClient("${server.url}", "${server.key}"), body=body, organization="org_1").id)`;
  const id = await run("python", ["-c", script], { cwd: join(cwd, "lacre-client"), env });
  expect((await server.api(`/v1/events/${id}`)).data.object).toEqual({ id: "inv_1" });

  const headers = ["-H", `Authorization: Bearer ${server.key}`, "-H", "Organization: org_1"];
  // A schema cannot say that a URL must be public, or that a time must be in the future.
  const checks = ["--checks", "all", "--exclude-checks", "positive_data_acceptance"];
  const effort = ["--seed", "1789", "--max-examples", "10"];
  await run("schemathesis", ["run", `${server.url}/openapi.json`, ...headers, ...checks, ...effort], {
    cwd,
    env: { ...env, SCHEMATHESIS_HOOKS: "hooks", RECEIVER: await listen(() => {}) },
  });
});

test("with no free file, an attempt waits, spends no retry and is logged", async () => {
  const server = await serve({ flags: ["--retry", "none", "--log-format", "json"] });
  const endpoint = await server.addEndpoint(await listen(() => {}));
  await server.api("/v1/events");
  const limit = (files) => run("prlimit", ["--pid", `${server.child.pid}`, `--nofile=${files}:`]);
  await limit(3);
  // Over the connection that is open already.
  const { id } = await eventually(() => server.publish());
  await eventually(() => expect(server.stderr).toContain("Too many open files"));
  await limit(1024);
  await eventually(async () =>
    expect((await server.api(`/v1/webhook-attempts?event=${id}`)).data).toMatchObject([{ status: "delivered" }]),
  );
  const [key] = JSON.parse((await lacre(["keys", "list", "--json", "--database", server.database])).stdout);
  const lines = server.stderr.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ level: "INFO", message: "an endpoint was created", key: key.id, subject: endpoint.id }),
  );
});

test("with no root certificates on the machine, plain HTTP still works", async () => {
  const env = { SSL_CERT_FILE: "/dev/null", SSL_CERT_DIR: scratch() };
  const server = await serve({ wrapper: ["env", ...Object.entries(env).map((pair) => pair.join("="))] });
  await server.publish();
  expect((await lacre(["trigger", "invoice.paid", "--to", await listen(() => {})], { env })).status).toBe(0);
});

test("a sealed ledger needs its key to start, and none for its API keys or a backup", async () => {
  const [database, copy] = [newDatabase.sqlite(), newDatabase.sqlite()];
  const flags = ["--encryption-key", `"${(await lacre(["secret"])).stdout}"`];
  const server = await serve({ database, flags });
  await server.addEndpoint(await listen(() => {}));
  const { id } = await server.publish();
  const key = await createKey(database, "--operator", "--scope", "read", "--label", "scraper");
  expect((await lacre(["backup", copy, "--database", database])).status).toBe(0);
  expect(statSync(copy).mode & 0o777).toBe(0o600);

  const keyless = await lacre(["serve", "--listen", "0", "--database", copy]);
  expect([keyless.status, keyless.stderr]).toEqual([2, expect.stringContaining("no --encryption-key")]);
  const restored = await serve({ database: copy, flags, key });
  expect((await restored.api(`/v1/events/${id}`)).id).toBe(id);
  expect((await restored.call("/v1/events", { type: "a.b", data: { object: {} } })).status).toBe(403);
});
