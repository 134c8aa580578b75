package lacre

import java.time.Duration
import java.util.UUID
import java.util.concurrent.atomic.AtomicLong
import lacre.core.Admitted
import lacre.core.InboxRules
import lacre.core.inboxRow

/** Verifies a request, runs its handler once, and answers. Make it once; any thread may use it. */
class Receiver private constructor(private val settings: Settings) {
    @Volatile private var routes = Routes(settings)
    private var hasWorked = false

    /** Reads and requeues the stored events. It needs the inbox option. */
    val inbox: Inbox = Inbox(settings)

    /** Handles one type, a `prefix.*` or `*`. Of those that match, only the closest runs. */
    fun <T> on(type: EventType<T>, handler: Handler<T>): Receiver = add(type, false, handler)

    fun on(pattern: String, handler: Handler<Map<String, Any?>>): Receiver = on(EventType.of(pattern), handler)

    /** As [on], in a transaction that also records the id. The handler writes through [Delivery.tx]. */
    fun <T> onTransaction(type: EventType<T>, handler: Handler<T>): Receiver = add(type, true, handler)

    fun onTransaction(pattern: String, handler: Handler<Map<String, Any?>>): Receiver =
        onTransaction(EventType.of(pattern), handler)

    /** The reply to a POST whose body you have read. [ReceiverServlet] does the reading too. */
    @JvmOverloads
    fun handle(body: ByteArray?, headers: HeaderMap?, context: Any? = null): Reply =
        respond("POST", headers, context) { raw(body) }

    /**
     * Routes and deduplicates an event that was verified earlier. It throws unless the event may be acknowledged. Pass
     * [id] if the event has none of its own.
     */
    @JvmOverloads
    fun dispatch(body: ByteArray, id: String? = null): Reply {
        val routes = routes
        val admitted =
            try {
                callCore { routes.entrance.gate.admitStored(body, id?.trim()) }
            } catch (error: WebhookException) {
                throw error.also { settings.reporter.report(it, id) }
            }
        val (reply, failure) = receive(routes, admitted, body, null, isSigned = false)
        if (reply.status == 200) return reply
        if (failure == null) throw Fault.IN_PROGRESS.error()
        // A handler's checked exception could not be caught by its type, as Java sees none declared here.
        throw failure as? RuntimeException ?: coded("handler_failed: the handler threw.", failure)
    }

    /** Lets a deliberate resend of a done event run again. */
    fun forget(id: String) {
        inbox.forget(id.trim())
        settings.store.ask { settings.store.forget(settings.namespace, id.trim()) }
    }

    /** Starts running the inbox's events. [namespaces], such as `shop:*`, serves all that have that prefix. */
    @JvmOverloads
    @Synchronized
    fun work(namespaces: String? = null): Worker =
        Worker(Shift(settings, routes, namespaces, drains = false)).also { hasWorked = true }

    /** Runs the inbox's events until none is due. After [limit], nothing more starts. */
    @JvmOverloads
    fun drain(limit: Duration? = null, namespaces: String? = null): Drained =
        Shift(settings, routes, namespaces, drains = true, limit).run()

    /** [readBody] is given the size limit. */
    internal fun respond(method: String, headers: HeaderMap?, context: Any?, readBody: (Long) -> ByteArray): Reply {
        val routes = routes
        val (body, admitted) =
            try {
                if (method != "POST") throw Fault.NOT_POST.error()
                headers.header(CHALLENGE_HEADER)?.let {
                    return replyFor("challenge", CHALLENGE_RESPONSE_HEADER to settings.webhook.challengeResponse(it))
                }
                val body = readBody(settings.limits.maxBodyBytes)
                if (body.size > settings.limits.maxBodyBytes) throw Fault.BODY_TOO_LARGE.error()
                body to settings.webhook.direct.admit(body, headers, routes.entrance)
            } catch (error: WebhookException) {
                return refuse(error, headers)
            }
        return receive(routes, admitted, body, context, isSigned = true).reply
    }

    private data class Received(val reply: Reply, val failure: Throwable? = null)

    private fun receive(routes: Routes, event: Admitted, body: ByteArray, context: Any?, isSigned: Boolean): Received {
        val route = routes.all.getOrNull(event.route)
        val received =
            when {
                settings.inboxRules != null -> queue(event.id, body, isSigned)
                route == null -> Received(replyFor("unhandled")).also { settings.reporter.unhandled(event.eventType) }
                else -> attempt(Job(route, newClaim(event.id), body, event::eventType, context))
            }
        if (received.reply.status == 200) settings.store.inbox?.watch?.lookIfDue(settings)
        return received
    }

