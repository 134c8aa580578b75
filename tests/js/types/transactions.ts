import { PrismaPg } from "@prisma/adapter-pg";
import { type Prisma, PrismaClient } from "@prisma/client";
import { drizzle } from "drizzle-orm/node-postgres";
import { integer, pgTable } from "drizzle-orm/pg-core";
import { Kysely, PostgresDialect, type Transaction } from "kysely";
import { PostgresStore, Receiver } from "lacre";
import { Pool, type PoolClient } from "pg";
import postgres from "postgres";

const [options, transaction, pool] = [{ secret: "", namespace: "shop" }, true, new Pool()] as const;
const takings = pgTable("takings", { centavos: integer() });

new Receiver({ ...options, store: new PostgresStore(drizzle(pool)) })
  .on("invoice.paid", ({ data }, { tx }) => tx.insert(takings).values({ centavos: data.object.amount_paid }), {
    transaction,
  })
  // @ts-expect-error: misspelt
  .on("charge.succeeded", (_, { tx }) => tx.insert(takings).values({ centavo: 1 }), { transaction: true })
  // @ts-expect-error: only with the option
  .on("refund.created", (_, delivery) => delivery.tx);

type Shop = { takings: { centavos: number } };
const kysely = new Kysely<Shop>({ dialect: new PostgresDialect({ pool }) });
const prisma = new PrismaClient({ adapter: new PrismaPg(pool) });

/** Fails for `any` too. */
type Exactly<Given, Wanted> = 0 extends 1 & Given ? never : Given extends Wanted ? Given : never;
const is =
  <Wanted>() =>
  <Given>(_: Given & Exactly<Given, Wanted>) =>
    undefined;

new Receiver({ ...options, store: new PostgresStore(pool) }).on("*", (_, { tx }) => is<PoolClient>()(tx), {
  transaction,
});
new Receiver({ ...options, store: new PostgresStore(kysely) }).on("*", (_, { tx }) => is<Transaction<Shop>>()(tx), {
  transaction,
});
new Receiver({ ...options, store: new PostgresStore(prisma) }).on(
  "*",
  (_, { tx }) => is<Prisma.TransactionClient>()(tx),
  { transaction },
);
new Receiver(() => ({ ...options, store: new PostgresStore(postgres()) })).on(
  "*",
  (_, { tx }) => is<postgres.TransactionSql>()(tx),
  { transaction },
);
