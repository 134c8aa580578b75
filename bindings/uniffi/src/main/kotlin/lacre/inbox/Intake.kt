package lacre

import java.util.concurrent.CompletableFuture

/** Stores events. Those that arrive while a commit is in flight share the next. */
internal class Intake(private val table: InboxTable) {
    private class Arrival(val key: String, val row: String) {
        val isQueued = CompletableFuture<Boolean>()
    }

    private val waiting = ArrayDeque<Arrival>()
    private var writers = 0

    /** True once the event has committed; false if it was there already. */
    fun store(namespace: String, id: String, row: String): Boolean {
        val arrival = Arrival(namespace + FIELD_END + id, row)
        val needsWriter =
            synchronized(this) {
                waiting.add(arrival)
                (writers < BATCHES_AT_ONCE).also { if (it) writers++ }
            }
        if (needsWriter) Background.start { generateSequence(::nextBatch).forEach(::write) }
        try {
            return arrival.isQueued.orUnavailable(STORE_TIMEOUT_MILLIS)
        } catch (error: WebhookException) {
            // The sender will try again, so bodies need not pile up behind a store that is down.
            synchronized(this) { waiting.remove(arrival) }
            throw error
        }
    }

    /** Null ends the writer that asked. */
    @Synchronized
    private fun nextBatch(): List<Arrival>? {
        val batch = mutableListOf(waiting.removeFirstOrNull() ?: return null.also { writers-- })
        var size = batch.first().row.length
        while (batch.size < BATCH_EVENTS && waiting.isNotEmpty()) {
            size += waiting.first().row.length
            if (size > BATCH_BYTES) break
            batch.add(waiting.removeFirst())
        }
        return batch
    }

    /** The limit frees this writer from a connection that hangs. */
    private fun write(batch: List<Arrival>) {
        try {
            val input = batch.joinToString(",", "[", "]") { it.row }
            val answer = table.store.start { table.run("store", input) }.within(STORE_TIMEOUT_MILLIS)
            val queued = answer.split(ROW_END).toMutableSet()
            batch.forEach { it.isQueued.complete(queued.remove(it.key)) }
            if (answer.isNotEmpty()) table.wakeWorkers()
        } catch (error: Throwable) {
            batch.forEach { it.isQueued.completeExceptionally(error) }
        }
    }
}
