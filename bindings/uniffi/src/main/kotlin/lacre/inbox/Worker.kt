package lacre

import kotlin.concurrent.thread

/** Runs an inbox's events as they fall due. Until it is closed, it keeps the JVM running. */
class Worker internal constructor(private val shift: Shift) : AutoCloseable {
    private val thread = thread(name = "lacre-worker") { shift.run() }

    /** Starts nothing more, and waits for the handlers that are running. */
    override fun close() {
        shift.stop()
        thread.join()
    }
}

/** How many events a drain left in each status. Those that are [pending] await a retry. */
data class Drained(val done: Int, val failed: Int, val unhandled: Int, val pending: Int)
