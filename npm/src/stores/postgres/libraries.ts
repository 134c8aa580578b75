// Each library's pool or transaction, known by a member that only it has.

import { INBOX } from "../../generated/inbox.js";
import { POOL_TIMEOUT_MILLIS } from "../../generated/rules.js";
import type { Listen } from "../../inbox/table.js";
import { guarded, type Refuse } from "../guard.js";
import type { Foreign } from "../store.js";
import { type Driver, holdOpen } from "./driver.js";
import { isInTransaction, pgDriver, rowsOf } from "./pg.js";
import { ignoreBreak } from "./prepared.js";

const WRITES = /^\s*(insert|update|delete|create|upsert|\$executeRaw)/i;

export function driverOf(client: Foreign): Driver | undefined {
  if (typeof client?.$queryRawUnsafe === "function") return prisma(client);
  if (typeof client?.executeQuery === "function") return kysely(client);
  if (typeof client?.query === "function") return pgDriver(client);
  if (typeof client?.unsafe === "function") return postgresJs(client);
  if (client?.session?.client) return drizzle(client);
  if (typeof client === "function") return { client, query: async (...query) => rowsOf(await client(...query)) };
  return undefined;
}

function postgresJs(sql: Foreign): Driver {
  const open = (refuse: Refuse) =>
    holdOpen<Foreign>(
      (body) => sql.begin(body),
      (transaction, isOpen, writes) => {
        const apply = (tag: Foreign, _: unknown, args: Foreign[]) =>
          WRITES.test(args[0]?.raw?.[0]) ? writes.untilUsed(tag(...args)) : tag(...args);
        return { ...postgresJs(transaction), tx: new Proxy(guarded(transaction, isOpen, refuse), { apply }) };
      },
    );
  const listen: Listen = (onEvent, onState) => {
    // The worker polls if this fails, and reports a database that is down.
    const listening = sql.listen(INBOX.channel, onEvent, () => onState(true));
    listening.catch(() => undefined);
    return () => void listening.then(({ unlisten }: Foreign) => unlisten()).catch(() => undefined);
  };
  const query: Driver["query"] = async (text, parameters) => sql.unsafe(text, parameters);
  return { client: sql, query, ...("reserve" in sql && { open, listen, connections: sql.options.max }) };
}

function drizzle(db: Foreign): Driver | undefined {
  const underneath = driverOf(db.session.client);
  const open = (refuse: Refuse) =>
    holdOpen<Foreign>(
      (body) => db.transaction(body),
      (tx, isOpen, writes) => {
        const { client } = tx.session;
        if (client.on && !client.listeners("error").includes(ignoreBreak)) client.on("error", ignoreBreak);
        // On `pg`, Drizzle ends the transaction through the client that the handler uses.
        const isAllowed = (method: unknown, [query]: Foreign[]) =>
          (isOpen() && isInTransaction(client)) || method === "release" || /^(commit|rollback)$/.test(query?.text);
        tx.session.client = guarded(client, isAllowed, refuse);
        writes.watchBuilders(tx, ["insert", "update", "delete", "execute"]);
        return { ...(driverOf(client) as Driver), tx, sever: () => client.connection?.stream.destroy() };
      },
    );
  return underneath && { ...underneath, open: underneath.open && open };
}

function kysely(db: Foreign): Driver {
  const query: Driver["query"] = async (sql, parameters) => {
    const node = { kind: "RawNode", sqlFragments: [sql], parameters: [] };
    return (await db.withoutPlugins().executeQuery({ sql, parameters, query: node, queryId: { queryId: "lacre" } }))
      .rows;
  };
  const open = (refuse: Refuse) =>
    holdOpen<Foreign>(
      (body) => db.transaction().execute(body),
      (transaction, isOpen, writes) => {
        const tx = transaction.withPlugin({
          transformQuery: ({ node }: Foreign) => (isOpen() ? node : refuse()),
          transformResult: ({ result }: Foreign) => result,
        });
        writes.watchBuilders(tx, ["insertInto", "updateTable", "deleteFrom"]);
        return { ...kysely(transaction), tx };
      },
    );
  return { client: db, query, open: db.isTransaction ? undefined : open };
}

function prisma(client: Foreign): Driver {
  const open = (refuse: Refuse, timeout: number) =>
    holdOpen<Foreign>(
      (body) => client.$transaction(body, { timeout, maxWait: POOL_TIMEOUT_MILLIS }),
      (transaction, isOpen, writes) => {
        // The transaction and each of its models.
        const watched = (owner: Foreign): unknown =>
          new Proxy(guarded(owner, isOpen, refuse), {
            get(guard, name) {
              if (typeof name === "string" && owner[name]?.findMany) return watched(owner[name]);
              if (!WRITES.test(String(name)) || typeof owner[name] !== "function") return guard[name];
              return (...args: unknown[]) => writes.untilUsed(guard[name](...args));
            },
          });
        return { ...prisma(transaction), tx: watched(transaction) };
      },
    );
  const query: Driver["query"] = async (sql, parameters) => client.$queryRawUnsafe(sql, ...parameters);
  return { client, query, open: client.$connect ? open : undefined };
}
