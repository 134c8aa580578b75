import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { Receiver } from "lacre";
import { sampleEvent } from "lacre/testing";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { secret, signed } from "./support/fixtures.js";
import { isSql, openStore, STORES } from "./support/stores.js";

const folder = mkdtempSync(`${tmpdir()}/lacre-`);
afterAll(() => rmSync(folder, { recursive: true }));

describe.each(STORES.filter((kind) => kind !== "memory"))("%s", (kind) => {
  const file = `${folder}/${randomUUID()}.db`;
  // In a process group of its own, so that its `kill -9` takes its workerd too.
  const start = (namespace, mode) =>
    fork(new URL("support/racer.js", import.meta.url), [kind, file, namespace, mode], { detached: true, execArgv: [] });

  async function race(namespace, mode) {
    await (await openStore[kind]({}, file)).close();
    const racers = Array.from({ length: 4 }, () => start(namespace, mode));
    await Promise.all(racers.map((racer) => once(racer, "message")));
    const results = await Promise.all(racers.map((racer) => racer.send("go") && once(racer, "message")));
    expect([200, 409]).toEqual(expect.arrayContaining(results.flatMap(([result]) => result.statuses)));
    return results.flatMap(([result]) => result.ran);
  }

  // One workerd owns a local D1, so it cannot be raced from several. The ORMs run the same statements as their drivers.
  if (!/d1|drizzle|kysely|prisma/.test(kind)) {
    test("four processes racing over 1,000 events run each once", { timeout: 180_000 }, async () => {
      const ran = await race(randomUUID(), "race");
      expect([ran.length, new Set(ran).size]).toEqual([1000, 1000]);
    });
  }

  if (isSql(kind) && kind !== "d1") {
    test("32 copies at once from four processes leave one row", async () => {
      const namespace = randomUUID();
      expect(await race(namespace, "copies")).toEqual([namespace]);
      const { payments, close } = await openStore[kind]({}, file);
      onTestFinished(close);
      expect(await payments(namespace)).toBe(1);
    });

    test.each([
      ["die-in-transaction", 0, "handled"],
      ["die-before-reply", 1, "duplicate"],
    ])("%s leaves %i rows, and no lease to wait for", async (mode, rows, expected) => {
      const namespace = randomUUID();
      expect(await once(start(namespace, mode), "exit")).toEqual([null, "SIGKILL"]);
      const { store, insert, payments, close } = await openStore[kind]({}, file);
      onTestFinished(close);
      expect(await payments(namespace)).toBe(rows);
      const receiver = new Receiver({ secret, store, namespace });
      receiver.on("*", (event, { tx }) => insert(tx, event.id), { transaction: true });
      const { outcome } = await receiver.handle(...signed(sampleEvent("invoice.paid", { id: namespace })));
      expect([outcome, await payments(namespace)]).toEqual([expected, 1]);
    });
  }

  const deaths = [
    ["die-in-handler", "handled"],
    ...(isSql(kind)
      ? [
          ["die-before-commit", "handled"],
          ["die-after-commit", "duplicate"],
        ]
      : []),
  ];

  if (/kysely|prisma|drizzle-/.test(kind)) return;

  test.each(deaths)("after %s, the redelivery is %s", async (mode, expected) => {
    const namespace = randomUUID();
    expect(await once(start(namespace, mode), "exit")).toEqual([null, "SIGKILL"]);
    const { store, pay, payments, close } = await openStore[kind]({}, file);
    onTestFinished(close);
    const receiver = new Receiver({ secret, store, namespace }).on("*", (_, delivery) => pay?.(delivery, () => {}));
    const redeliver = async () =>
      (await receiver.handle(...signed(sampleEvent("invoice.paid", { id: namespace })))).outcome;
    if (expected === "handled") expect(await redeliver()).toBe("in_progress");
    await expect.poll(redeliver, { timeout: 10_000, interval: 200 }).toBe(expected);
    if (pay) expect(await payments(namespace)).toBe(1);
  });
});
