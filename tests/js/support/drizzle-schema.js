import { pgTable, text } from "drizzle-orm/pg-core";

export const payments = pgTable("payments", { event: text() });
