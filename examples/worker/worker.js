import { D1Store, Receiver } from "lacre";

const receiver = new Receiver(({ env }) => ({
  secret: env.WEBHOOK_SECRET,
  store: new D1Store(env.DB),
  namespace: "orders",
  expect: { livemode: env.WEBHOOK_MODE !== "test" },
  inbox: true,
}));

receiver.on("payment.intent.*", async (event, delivery) => {
  const { DB } = delivery.context.env;
  const { object, certain } = delivery.latest();
  const { id, status } = certain ? object : await fetchPaymentIntent(delivery.context.env, object.id);
  const writes = [DB.prepare("REPLACE INTO orders VALUES (?, ?)").bind(id, status)];
  if (event.type === "payment.intent.succeeded") {
    writes.push(DB.prepare("INSERT INTO takings VALUES (?, ?)").bind(id, event.data.object.amount_received));
  }
  // A batch is one transaction: the status, the money and the event's id commit together.
  await DB.batch([...writes, delivery.statement()]);
});

async function fetchPaymentIntent(env, id) {
  const headers = { authorization: `Bearer ${env.CHARGEFY_API_KEY}` };
  const response = await fetch(`${env.CHARGEFY_API_URL}/v1/payment-intents/${encodeURIComponent(id)}`, { headers });
  if (!response.ok) throw new Error(`Chargefy answered ${response.status}`);
  return response.json();
}

export default {
  fetch: receiver.worker,
  scheduled: (_controller, env, ctx) => receiver.drain({ seconds: 25 }, { env, ctx }),
};
