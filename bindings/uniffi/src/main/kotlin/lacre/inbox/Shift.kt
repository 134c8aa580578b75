package lacre

import java.time.Duration
import java.util.UUID
import java.util.concurrent.CompletableFuture
import java.util.concurrent.CountDownLatch
import java.util.concurrent.LinkedBlockingQueue
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicBoolean

/** Does what the core's worker says: its queries, its handlers and its waits. It lasts until stopped, or drained. */
internal class Shift(
    private val settings: Settings,
    private val routes: Routes,
    namespaces: String?,
    private val drains: Boolean,
    limit: Duration? = null,
) {
    private val table = settings.inboxTable
    private val planner = callCore { settings.inboxRules!!.planner(limit?.inSeconds(), duty(namespaces)) }

    /** What other threads have to tell the planner. Only the thread in [run] does the telling. */
    private val news = LinkedBlockingQueue<() -> Unit>()
    private val isWoken = AtomicBoolean()
    private val reports = ArrayList<CompletableFuture<*>>()
    private var storeError: Throwable? = null
    private var wasInterrupted = false

    fun run(): Drained {
        val end = CountDownLatch(1)
        val onState = { isListening: Boolean -> news.put { planner.listening(isListening) } }
        val listening = if (drains) null else Background.start { table.listen(::wake, onState, end) }
        if (!drains) table.shifts.add(this)
        try {
            return follow()
        } finally {
            table.shifts.remove(this)
            end.countDown()
            runCatching { listening?.within(STORE_TIMEOUT_MILLIS) }
            reports.forEach { it.join() }
            if (wasInterrupted) Thread.currentThread().interrupt()
        }
    }

    /** A burst of events wakes it once. */
    fun wake() {
        if (isWoken.getAndSet(true)) return
        news.add {
            isWoken.set(false)
            planner.wake()
        }
    }

    fun stop() {
        news.add(planner::stop)
    }

    private fun follow(): Drained {
        while (true) {
            generateSequence(news::poll).forEach { it() }
            val fields = planner.next(now()).split(FIELD_END)
            when (fields[0]) {
                "query" -> query(fields[1], fields[2])
                "run" -> start(fields.drop(1))
                "report" -> report(coded(fields[3]), fields[2], fields[1])
                "unhandled" -> settings.reporter.unhandled(fields[1])
                "wait" -> await(fields[1].toLongOrNull() ?: Long.MAX_VALUE)
                else -> {
                    storeError?.let { if (drains && "unavailable" in fields) throw it }
                    val count = { status: String -> treeOf(fields[1])[status].asInt() }
                    return Drained(count("done"), count("failed"), count("unhandled"), count("pending"))
                }
            }
        }
    }

    private fun await(millis: Long) {
        try {
            news.poll(millis, TimeUnit.MILLISECONDS)?.invoke()
        } catch (_: InterruptedException) {
            wasInterrupted = true
            planner.stop()
        }
    }

    private fun query(operation: String, input: String) = Background.start {
        try {
            val answer = table.store.ask { table.run(operation, input) }
            news.add { planner.answer(answer, now()) }
        } catch (error: WebhookException) {
            news.add {
                storeError = error
                report(error, null, settings.namespace)
                planner.answer(null, now())
            }
        }
    }

    private fun start(fields: List<String>) {
        val (number, route, namespace, id, token) = fields
        val (attempt, body) = fields[5].toInt() to fields[6].toByteArray()
        val type = { callCore { routes.entrance.gate.admitStored(body, id) }.eventType }
        val latest = { callCore { planner.latest(number.toUInt()) } }
        val job = Job(routes.all[route.toInt()], Claim(namespace, id, token), body, type, null, attempt, latest)
        Background.start { if (job.route.isTransactional) runInTransaction(job) else runUnderLease(job) }
            .whenComplete { ending, error ->
                val (signal, failure) = ending ?: ("failed" to error)
                // An error's own toString() may throw, which must not leave the job unfinished.
                val text = failure?.let { runCatching { describe(it) }.getOrDefault(it.javaClass.name) }.orEmpty()
                news.add { planner.finish(number.toUInt(), signal, text, now()) }
            }
    }

    /** The core's worker renews, completes and releases the claim, for many events at once. */
    private fun runUnderLease(job: Job): Pair<String, Throwable?> {
        val run = HandlerRun(settings, job)
        val signal = run.perform()
        val thrown = run.thrown ?: return signal.name.lowercase() to null
        settings.reporter.report(thrown, ErrorDetail("handler_failed", job.claim.id, job.claim.namespace))
        return "failed" to thrown
    }

    private fun runInTransaction(job: Job): Pair<String, Throwable?> {
        val attempt = Attempt(settings, job)
        return when (attempt.finish()) {
            "handled",
            "duplicate" -> "done" to null
            "handler_failed" -> "failed" to attempt.failure
            else -> (if (attempt.handlerRun == null) "not_run" else "enlisted") to null
        }
    }

    /** Off this thread, so that a slow reporter cannot hold up the renewals. */
    private fun report(error: WebhookException, id: String?, namespace: String) {
        reports.removeIf { it.isDone }
        reports.add(Background.start { settings.reporter.report(error, ErrorDetail(error.code, id, namespace)) })
    }

    private fun duty(namespaces: String?): String {
        if (namespaces != null && !namespaces.matches(Regex("[^*]*\\*"))) {
            throw invalidOption("namespaces must be a prefix and a star, such as \"shop:*\".")
        }
        val patterns = { some: List<Route<*>> -> some.joinToString(" ") { it.type.pattern } }
        val duty =
            mapOf(
                "namespace" to (namespaces?.dropLast(1) ?: settings.namespace),
                "prefix" to (namespaces != null),
                "patterns" to patterns(routes.all),
                "transactional" to patterns(routes.all.filter { it.isTransactional }),
                "connections" to table.connections,
                "lease" to settings.limits.leaseMillis,
                "keep" to settings.store.retentionMillis,
                "token" to UUID.randomUUID().toString(),
                "drains" to drains,
                "chores" to true,
                "local" to table.isLocal,
            )
        return Json.mapper.writeValueAsString(duty)
    }

    private fun describe(error: Throwable) = encodable("$error" + error.cause?.let { " ($it)" }.orEmpty())

    private fun now() = steadyMillis().toDouble()
}
