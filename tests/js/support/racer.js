// A receiver in a process of its own: racer.js STORE FILE NAMESPACE MODE

import { Receiver } from "lacre";
import { sampleEvent } from "lacre/testing";
import { secret, signed } from "./fixtures.js";
import { isSqlite, openStore } from "./stores.js";

const [kind, file, namespace, mode] = process.argv.slice(2);
const { store, pay, insert, close } = await openStore[kind]({}, file);
const die = () => process.kill(0, "SIGKILL");
const ran = [];

const handlers = {
  race: async (event) => ran.push(event.id),
  "die-in-handler": die,
  "die-before-commit": (_, delivery) => pay(delivery, die),
  "die-after-commit": (_, delivery) => pay(delivery, () => {}).then(die),
};
const inTransaction = {
  copies: (event, { tx }) => ran.push(event.id) && insert(tx, event.id),
  "die-in-transaction": (event, { tx }) =>
    isSqlite(kind) ? die(insert(tx, event.id)) : insert(tx, event.id).then(die),
  "die-before-reply": (event, { tx }) => insert(tx, event.id),
};
const receiver = new Receiver({ secret, store, namespace, lease: mode.startsWith("die") && mode in handlers ? 3 : 60 });
receiver.on("*", handlers[mode] ?? inTransaction[mode], { transaction: mode in inTransaction });
const deliver = async (id) => (await receiver.handle(...signed(sampleEvent("invoice.paid", { id })))).status;

if (mode.startsWith("die")) {
  await deliver(namespace).then(die);
} else {
  process.send("ready");
  await new Promise((resolve) => process.once("message", resolve));
  const statuses = [];
  if (mode === "race") for (let index = 0; index < 1000; index++) statuses.push(await deliver(`evt_${index}`));
  else statuses.push(...(await Promise.all(Array.from({ length: 8 }, () => deliver(namespace)))));
  await close();
  process.send({ ran, statuses: [...new Set(statuses)] }, () => process.disconnect());
}
