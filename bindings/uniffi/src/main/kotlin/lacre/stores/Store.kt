package lacre

import java.sql.Connection
import java.time.Duration
import java.util.concurrent.CompletableFuture
import java.util.concurrent.atomic.AtomicInteger

/** One attempt's hold on an event. Its token is unique, so a late attempt cannot end the retry's claim. */
data class Claim(val namespace: String, val id: String, val token: String)

enum class ClaimState(internal val signal: Signal) {
    ACQUIRED(Signal.ACQUIRED),
    IN_PROGRESS(Signal.IN_PROGRESS),
    DONE(Signal.DONE),
}

/** Remembers which events are being handled and which are done. Each method is atomic, and any thread may call it. */
abstract class Store {
    /** Takes a lease if the id is free. */
    @Throws(Exception::class) abstract fun claim(claim: Claim, lease: Duration): ClaimState

    /** Starts the lease afresh, if it is still this holder's. */
    @Throws(Exception::class) abstract fun renew(claim: Claim, lease: Duration)

    /** Records the id as done. False if another attempt has taken it. */
    @Throws(Exception::class) abstract fun complete(claim: Claim): Boolean

    /** Gives the lease back, if it is still this holder's. */
    @Throws(Exception::class) abstract fun release(claim: Claim)

    /** Drops a done id. */
    @Throws(Exception::class) abstract fun forget(namespace: String, id: String)

    internal open val transactions: Transactions? = null

    internal open val inbox: InboxTable? = null

    /** How long a done id is kept; null for good. */
    internal open val retentionMillis: Long? = null

    /** Starts a call to this store that its caller can stop waiting for. */
    internal open fun <T> start(call: () -> T): CompletableFuture<T> = Background.start(call)

    /** The answer to such a call. */
    internal fun <T> ask(limitMillis: Long = STORE_TIMEOUT_MILLIS, call: () -> T): T =
        start(call).orUnavailable(limitMillis)
}

/** Any failure is `store_unavailable`, and so is silence past the limit. */
internal fun <T> CompletableFuture<T>.orUnavailable(limitMillis: Long): T =
    try {
        within(limitMillis)
    } catch (cause: Throwable) {
        if (cause is InterruptedException) Thread.currentThread().interrupt()
        throw cause as? WebhookSetupException ?: Fault.STORE_UNAVAILABLE.error(cause)
    }

/** What a store can do if the handler's writes go to its database. */
internal abstract class Transactions {
    /** The attempts that have, or wait for, a transaction of this store's. */
    val underWay = AtomicInteger()

    /** Opens a transaction and takes the id in it. Only if the id is acquired does it stay open, and go to [onOpen]. */
    abstract fun begin(claim: Claim, lease: Duration, onOpen: (OpenTransaction) -> Unit): ClaimState

    /** Completes the claim inside the handler's own transaction, and throws if the lease was lost. */
    abstract fun enlist(claim: Claim, connection: Connection)

    /** Whether this holder recorded the id. */
    abstract fun confirm(claim: Claim): Boolean
}

/** A transaction of lacre's that has taken an id. However it ends, its connection is given back. */
internal interface OpenTransaction {
    /** What the handler writes through. */
    val tx: Connection

    /** Records the id and commits, or else rolls back and throws. */
    fun commit()

    fun rollback()

    /** Ends it under a handler that is still running. */
    fun abandon()
}
