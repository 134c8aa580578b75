package lacre

/** Handles one event. If it throws, the event is tried again. Its work must be over when it returns. */
fun interface Handler<T> {
    @Throws(Exception::class) fun handle(event: TypedEvent<T>, delivery: Delivery<T>)
}

/** A receiver's handlers. Adding one makes a new set, so that a request sees all of the old or all of the new. */
internal class Routes(private val settings: Settings, val all: List<Route<*>> = emptyList()) {
    /** The core answers with an index into [all]. */
    val entrance = Direct.Entrance(settings.gate(all.map { it.type.pattern }))

    fun <T> with(type: EventType<T>, isTransactional: Boolean, handler: Handler<T>): Routes {
        callCore { entrance.gate.check(type.pattern, type.isUnlisted) }
        if (isTransactional && settings.store.transactions == null) throw Fault.NO_OWN_TRANSACTIONS.error()
        return Routes(settings, all + Route(type, isTransactional, handler, settings.envelope))
    }
}

internal class Route<T>(
    val type: EventType<T>,
    val isTransactional: Boolean,
    private val handler: Handler<T>,
    private val hasEnvelope: Boolean,
) {
    private val reader =
        if (hasEnvelope) Json.readerFor(TypedEvent::class.java, type.resource) else Json.mapper.readerFor(type.resource)

    /** Parses the event only now, so that a duplicate never is. */
    fun handle(run: HandlerRun) = handler.handle(eventOf(run.job), Delivery(run, type.resource))

    private fun eventOf(job: Job): TypedEvent<T> {
        if (hasEnvelope) return Json.read(reader, job.body)
        val whole: T? = if (job.body.isEmpty()) null else Json.read(reader, job.body)
        return TypedEvent(job.claim.id, job.type(), null, null, null, null, TypedEvent.Data(whole, null))
    }
}

/**
 * An authentic event that has a handler.
 *
 * @property latest the JSON of its object's newest state, if it comes from the inbox
 */
internal class Job(
    val route: Route<*>,
    val claim: Claim,
    val body: ByteArray,
    val type: () -> String,
    val context: Any? = null,
    val attempt: Int = 1,
    val latest: (() -> String)? = null,
)
