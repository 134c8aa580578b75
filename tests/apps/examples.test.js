// Each example, copied and run as its user would.

import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Webhook } from "lacre";
import { sampleEvent } from "lacre/testing";
import { expect, test } from "vitest";
import { post, secret, signed } from "../js/support/fixtures.js";
import { binary, expectGoodReceiver, listen } from "./support/lacre.js";
import {
  eventually,
  installApp,
  python,
  root,
  run,
  scratch,
  start,
  startServer,
  withNode24,
} from "./support/programs.js";

const expectPaidOnce = (program) => eventually(() => expect(program.stdout.match(/^paid /gm)).toHaveLength(1));

function copyOf(example) {
  const folder = scratch();
  cpSync(join(root, "examples", example), folder, { recursive: true });
  return folder;
}

test.each([
  ["Express", async () => startServer("npm", ["start"], { cwd: await installApp({ example: "express" }) })],
  ["axum", () => startServer(join(root, "target/debug/lacre-example-axum"), [], { cwd: scratch() })],
  [
    "Java",
    () => {
      const jars = ["lacre-0.1.0.jar", "dependency/*"].map((path) => join(root, "bindings/uniffi/target", path));
      return startServer("java", ["-cp", jars.join(":"), "Server.java"], { cwd: copyOf("java") });
    },
  ],
])("%s handles a payment once", async (_, startApp) => {
  const app = await startApp();
  await expectGoodReceiver(`${app.url}/hooks`);
  await expectPaidOnce(app);
});

test("Flask answers at once, and its worker does the slow part later", async () => {
  const cwd = copyOf("flask");
  const app = await startServer(
    python,
    ["-m", "gunicorn", "--preload", "--workers", "3", "--bind", "127.0.0.1:PORT", "app:app"],
    { cwd },
  );
  await expectGoodReceiver(`${app.url}/hooks`);
  await app.kill();
  await expectPaidOnce(start(python, ["worker.py"], { cwd }));
});

test("Django records a payment once", async () => {
  const cwd = copyOf("django");
  await run(python, ["manage.py", "migrate"], { cwd });
  const app = await startServer(python, ["manage.py", "runserver", "--noreload", "127.0.0.1:PORT"], { cwd });
  await expectGoodReceiver(`${app.url}/hooks`);
  await expectPaidOnce(app);
});

test("FastAPI keeps its tenants apart", async () => {
  const env = { TENANT_SECRETS: JSON.stringify({ org_1: secret, org_2: "whsec_b3V0cm8gc2VncmVkbw==" }) };
  const app = await startServer(python, ["-m", "uvicorn", "--port", "PORT", "app:app"], {
    cwd: copyOf("fastapi"),
    env,
  });
  await expectGoodReceiver(`${app.url}/hooks/org_1`, "--organization", "org_1");
  const forOther = signed(sampleEvent("payment.intent.succeeded", { organization: "org_2" }));
  const statuses = ["org_1", "org_2", "org_3"].map(
    async (tenant) => (await post(`${app.url}/hooks/${tenant}`, forOther)).status,
  );
  expect(await Promise.all(statuses)).toEqual([400, 401, 401]);
  await expectPaidOnce(app);
});

test("the Worker marks an order paid once, and an older event does not undo it", async () => {
  const env = { ...withNode24, CLOUDFLARE_CF_FETCH_ENABLED: "false", WRANGLER_HIDE_BANNER: "true" };
  const cwd = await installApp({
    example: "worker",
    files: { ".dev.vars": `WEBHOOK_SECRET=${secret}\nWEBHOOK_MODE=test` },
    env,
  });
  const worker = await startServer("npm", ["start", "--", "--ip", "127.0.0.1", "--port", "PORT"], { cwd, env });
  await expectGoodReceiver(worker.url);
  const longAgo = "2020-01-01T00:00:00Z";
  const older = sampleEvent("payment.intent.failed", {
    created_at: longAgo,
    data: { object: { updated_at: longAgo } },
  });
  expect((await post(worker.url, signed(older))).headers.get("lacre-outcome")).toBe("queued");
  expect((await fetch(`${worker.url}/cdn-cgi/handler/scheduled`)).status).toBe(200);
  const query =
    "SELECT status, centavos, (SELECT count(*) FROM lacre_inbox WHERE due_at) AS pending FROM orders JOIN takings USING (payment_intent)";
  await eventually(async () => {
    const rows = await run("npx", ["wrangler", "d1", "execute", "DB", "--local", "--json", "--command", query], {
      cwd,
      env,
    });
    expect(JSON.parse(rows)[0].results).toEqual([{ status: "succeeded", centavos: 15990, pending: 0 }]);
  }, 60_000);
});

test("the embedded sender delivers, in under 40 lines", async () => {
  const receiver = await startServer(binary, ["listen", "--listen", "PORT"], { env: { LACRE_SECRET: secret } });
  start(join(root, "target/debug/embedded"), [receiver.url], { cwd: scratch() });
  await eventually(() => expect(receiver.stdout).toContain("✓ payment.intent.succeeded"));
  expect(readFileSync(join(root, "examples/sender/src/bin/embedded.rs"), "utf8").split("\n").length).toBeLessThan(40);
});

test("the outbox sends only what was committed", async () => {
  const paid = [];
  const url = await listen(
    (request, body) => void paid.push(new Webhook(secret).verifyEvent(body, request.headers).data.object.id),
  );
  await run(join(root, "target/debug/outbox"), [url], { cwd: scratch() });
  expect(paid).toEqual(["pi_committed"]);
});
