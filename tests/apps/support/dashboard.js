// A person at the dashboard, in Chromium.

import { expect, onTestFinished } from "vitest";
import { openPage } from "./browser.js";
import { createKey, listen, newDatabase, serve } from "./lacre.js";
import { eventually } from "./programs.js";

export const MARKUP = `"><img/id=injected/src=x/onerror=alert(1)></pre></textarea><script>alert(2)</script>`;
export const DATABASES = Object.keys(newDatabase);

/** A sender that does not retry unless told to, and a receiver whose `answers` are by path. */
export async function world(database, { retry = "none", flags = [] } = {}) {
  const server = await serve({ database: await newDatabase[database](), flags: ["--retry", retry, ...flags] });
  const [requests, answers] = [[], {}];
  const url = await listen(({ url: path, headers }, body) => {
    requests.push({ path, headers, body, event: JSON.parse(body) });
    return typeof answers[path] === "function" ? answers[path]() : answers[path];
  });
  const endpoints = async (organization = "org_1") =>
    (await server.api("/v1/webhook-endpoints?limit=100", undefined, { organization })).data;
  /** Publishes, and waits for the first attempts. */
  const publish = async (type = "invoice.paid", object = {}, organization = "org_1") => {
    const { id } = await server.api("/v1/events", { type, data: { object } }, { organization });
    return eventually(async () => {
      const headers = { authorization: `Bearer ${server.key}` };
      const event = await (await fetch(`${server.url}/v1/events/${id}`, { headers })).json();
      expect(event.webhook_deliveries.map(({ status }) => status)).not.toContain("pending");
      return event;
    });
  };
  const merchant = async (organization = "org_1") =>
    signedIn(server, await createKey(server.database, "--organization", organization));
  return { server, url, requests, answers, endpoints, publish, merchant };
}

export async function visitor(server) {
  const { page, errors } = await openPage();
  page.setDefaultTimeout(20_000);
  onTestFinished(() => expect(errors).toEqual([]));
  const button = (name) => page.getByRole("button", { name, exact: true });
  const arriving = (deed) => Promise.all([page.waitForEvent("load"), deed()]);
  const user = {
    page,
    open: (path) => page.goto(server.url + path),
    follow: (name) => arriving(() => page.getByRole("link", { name, exact: true }).first().click()),
    press: (name) => arriving(() => button(name).first().click()),
    /** Opens a dialog, and gives it. */
    async ask(name) {
      await button(name).click();
      return page.getByRole("dialog");
    },
    field: (name) => page.getByLabel(name),
    text: () => page.locator("main").innerText(),
    rows: () => page.locator("tbody tr").allInnerTexts(),
    async signIn(key) {
      await page.getByLabel("API key").fill(key);
      await user.press("Sign in");
    },
    /** A double click on a slow link: the first request arrives, and its answer never does. */
    async pressTwice(name) {
      let posts = 0;
      await page.route("**", (route) =>
        route.request().method() === "POST" && ++posts === 1
          ? route.fetch({ maxRedirects: 0 }).catch(() => {})
          : route.continue(),
      );
      await button(name).scrollIntoViewIfNeeded();
      const { x, y } = await button(name).boundingBox();
      await page.mouse.click(x + 5, y + 5);
      await eventually(() => expect(posts).toBe(1));
      await arriving(() => page.mouse.click(x + 5, y + 5));
      expect(posts).toBe(2);
      await page.unrouteAll({ behavior: "ignoreErrors" });
    },
  };
  return user;
}

export async function signedIn(server, key) {
  const user = await visitor(server);
  await user.open("/");
  await user.signIn(key);
  return user;
}
