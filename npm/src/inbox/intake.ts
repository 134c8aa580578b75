// Stores events. Those that arrive together share a commit.

import { core } from "#backend";
import { callCore } from "../errors.js";
import { INBOX } from "../generated/inbox.js";
import type { Settings } from "../receiver/settings.js";
import { ask, FIELD_END, type InboxTable, perDatabase, ROW_END } from "./table.js";
import { wakeWorkers } from "./worker.js";

type Stored = "queued" | "duplicate";

interface Arrival {
  /** How the store's answer names it. */
  key: string;
  row: string;
  resolve(outcome: Stored): void;
  reject(error: unknown): void;
}

const queueOf = /* @__PURE__ */ perDatabase(() => ({ waiting: [] as Arrival[], batches: 0, isGathering: false }));

/** Settles once the event has committed. One that is not signed does not revive a failed event. */
export function storeEvent(settings: Settings, id: string, body: Uint8Array, isSigned: boolean): Promise<Stored> {
  const { namespace, envelope, typeField, inboxTable: table } = settings;
  const row = callCore(() => core.inboxRow(namespace, id, body, envelope, isSigned, typeField));
  return new Promise((resolve, reject) => {
    const arrival = { key: namespace + FIELD_END + id, row, resolve, reject };
    if (!table.gather) return void commit(table, [arrival]);
    const queue = queueOf(table);
    queue.waiting.push(arrival);
    if (queue.isGathering) return;
    queue.isGathering = true;
    table.gather(() => {
      queue.isGathering = false;
      commitWaiting(table);
    });
  });
}

async function commitWaiting(table: InboxTable): Promise<void> {
  const queue = queueOf(table);
  if (queue.batches >= INBOX.batches_at_once) return;
  queue.batches++;
  while (queue.waiting.length) await commit(table, takeBatch(queue.waiting));
  queue.batches--;
}

function takeBatch(waiting: Arrival[]): Arrival[] {
  let bytes = 0;
  const isOver = ({ row }: Arrival, index: number) => {
    bytes += row.length;
    return index >= INBOX.batch_events || (index > 0 && bytes > INBOX.batch_bytes);
  };
  const end = waiting.findIndex(isOver);
  return waiting.splice(0, end < 0 ? waiting.length : end);
}

async function commit(table: InboxTable, batch: Arrival[]): Promise<void> {
  try {
    const answer = await ask(table, "store", `[${batch.map(({ row }) => row)}]`);
    const queued = new Set(answer.split(ROW_END));
    for (const { key, resolve } of batch) resolve(queued.delete(key) ? "queued" : "duplicate");
    if (answer) wakeWorkers(table);
  } catch (error) {
    for (const { reject } of batch) reject(error);
  }
}
