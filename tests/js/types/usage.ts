import { createServer } from "node:http";
import { MemoryStore, PostgresStore, Receiver, RedisStore, Webhook } from "lacre";
import { sampleEvent } from "lacre/testing";
import { createClient } from "redis";

const receiver = new Receiver({ secret: process.env.SECRET, store: new MemoryStore() })
  .on("invoice.paid", (event) => {
    event.data.object.amount_paid satisfies number;
    event.data.object.status === "a_new_status";
    // @ts-expect-error: misspelt
    event.data.object.amount_payed;
  })
  .on("payment_intent.succeeded", (event) => event.data.object.amount_received satisfies number)
  .on("customer.*", (event) => event.data.previous_attributes?.email satisfies string | null | undefined)
  .on("subscription.*", (_, { latest }) => {
    latest().object.status satisfies string;
    // @ts-expect-error: misspelt
    latest().object.state;
  })
  .on("dispute.created", (event) => event.data.object.anything satisfies unknown)
  .on("*", (event) => {
    // @ts-expect-error: not every resource has one
    event.data.object.amount satisfies number;
    if (event.type === "refund.created") event.data.object.amount satisfies number;
  });

createServer(receiver.node);
receiver.fetch satisfies (request: Request) => Promise<Response>;

new Receiver<{ SECRET: string }>(({ env }) => ({ secret: env.SECRET, store: new RedisStore(createClient()) })).on(
  "*",
  // @ts-expect-error: not a binding
  (_, delivery) => delivery.context.env.SECRETS,
);
new Receiver({ secret: "", store: new PostgresStore(async () => []), envelope: false }).on(
  "invoice.paid",
  (event) => event.anything,
);

createServer((request) => {
  const webhook = new Webhook(process.env.SECRET);
  webhook.verify("", new Headers()) as { type: string };
  const event = webhook.verifyEvent(Buffer.from(""), request.headers);
  if (event.type === "charge.failed") event.data.object.payment_error?.code satisfies string | undefined;
});

sampleEvent("invoice.paid", { data: { object: { amount_paid: 1 } } }).data.object.amount_due satisfies number;
// @ts-expect-error: misspelt
sampleEvent("invoice.paid", { data: { object: { amount_payed: 1 } } });
