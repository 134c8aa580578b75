import { bigint, pgTable, text } from "drizzle-orm/pg-core";

export const takings = pgTable("takings", {
  paymentIntent: text("payment_intent").notNull(),
  centavos: bigint({ mode: "number" }).notNull(),
});

export const subscriptions = pgTable("subscriptions", {
  id: text().primaryKey(),
  status: text().notNull(),
});
