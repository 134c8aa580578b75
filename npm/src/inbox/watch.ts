// Looks now and then for events that no worker takes, and tells the inbox of events handled without it.

import { coded } from "../errors.js";
import { WATCH_EVERY_MILLIS } from "../generated/rules.js";
import { report } from "../receiver/report.js";
import type { Settings } from "../receiver/settings.js";
import { hasInbox, query } from "./entries.js";
import { type InboxTable, perDatabase } from "./table.js";

const turnsOf = /* @__PURE__ */ perDatabase(() => ({ absentUntil: 0, nextAt: new Map<string, number>() }));

/** Gives nothing to await unless a look is due. */
export function watchInbox(settings: Settings): Promise<void> | undefined {
  const table = settings.store.inbox;
  if (!table) return;
  const [turns, now] = [turnsOf(table), Date.now()];
  if ((!settings.inbox && now < turns.absentUntil) || now < (turns.nextAt.get(settings.namespace) ?? 0)) return;
  turns.nextAt.set(settings.namespace, now + WATCH_EVERY_MILLIS);
  // The event is safe by now, and the next one reports a store that stays down.
  return look(settings, table, now).catch(() => undefined);
}

async function look({ inbox, namespace, onError }: Settings, table: InboxTable, now: number): Promise<void> {
  const turns = turnsOf(table);
  if (!inbox && !(await hasInbox(table))) {
    turns.absentUntil = now + WATCH_EVERY_MILLIS;
    turns.nextAt.clear();
    return;
  }
  const { again, stalled } = await query(table, "watch", namespace, { direct: !inbox });
  turns.nextAt.set(namespace, now + again);
  if (stalled) await report(onError, coded(stalled), { code: "inbox_stalled" });
}
