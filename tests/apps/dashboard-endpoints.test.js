import { Webhook } from "lacre";
import { describe, expect, test } from "vitest";
import { DATABASES, MARKUP, signedIn, world } from "./support/dashboard.js";
import { eventually } from "./support/programs.js";

const verifies = (secret, { body, headers }) => new Webhook(secret).diagnose(body, headers).cause === "none";

describe.each(DATABASES)("on %s", (database) => {
  test("a merchant adds, tests, changes and removes an endpoint, and rotates its secret, each only once", async () => {
    const { url, requests, answers, endpoints, publish, merchant } = await world(database);
    const { page, follow, press, pressTwice, ask, field, text } = await merchant();
    await follow("Add an endpoint");
    await field("URL").fill(`${url}/old`);
    await field("Description").fill(MARKUP);
    await field("invoice.*").check();
    await field("Headers").fill(`X-Key: hunter2\n\nX-Team: ${MARKUP}`);
    await pressTwice("Add endpoint");
    const first = await page.locator(".secret").textContent();
    expect(await text()).toContain(MARKUP);
    await page.reload();
    expect(await text()).not.toMatch(/whsec_|was added|hunter2/);
    expect(await endpoints()).toMatchObject([{ url: `${url}/old`, events: ["invoice.*"], description: MARKUP }]);

    answers["/old"] = [301, MARKUP, { location: "/new" }];
    await (await ask("Send test event")).getByLabel("Event type").selectOption("invoice.voided");
    await pressTwice("Send");
    expect(await text()).toMatch(/it failed \(301\). Redirects are not followed/);
    expect(await page.locator(".notice pre").textContent()).toBe(MARKUP);
    expect(await page.locator("#injected, script").count()).toBe(0);
    expect(requests).toMatchObject([{ headers: { "x-team": MARKUP }, event: { type: "invoice.voided" } }]);
    const failed = await publish();

    await follow("Edit");
    expect(await field("Headers").inputValue()).toBe("X-Key: ••••••••\nX-Team: ••••••••\n");
    await field("Headers").fill("X-Key: ••••••••");
    await field("URL").fill(`${url}/new`);
    await field("refund.created").check();
    await press("Save");
    await publish("refund.created");
    expect(requests[2]).toMatchObject({ path: "/new", headers: { "x-key": "hunter2" } });
    expect(requests[2].headers["x-team"]).toBeUndefined();
    await follow(failed.id);
    expect(await page.locator(".attempt summary").innerText()).toContain(`${url}/old`);
    await follow(`${url}/new`);

    await ask("Reset secret");
    await pressTwice("Reset now");
    const second = await page.locator(".secret").textContent();
    await page.reload();
    expect(await text()).toMatch(/An old secret still signs too, until .* UTC \(in (23 h 5\d min|1 d)\)/);
    await publish();
    await ask("Stop old secret");
    await press("Stop it now");
    expect(await text()).not.toContain("still signs");
    await publish();
    expect(requests.slice(3).map((request) => [first, second].map((secret) => verifies(secret, request)))).toEqual([
      [true, true],
      [false, true],
    ]);

    await ask("Remove");
    await pressTwice("Remove for good");
    expect(await text()).toMatch(/was removed[\s\S]*No endpoints yet/);
  });

  test("the form reads types as people paste them, and questions or refuses what would lose events", async () => {
    const { server, url, endpoints, publish, merchant } = await world(database);
    await publish("dispute.opened");
    await publish("secret.type", {}, "org_2");
    const { page, open, press, field, text } = await merchant();
    const add = async (address, types) => {
      await open("/endpoints/new");
      await field("URL").fill(address);
      await field("Other types").fill(types);
      await press("Add endpoint");
      return text();
    };
    for (const [address, types, said] of [
      [url, "invoice.payed", "Did you mean invoice.paid?"],
      [url, "invoice", "Did you mean invoice.*?"],
      [url, "dispute", "Did you mean dispute.*?"],
      [url, "invoice*", "invoice* is neither a type"],
      [url, "", "Choose from 1 to 200 event types"],
      [`${url}/a, ${url}/b`, "*", "An endpoint has one URL. Add"],
      [`${url}/a${url}/b`, "*", "a second URL in it"],
      ["http://example.test/", "*", "The URL must start with https:// and be reachable"],
      [MARKUP, "*", "The URL is refused"],
    ]) {
      expect(await add(address, types)).toContain(said);
      expect(await field("URL").inputValue()).toBe(address);
    }
    expect((await page.reload()).status()).toBe(400);
    expect(await endpoints()).toEqual([]);
    expect(await page.content()).not.toMatch(/secret\.type|connected accounts/);

    await add(`${url}/a`, `["invoice.paid"; “customer.created”,dispute.opened ]`);
    expect(await add(`${url}/a/`, "payout.sent")).toMatch(/may never arrive\.\s+Another endpoint has this URL/);
    await Promise.all([page.waitForEvent("load"), field("URL").press("Enter")]);
    await field("Other types").fill("payout.lost");
    await press("Save it anyway");
    expect(await text(), "other questions are asked afresh").toContain("type payout.lost");
    await press("Save it anyway");
    expect((await endpoints()).map(({ events }) => events)).toEqual([
      ["payout.lost"],
      ["invoice.paid", "customer.created", "dispute.opened"],
    ]);

    await page.context().clearCookies();
    await open("/endpoints/new");
    await field("API key").fill(server.key);
    await press("Sign in");
    await field("Organization").first().fill("org_1");
    await field("URL").fill(`${url}/platform`);
    await field("All events").check();
    await field("connected accounts").check();
    await press("Add endpoint");
    expect(await text()).toContain("No account is connected");
  });

  test("a pause says what it discards, and a recovery counts from a given time before it sends", async () => {
    const { server, url, requests, answers, publish, merchant } = await world(database, { retry: "2h" });
    const { id } = await server.addEndpoint(`${url}/a`);
    answers["/a"] = [500];
    const earlier = await publish();
    const { page, open, follow, press, pressTwice, ask, field, text, rows } = await merchant();
    expect((await rows())[0]).toMatch(/Retrying[\s\S]*500 Next try in (1 h \d+ min|2 h)/);
    await open(`/endpoints/${id}`);
    expect(await (await ask("Pause")).innerText()).toContain("This discards 1 delivery");
    await press("Pause now");
    // The field takes whole seconds.
    const since = Math.floor(Date.parse(earlier.created_at) / 1000) * 1000 + 1000;
    await eventually(() => expect(Date.now()).toBeGreaterThan(since));
    const later = [await publish(), await publish()];
    await open("/");
    expect((await rows())[0]).toMatch(/Discarded[\s\S]*The endpoint is paused/);
    await open(`/endpoints/${id}`);
    expect(await text()).toContain("It has missed 3 deliveries");

    answers["/a"] = [200];
    await press("Resume");
    expect(await text()).toMatch(/It missed 3 deliveries[\s\S]*Send 3 deliveries/);
    await follow("Choose another time");
    await field("Events created since").fill(new Date(since).toISOString().slice(0, 19).replace(/:00$/, ""));
    await press("Count them");
    expect(requests).toHaveLength(1);
    await pressTwice("Send 2 deliveries");
    expect(await text()).toContain("Queued 2 deliveries");
    await eventually(() => expect(requests).toHaveLength(3));
    expect(new Set(requests.slice(1).map(({ event }) => event.id))).toEqual(new Set(later.map((event) => event.id)));
    await page.reload();
    expect(await text()).not.toContain("Queued");
  });

  test("a disabled endpoint says so, and resuming it sends what it missed", async () => {
    const { server, url, requests, answers, publish, merchant } = await world(database, {
      retry: "100x1s",
      flags: ["--disable-after", "1s"],
    });
    const { id } = await server.addEndpoint(`${url}/a`);
    answers["/a"] = [500];
    await Promise.all([publish(), publish()]);
    await eventually(async () => expect((await server.api(`/v1/webhook-endpoints/${id}`)).status).toBe("disabled"));
    const { open, press, text } = await merchant();
    await open(`/endpoints/${id}`);
    expect(await text()).toMatch(/Disabled[\s\S]*It has missed 2 deliveries/);
    const before = requests.length;
    answers["/a"] = [200];
    await press("Resume");
    expect(await text()).toContain("It is being sent 2 deliveries");
    await eventually(() => expect(requests).toHaveLength(before + 2));
  });

  test("one endpoint is found among many, failing ones stand out, and an action keeps the list's page", async () => {
    const { server, url, answers, publish } = await world(database, { flags: ["--max-endpoints", "200"] });
    const oldest = await server.addEndpoint(`${url}/Broken`, ["invoice.paid", "refund.craeted"]);
    answers["/Broken"] = [500];
    await publish();
    await Promise.all(Array.from({ length: 101 }, (_, index) => server.addEndpoint(`${url}/${index}`)));
    const { page, open, follow, press, ask, field, text, rows } = await signedIn(server, server.key);
    await open("/endpoints?search=broken");
    expect(await rows()).toEqual([expect.stringMatching(/^Failing[\s\S]*org_1[\s\S]*Failing since/)]);
    await field("URL, description or id").fill("");
    await field("Status").selectOption("failing");
    await press("Filter");
    expect(await rows()).toHaveLength(1);

    await follow(oldest.url);
    expect(await text()).toContain("Did you mean refund.created?");
    await follow("See deliveries");
    await press("Filter");
    expect(await page.locator("[name=endpoint] :checked").innerText()).toContain(oldest.url);

    await open("/endpoints");
    await follow("Older →");
    const [secondPage, removed] = [page.url(), await page.locator("tbody a.main").first().innerText()];
    await follow(removed);
    await follow("Edit");
    await press("Save");
    await ask("Remove");
    await press("Remove for good");
    expect(page.url()).toBe(secondPage);
    expect(await page.locator("tbody a.main").allInnerTexts()).not.toContain(removed);
  });
});
