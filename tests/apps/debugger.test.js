import { gzipSync } from "node:zlib";
import { Webhook } from "lacre";
import { expect, test } from "vitest";
import { secret, signed } from "../js/support/fixtures.js";
import { openPage } from "./support/browser.js";
import { installApp, run, startServer } from "./support/programs.js";

test("the debugger names each mistake in Chromium, and lets nothing out of the page", async () => {
  const cwd = await installApp({ example: "debugger" });
  await run("npm", ["run", "build"], { cwd });
  const site = await startServer("npx", ["vite", "preview", "--host", "127.0.0.1", "--port", "PORT"], { cwd });
  const [{ page, errors }, [body, headers], leaks] = [await openPage(), signed(), []];
  await page.goto(site.url);
  page.on("request", (request) => leaks.push(request.url()));
  page.on("console", (message) => message.text().includes("whsec") && leaks.push(message.text()));
  const fill = (label, text) => page.getByLabel(label).fill(text);
  const choose = (buffer) => page.getByLabel("from a file").setInputFiles({ name: "body", mimeType: "", buffer });
  const says = (cause) =>
    expect.poll(() => page.locator("output").getAttribute("data-cause"), { timeout: 20_000 }).toBe(cause);
  const each = (spell, gap) => Object.entries(headers).map(spell).join(gap);

  await fill("Secret", secret);
  await page.getByLabel("Secret").press("Enter");
  await fill("Headers", `curl ${each(([name, value]) => `-H '${name}: ${value}'`, " ")} -d '${body}'`);
  await says("none");
  await fill("Body", body);
  for (const paste of [
    each((pair) => pair.join(": "), "\n"),
    each((pair) => pair.join("\t"), "\n"),
    JSON.stringify(headers).replaceAll('"', "'"),
    `${each((pair) => pair.join(": "), "\n")}\nwebhook-signature: v1,${btoa("x".repeat(32))}`,
    JSON.stringify(headers),
  ]) {
    await fill("Headers", "what came in");
    await says("header_invalid");
    await fill("Headers", paste);
    await says("none");
  }

  await fill("Body", `${body}\n`);
  await says("newline_added");
  await choose(gzipSync(body));
  await says("body_compressed");
  await choose(Buffer.from(body));
  await says("none");
  expect(await page.getByLabel("Body").inputValue()).toBe("");
  await fill("Body", body.replace("15990", "1"));
  await says("unknown");

  await fill("Body", body);
  await fill("Headers", JSON.stringify(new Webhook(secret, { format: "raw" }).headers("evt_1", body)));
  await says("secret_used_as_text");
  await page.getByLabel('Format "raw"').check();
  await says("none");
  expect([leaks, errors]).toEqual([[], []]);
});
