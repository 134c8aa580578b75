// The vectors of the flow table, which every host runs.

import { Receiver } from "lacre";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { readVectors, secret, signed } from "./support/fixtures.js";

const DEFAULTS = { claim: "acquired", begin: "acquired", complete: "done", confirm: "done", commit: "done" };
const words = (text = "") => text.split(" ").filter(Boolean);

// A promise cannot be cancelled.
const cases = Object.entries(readVectors("flow.json").cases).filter(([, { handler }]) => handler !== "cancel");

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function scriptedStore(script, calls, replied) {
  const call = (name, read) => async () => {
    calls.push(name);
    const [answer, late] = words(script[name] ?? DEFAULTS[name]).reverse();
    if (late) await replied;
    if (answer === "fail") throw new Error("down");
    return read?.(answer);
  };
  const isDone = (answer) => answer === "done";
  const transaction = { tx: {}, commit: call("commit"), rollback: call("rollback"), abandon: call("abandon") };
  const begin = call("begin", (answer) => (answer === "acquired" ? transaction : answer));
  return {
    claim: call("claim", String),
    complete: call("complete", isDone),
    confirm: call("confirm", isDone),
    ...Object.fromEntries(["renew", "release", "enlist"].map((name) => [name, call(name)])),
    transactions: () => ({ begin, count: { underWay: 0 } }),
  };
}

test.each(cases)("%s", async (_, vector) => {
  const [calls, reports] = [[], []];
  let reply;
  const replied = new Promise((resolve) => {
    reply = resolve;
  });
  let afterwards = () => {};
  const actions = {
    throw: () => Promise.reject(new Error("no stock")),
    enlist: (delivery) => delivery.complete({}),
    outlast: () => (vector.transaction ? replied : new Promise((resolve) => setTimeout(resolve, 150))),
    enlist_late(delivery) {
      afterwards = () => expect(() => delivery.complete({})).toThrow(/after the handler ended/);
    },
  };
  async function handler(_, delivery) {
    calls.push("handle");
    for (const action of words(vector.handler)) await actions[action](delivery);
  }
  const store = scriptedStore(vector.store ?? {}, calls, replied);
  const receiver = new Receiver({
    secret,
    store,
    namespace: "flow",
    lease: 0.3,
    onError: (_, { code }) => reports.push(code),
  });
  receiver.on("*", handler, { transaction: vector.transaction });

  receiver.handle(...signed()).then(reply);
  await vi.runAllTimersAsync();
  afterwards();
  expect([(await replied).outcome, calls, reports]).toEqual([vector.reply, words(vector.calls), words(vector.reports)]);
});
