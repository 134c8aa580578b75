import { drizzle } from "drizzle-orm/node-postgres";
import { PostgresStore, Receiver } from "lacre";
import pg from "pg";
import { subscriptions, takings } from "./schema.js";

// Without the listener, pg ends the process when the database restarts.
const db = drizzle(new pg.Pool({ connectionString: process.env.DATABASE_URL }).on("error", console.error));

// A function, since the secret is unset while `next build` loads this file.
export const receiver = new Receiver(() => ({
  secret: process.env.WEBHOOK_SECRET,
  store: new PostgresStore(db),
  namespace: "billing",
  expect: { livemode: process.env.WEBHOOK_MODE !== "test" },
  inbox: true,
}));

receiver.on(
  "payment.intent.succeeded",
  ({ data: { object } }, { tx }) =>
    tx.insert(takings).values({ paymentIntent: object.id, centavos: object.amount_received }),
  { transaction: true },
);

receiver.on(
  "subscription.*",
  async (_event, { tx, latest }) => {
    const { object, certain } = latest();
    const { id, status } = certain ? object : await fetchSubscription(object.id);
    await tx
      .insert(subscriptions)
      .values({ id, status })
      .onConflictDoUpdate({ target: subscriptions.id, set: { status } });
  },
  { transaction: true },
);

async function fetchSubscription(id) {
  const headers = { authorization: `Bearer ${process.env.CHARGEFY_API_KEY}` };
  const response = await fetch(`${process.env.CHARGEFY_API_URL}/v1/subscriptions/${encodeURIComponent(id)}`, {
    headers,
  });
  if (!response.ok) throw new Error(`Chargefy answered ${response.status}`);
  return response.json();
}
