package lacre

import java.sql.Connection

/** What a handler knows beside the event. */
class Delivery<T> internal constructor(private val run: HandlerRun, private val resource: Class<T>) {
    /** The `webhook-id`. */
    val id: String = run.job.claim.id

    val namespace: String = run.job.claim.namespace

    /** The signed bytes. */
    val body: ByteArray = run.job.body

    /** The servlet's request, or what was given to `handle`. Null in the inbox. */
    val context: Any? = run.job.context

    /** In the inbox, 1 for the first run, 2 for the next. Otherwise always 1. */
    val attempt: Int = run.job.attempt

    /** For `onTransaction`: the transaction that records the id. It commits when the handler returns. */
    val tx: Connection
        get() = run.transaction?.tx ?: throw Fault.TX_NEEDS_OPTION.error()

    /**
     * Records the id inside your own transaction, so that it commits with your writes or not at all. Throws if the
     * lease was lost. Commit before the handler returns.
     */
    fun complete(transaction: Connection) = run.enlist(transaction)

    /** The newest state of this event's object that the inbox has seen. It may be this event's own. */
    fun latest(): Latest<T> {
        val json = run.job.latest?.invoke() ?: throw Fault.LATEST_NEEDS_INBOX.error()
        return Json.read(Json.readerFor(Latest::class.java, resource), json.toByteArray())
    }
}

/** One call of a handler. */
internal class HandlerRun(private val settings: Settings, val job: Job, val transaction: OpenTransaction? = null) {
    /** Whether the handler's own transaction decides if the event is done. */
    @Volatile private var isEnlisted = false
    @Volatile private var isOver = false
    var thrown: Throwable? = null

    fun perform(): Signal {
        thrown = runCatching { job.route.handle(this) }.exceptionOrNull()
        isOver = true
        return when {
            thrown == null -> if (isEnlisted) Signal.ENLISTED else Signal.RETURNED
            isEnlisted -> Signal.FAILED_ENLISTED
            thrown is InterruptedException -> Signal.CANCELLED
            else -> Signal.FAILED
        }
    }

    fun enlist(connection: Connection) {
        val transactions = settings.store.transactions ?: throw Fault.NO_TRANSACTIONS.error()
        if (transaction != null) throw Fault.COMPLETE_IN_TRANSACTION.error()
        if (isOver) throw Fault.COMPLETE_TOO_LATE.error().also { settings.reporter.report(it, job.claim.id) }
        isEnlisted = true
        transactions.enlist(job.claim, connection)
    }
}