    private fun attempt(job: Job): Received {
        val attempt = Attempt(settings, job)
        val outcome = attempt.finish()
        if (outcome != "in_progress") return Received(replyFor(outcome), attempt.failure)
        return Received(replyFor(outcome, "retry-after" to "${settings.limits.retryAfterSeconds}"))
    }

    private fun queue(id: String, body: ByteArray, isSigned: Boolean): Received =
        try {
            val row = callCore {
                inboxRow(settings.namespace, id, body, settings.envelope, isSigned, settings.typeField)
            }
            Received(
                replyFor(if (settings.inboxTable.intake.store(settings.namespace, id, row)) "queued" else "duplicate")
            )
        } catch (error: WebhookException) {
            settings.reporter.report(error, id)
            Received(replyFor(error.code), error)
        }

    private fun refuse(error: WebhookException, headers: HeaderMap?): Reply {
        val signing = headers.signingHeaders()
        if (error.code in REPORTED) {
            // Only a request whose signature passed has its payload read.
            settings.reporter.report(error, signing.first()?.trim()?.takeIf { error is WebhookPayloadException })
        } else if (error.code != "header_missing" && null !in signing) {
            settings.reporter.refused(error)
        }
        return replyFor(error.code)
    }

    private fun newClaim(id: String) = Claim(settings.namespace, id, tokenPrefix + attempts.incrementAndGet())

    @Synchronized
    private fun <T> add(type: EventType<T>, isTransactional: Boolean, handler: Handler<T>) = apply {
        if (hasWorked) throw Fault.HANDLER_AFTER_WORK.error()
        routes = routes.with(type, isTransactional, handler)
    }

    class Builder internal constructor() {
        internal var webhook: Webhook? = null
        internal var store: Store? = null
        internal var namespace: String? = null
        internal var envelope = true
        internal var typeField: String? = null
        internal var livemode: Boolean? = null
        internal var organization: String? = null
        internal var lease: Duration? = null
        internal var maxBodyBytes: Long? = null
        internal var onError: ErrorHandler? = null
        internal var inboxRules: InboxRules? = null

        /** Of several, any may match. Unset ones are dropped. */
        fun secret(vararg secrets: String?): Builder = webhook(Webhook(secrets.asList()))

        /** In place of [secret], for a tolerance, a clock or another format. */
        fun webhook(webhook: Webhook): Builder = apply { this.webhook = webhook }

        /** Where ids are remembered. No default is right for both one process and many. */
        fun store(store: Store): Builder = apply { this.store = store }

        /** A name for this service, required with any store but memory: endpoints share event ids. */
        fun namespace(namespace: String?): Builder = apply { this.namespace = namespace }

        /** False for senders other than Chargefy: any JSON, routed by its `type`. */
        fun envelope(envelope: Boolean): Builder = apply { this.envelope = envelope }

        /** Without the envelope, the field that holds the type, such as `event_type` or `meta.kind`. */
        fun typeField(typeField: String): Builder = apply { this.typeField = typeField }

        /** Refuses events from the other mode. */
        fun expectLivemode(livemode: Boolean): Builder = apply { this.livemode = livemode }

        /** Refuses events from other organizations. */
        fun expectOrganization(organization: String?): Builder = apply {
            this.organization = organization ?: throw invalidOption("a null organization would let any event through.")
        }

        /** How long a crashed handler keeps its event, and how long a transaction may last. A minute by default. */
        fun lease(lease: Duration): Builder = apply { this.lease = lease }

        /** 10 MiB by default. */
        fun maxBodyBytes(maxBodyBytes: Long): Builder = apply { this.maxBodyBytes = maxBodyBytes }

        /** By default errors go to the `System.Logger` named `lacre`. */
        fun onError(onError: ErrorHandler): Builder = apply { this.onError = onError }

        /**
         * Stores each event and answers at once. [work] or [drain] runs the handlers.
         *
         * @param retry the waits between attempts, such as `5s,5m` or `none`; the sender's schedule by default
         * @param concurrency handlers at once in each worker; 10 by default
         * @param retention how long a done or unhandled event keeps its body; 30 days by default
         */
        @JvmOverloads
        fun inbox(retry: String? = null, concurrency: Int? = null, retention: Duration? = null): Builder = apply {
            inboxRules = callCore { InboxRules(retry, concurrency?.toDouble(), retention?.inSeconds()) }
        }

        fun build(): Receiver = Receiver(Settings(this))
    }

    companion object {
        /** One random prefix serves a process, as a token must be unique but need not be secret. */
        private val tokenPrefix = UUID.randomUUID().toString()
        private val attempts = AtomicLong()

        @JvmStatic fun builder(): Builder = Builder()
    }
}
