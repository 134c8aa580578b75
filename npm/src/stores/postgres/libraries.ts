// Each library's pool or transaction, known by a member that only it has.

import { INBOX } from "../../generated/inbox.js";
import { POOL_TIMEOUT_MILLIS } from "../../generated/rules.js";
import type { Listen } from "../../inbox/table.js";
import { guarded } from "../guard.js";
import type { Foreign } from "../store.js";
import { type Driver, holdOpen } from "./driver.js";
import { ignoreBreak, isInTransaction, pgDriver, rowsOf } from "./pg.js";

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
  const open = () =>
    holdOpen<Foreign>(
      (body) => sql.begin(body),
      (transaction, isOpen) => ({ ...postgresJs(transaction), tx: guarded(transaction, isOpen) }),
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
  const adapt = (tx: Foreign, isOpen: () => boolean) => {
    const { client } = tx.session;
    if (client.on && !client.listeners("error").includes(ignoreBreak)) client.on("error", ignoreBreak);
    // On `pg`, Drizzle ends the transaction through the client that the handler uses.
    const isEnding = (method: unknown, [query]: Foreign[]) =>
      method === "release" || /^(commit|rollback)$/.test(query?.text);
    tx.session.client = guarded(client, (...call) => (isOpen() && isInTransaction(client)) || isEnding(...call));
    return { ...(driverOf(client) as Driver), tx, sever: () => client.connection?.stream.destroy() };
  };
  return (
    underneath && { ...underneath, open: underneath.open && (() => holdOpen((body) => db.transaction(body), adapt)) }
  );
}

function kysely(db: Foreign): Driver {
  const query: Driver["query"] = async (sql, parameters) => {
    const node = { kind: "RawNode", sqlFragments: [sql], parameters: [] };
    return (await db.withoutPlugins().executeQuery({ sql, parameters, query: node, queryId: { queryId: "lacre" } }))
      .rows;
  };
  const adapt = (transaction: Foreign, isOpen: () => boolean) => {
    const plugin = { transformQuery: ({ node }: Foreign) => node, transformResult: ({ result }: Foreign) => result };
    const guard = guarded(plugin, (method) => method === "transformResult" || isOpen());
    return { ...kysely(transaction), tx: transaction.withPlugin(guard) };
  };
  const open = () => holdOpen((body) => db.transaction().execute(body), adapt);
  return { client: db, query, open: db.isTransaction ? undefined : open };
}

function prisma(client: Foreign): Driver {
  const open = (timeout: number) =>
    holdOpen<Foreign>(
      (body) => client.$transaction(body, { timeout, maxWait: POOL_TIMEOUT_MILLIS }),
      (tx) => ({ ...prisma(tx), tx }),
    );
  const query: Driver["query"] = async (sql, parameters) => client.$queryRawUnsafe(sql, ...parameters);
  return { client, query, open: client.$connect ? open : undefined };
}
