// The last part of `make demo`: an Express app on the inbox, and a sender whose events come in the wrong order.

import assert from "node:assert";
import { once } from "node:events";
import express from "express";
import { generateSecret, MemoryStore, Receiver } from "lacre";
import { sampleEvent, signedRequest } from "lacre/testing";

const say = (who, text) => console.log(`   ${who.padEnd(7)} | ${text}`);
const [secret, plans] = [generateSecret(), new Map()];
let saved;

const receiver = new Receiver({ secret, store: new MemoryStore(), inbox: { retry: "none" }, onError() {} })
  .on("subscription.*", ({ data }, { latest }) => {
    saved = latest().object.status;
    say("worker", `the event says ${data.object.status}; latest() says ${saved}, which is saved`);
  })
  .on("invoice.paid", ({ data }) => {
    if (!plans.has("monthly")) throw new Error("there is no plan named monthly");
    say("worker", `credited ${data.object.amount_paid} centavos`);
  });

const server = express().post("/hooks", receiver.node).listen(0, "127.0.0.1");
await once(server, "listening");

async function deliver(event, label) {
  const request = signedRequest(secret, event);
  const url = `http://127.0.0.1:${server.address().port}/hooks`;
  const response = await fetch(url, { method: "POST", headers: request.headers, body: await request.text() });
  say("sender", `${label}: ${response.status} ${response.headers.get("lacre-outcome")}`);
  await receiver.drain();
}

console.log("\n7. A subscription was activated, then canceled. The events arrive the other way round.");
for (const [status, time] of [
  ["canceled", "2026-11-03T12:31:00Z"],
  ["active", "2026-11-03T12:30:00Z"],
]) {
  const object = { status, updated_at: time };
  await deliver(sampleEvent("subscription.updated", { created_at: time, data: { object } }), status);
}
assert.equal(saved, "canceled");

console.log("\n8. A handler has a bug. The inbox keeps the event, and runs it after the fix.");
await deliver(sampleEvent("invoice.paid"), "invoice.paid");
const [failed] = await receiver.inbox.list({ status: "failed" });
say("inbox", `${failed.type} is ${failed.status}: ${failed.error}`);
plans.set("monthly", {});
say("inbox", `fixed, and ${await receiver.inbox.retry(failed.id)} event is queued again`);
assert.equal((await receiver.drain()).done, 1);
server.close();
