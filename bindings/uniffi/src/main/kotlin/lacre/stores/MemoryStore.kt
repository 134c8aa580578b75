package lacre

import java.time.Duration
import java.util.concurrent.CompletableFuture
import lacre.core.Memory

/**
 * Claims in this process's memory. A restart or a second process defeats it.
 *
 * It keeps `capacity` done ids (100,000 by default), each for `retention` (35 days).
 */
class MemoryStore
@JvmOverloads
constructor(retention: Duration = Duration.ofSeconds(VOLATILE_RETENTION_SECONDS), capacity: Int? = null) : Store() {
    private val memory = callCore { Memory(capacity?.toDouble(), retention.inSeconds()) }

    override val retentionMillis = callCore { lacre.core.retentionMillis(retention.inSeconds()) }

    override val inbox: InboxTable =
        object : InboxTable(this, isLocal = true, connections = null) {
            override fun run(operation: String, input: String) = callCore { memory.inbox(operation, input, now()) }
        }

    override fun claim(claim: Claim, lease: Duration) = ClaimState.valueOf(run(Operation.CLAIM, claim, lease).name)

    override fun renew(claim: Claim, lease: Duration) {
        run(Operation.RENEW, claim, lease)
    }

    override fun complete(claim: Claim) = run(Operation.COMPLETE, claim) == Signal.DONE

    override fun release(claim: Claim) {
        run(Operation.RELEASE, claim)
    }

    override fun forget(namespace: String, id: String) {
        run(Operation.FORGET, Claim(namespace, id, ""))
    }

    /** Memory answers at once, so it needs no other thread. */
    override fun <T> start(call: () -> T): CompletableFuture<T> = CompletableFuture.supplyAsync(call, Runnable::run)

    private fun run(operation: Operation, claim: Claim, lease: Duration = Duration.ZERO): Signal = callCore {
        val (namespace, id, token) = claim
        val signal = memory.run(operation.ordinal.toUByte(), namespace, id, token, lease.toMillis().toUInt(), now())
        Signal.entries[signal.toInt()]
    }

    private fun now() = System.currentTimeMillis().toULong()
}
