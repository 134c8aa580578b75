import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { DATABASES, MARKUP, signedIn, visitor, world } from "./support/dashboard.js";
import { listen } from "./support/lacre.js";

describe.each(DATABASES)("on %s", (database) => {
  test("an event is found by its id, its family or its time, in the visitor's zone, and the chart follows", async () => {
    const { server, url, publish, merchant } = await world(database);
    const { page, open, follow, press, field, text } = await merchant();
    expect(await text()).toMatch(/No events yet\s+Add an endpoint, and events are sent/);
    await server.addEndpoint(url);
    const [paid, voided] = [await publish("invoice.paid", { id: "inv_1" }), await publish("invoice.voided")];
    const refund = await publish("refund.created");
    const found = async () => {
      const types = await page.locator("tbody a.main").allInnerTexts();
      expect(await page.locator(".figures dd").first().innerText(), "the chart's count").toBe(`${types.length}`);
      return types;
    };
    const filter = async (name, value) => {
      await open("/");
      await field(name).fill(value);
      await press("Filter");
    };

    await filter("Event or object id", ` "${voided.id}" `);
    expect(page.url()).toBe(`${server.url}/events/${voided.id}`);
    await filter("Event or object id", "inv_1");
    expect(await found()).toEqual(["invoice.paid"]);
    await filter("Event type", "Invoice.*");
    expect(await found()).toEqual(["invoice.voided", "invoice.paid"]);
    await filter("Event type", "invoice");
    await follow("invoice.*");
    expect(await found()).toHaveLength(2);
    await filter("Event type", "in*voice");
    expect(await text()).toContain("The event type must be one type, or one family");
    await open(`/?from=${voided.created_at}&before=${refund.created_at}`);
    expect(await found()).toEqual(["invoice.voided"]);

    await open("/?type=invoice.paid");
    expect(await page.locator("tbody time").innerText()).toContain(`${paid.created_at.slice(11, 19)} UTC`);
    await follow("UTC time");
    await field("Show times in").selectOption("America/Sao_Paulo");
    await press("Save");
    const inSaoPaulo = (minutes) => new Date(Date.parse(paid.created_at) + (minutes - 180) * 60_000).toISOString();
    expect(await page.locator("tbody time").innerText()).toContain(`${inSaoPaulo(0).slice(11, 19)} UTC-03`);
    for (const [name, minutes, count] of [
      ["From", -1, 3],
      ["From", 30, 0],
      ["Before", -1, 0],
    ]) {
      await filter(name, inSaoPaulo(minutes).slice(0, 16));
      expect(await found()).toHaveLength(count);
    }
  });

  test("a resend is made once and reports its own attempt, and what strangers wrote stays text", async () => {
    const { server, url, requests, answers, publish, merchant } = await world(database);
    const broken = await server.addEndpoint(`${url}/a`);
    const other = await server.addEndpoint(`${url}/b`);
    answers["/a"] = [500];
    const event = await publish("a.<b>", { [MARKUP]: MARKUP });
    await server.api(`/v1/webhook-endpoints/${other.id}`, { status: "paused" });
    const { page, follow, press, pressTwice, field, text, rows } = await merchant();
    await field("Status").selectOption("failed");
    await press("Filter");
    expect(await rows()).toEqual([expect.stringMatching(/^Gave up[\s\S]*500 No retries are left/)]);
    await follow("a.<b>");
    expect(JSON.parse(await page.locator(".payload").textContent()).data.object).toEqual({ [MARKUP]: MARKUP });

    // The second click comes while the first one's attempt is still under way.
    answers["/a"] = () => setTimeout(1500, [500, MARKUP + "x".repeat(5000)]);
    await pressTwice("Resend");
    expect(requests).toHaveLength(3);
    expect(await text()).toContain(`Resent to ${broken.url}, and it failed (500).`);
    expect(await page.locator(".attempt[open] .answer").innerText()).toMatch(/^"><img[\s\S]*The response is cut here/);
    expect(await page.locator("#injected, script").count()).toBe(0);
    await server.api(`/v1/webhook-endpoints/${other.id}`, { status: "active" });
    await server.api(`/v1/events/${event.id}/resend`, { webhook_endpoint: other.id });
    await page.reload();
    expect(await text()).not.toContain("Resent");
    expect(requests).toHaveLength(4);

    answers["/a"] = [200];
    await press("Resend");
    expect(await text()).toContain(`Resent to ${broken.url}, and delivered (200).`);
    await follow("← Deliveries");
    expect(page.url()).toBe(`${server.url}/?status=failed`);
  });

  test("a last page that was emptied leads back to the failures that remain", async () => {
    const { server, url, answers, publish, merchant } = await world(database);
    await server.addEndpoint(`${url}/a`);
    answers["/a"] = [500];
    await Promise.all(Array.from({ length: 26 }, () => publish()));
    const { open, follow, press, text, rows } = await merchant();
    await open("/?status=failed");
    await follow("Older →");
    await follow("invoice.paid");
    answers["/a"] = [200];
    await press("Resend");
    await follow("← Deliveries");
    expect(await text()).toContain("Nothing is left on this page");
    await follow("See the newest");
    expect((await rows()).filter((row) => row.startsWith("Gave up"))).toHaveLength(25);
  });

  test("an operator and a platform see whose a row is and narrow to it, and nobody sees a stranger's", async () => {
    const { server, url, publish, merchant } = await world(database);
    const headers = { authorization: `Bearer ${server.key}` };
    for (const name of ["org_1", "org_2"]) {
      await fetch(`${server.url}/v1/platforms/org_p/organizations/${name}`, { method: "PUT", headers });
    }
    const own = await server.addEndpoint(`${url}/merchant`);
    const platform = await merchant("org_p");
    await platform.open("/endpoints/new");
    await platform.field("URL").fill(`${url}/platform`);
    await platform.field("All events").check();
    await platform.field("connected accounts").check();
    await platform.press("Add endpoint");
    await publish("a.one", {}, "org_1");
    await publish("a.two", {}, "org_2");
    const foreign = await publish("a.three", {}, "org_3");

    await platform.open("/");
    expect(await platform.rows()).toEqual([expect.stringContaining("org_2"), expect.stringContaining("org_1")]);
    await platform.follow("org_1");
    expect(await platform.rows()).toEqual([expect.stringMatching(/a\.one[\s\S]*\/platform/)]);
    expect(await platform.page.locator(".figures dd").first().innerText()).toBe("1");
    for (const query of ["organization=org_3", `id=${foreign.id}`, `endpoint=${own.id}`]) {
      await platform.open(`/?${query}`);
      expect(await platform.text(), query).toMatch(/Delivered\s+0[\s\S]*Nothing matches/);
      expect(await platform.page.content()).not.toMatch(/a\.three|\/merchant/);
    }
    const strangers = [
      ...["", "/payload"].map((below) => `/events/${foreign.id}${below}`),
      ...["", "/edit", "/recover"].map((below) => `/endpoints/${own.id}${below}`),
    ];
    for (const path of strangers) expect((await platform.open(path)).status(), path).toBe(404);
    expect((await platform.open("/endpoints?organization=org_1")).status()).toBe(403);

    await platform.press("Sign out");
    await platform.signIn(server.key);
    expect(await platform.rows()).toHaveLength(4);
    await platform.follow("org_3");
    expect(await platform.rows()).toEqual([expect.stringContaining("a.three")]);
    await platform.open("/endpoints");
    await platform.follow("org_p");
    expect(await platform.rows()).toEqual([expect.stringContaining("/platform")]);
  });

  test("a link survives sign-in and another site, and a foreign or late form says that it saved nothing", async () => {
    const { server, url, endpoints, publish } = await world(database);
    const { id } = await publish();
    const { page, open, follow, press, signIn, field, text } = await visitor(server);
    await open(`/events/${id}`);
    expect(await text()).not.toContain("keys create");
    await signIn("lk_wrong");
    expect(await text()).toContain("This key is unknown");
    await signIn(server.key);
    expect(page.url()).toBe(`${server.url}/events/${id}`);
    expect(await page.context().cookies()).toMatchObject([{ httpOnly: true, sameSite: "Lax" }]);

    await page.goto(`data:text/html,<a href="${server.url}/events/${id}">Go</a>`);
    await follow("Go");
    expect(await text()).toContain("Payload");
    // Another port is the same site, so the cookie does go along.
    const form = `<form method=post action=${server.url}/endpoints><input name=url value=${url}><input name=events value=*><input name=organization value=org_1><button>Go</button>`;
    const elsewhere = await listen(() => [200, form, { "content-type": "text/html" }]);
    await page.goto(elsewhere);
    await press("Go");
    expect(await text()).toContain("came from another site");

    await open("/endpoints/new?organization=org_1");
    await field("URL").fill(url);
    await field("All events").check();
    await page.context().clearCookies();
    await press("Add endpoint");
    expect(await text()).toContain("nothing was saved");
    expect(await endpoints()).toEqual([]);

    for (const start of ["http://", "//", "/\\", "/\t/"]) {
      await open(`/sign-in?next=${encodeURIComponent(elsewhere.replace("http://", start))}`);
      await signIn(server.key);
      expect(page.url(), start).toBe(`${server.url}/`);
    }
  });

  test("a chart that stops counting says so, and a mangled link gets a page", async () => {
    const { server, url, merchant } = await world(database);
    for (let count = 0; count < 20; count++) {
      await server.api(`/v1/webhook-endpoints/${(await server.addEndpoint(url)).id}`, { status: "paused" });
    }
    for (let count = 0; count < 11; count++) await Promise.all(Array.from({ length: 50 }, () => server.publish()));
    const { page, open } = await merchant();
    expect(await page.locator(".overview").innerText()).toMatch(/Not sent\s+10,000[\s\S]*too many to count/);
    const mangled = ["id", "type", "endpoint", "organization", "older", "from"].map((name) => `/?${name}=a%00`);
    for (const path of [...mangled, "/?from=9999-01-01", "/endpoints?search=a%00", "/events/a%00"]) {
      expect((await open(path)).status(), path).toBeLessThan(500);
    }
  });

  test("a portal link that may only read shows no controls", async () => {
    const { server, url, publish } = await world(database);
    const [endpoint, event] = [await server.addEndpoint(url), await publish()];
    const { page, open, press } = await visitor(server);
    await page.goto((await server.api("/v1/portal-links", { scope: "read" })).url);
    await press("Continue");
    for (const path of [`/events/${event.id}`, `/endpoints/${endpoint.id}`]) {
      expect((await open(path)).status()).toBe(200);
      expect(await page.getByRole("button").allInnerTexts()).toEqual(["Sign out"]);
    }
    expect((await open(`/endpoints/${endpoint.id}/edit`)).status()).toBe(403);
  });
});

test("a phone and a tablet need no sideways scroll and see rows at once, and a large payload is folded", async () => {
  const { server, url, requests, publish } = await world("sqlite");
  const endpoint = await server.addEndpoint(`${url}/${"long".repeat(50)}`);
  const large = await publish("invoice.paid", { text: "x".repeat(570_000) });
  const { page, open, field } = await signedIn(server, server.key);
  const below = ["", "/edit", "/recover"].map((rest) => `/endpoints/${endpoint.id}${rest}`);
  for (const width of [768, 360]) {
    await page.setViewportSize({ width, height: 640 });
    for (const path of [`/events/${large.id}`, "/endpoints", "/endpoints/new", ...below, "/time-zone", "/"]) {
      await open(path);
      expect(await page.evaluate("document.documentElement.scrollWidth"), path).toBe(width);
    }
    expect((await page.locator("tbody .clamp").boundingBox()).width).toBeGreaterThan(width * 0.75);
    expect((await page.locator("tbody tr").boundingBox()).y).toBeLessThan(480);
  }
  await page.getByText("More filters").click();
  expect(await field("Event type").isVisible()).toBe(true);

  await open(`/events/${large.id}`);
  expect(await page.locator(".payload").isVisible()).toBe(false);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByText("Download", { exact: true }).click(),
  ]);
  expect(download.suggestedFilename()).toBe(`${large.id}.json`);
  expect(readFileSync(await download.path()).equals(requests[0].body)).toBe(true);
});
