package lacre

import java.time.Duration
import java.util.concurrent.CancellationException
import java.util.concurrent.CompletableFuture
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicBoolean

/** A row of the core's flow table. With no next step and no wait, the flow ends, with its outcome if it has one. */
internal class Transition(
    val next: Step? = null,
    val outcome: String? = null,
    val waits: Boolean = false,
    val reportsThrown: Boolean = false,
    val fault: Fault? = null,
    val meanwhile: Step? = null,
)

/**
 * Takes one event through the core's flow table, doing the I/O of each step. The handler runs on the caller's thread,
 * where frameworks keep their context.
 */
internal class Attempt(private val settings: Settings, private val job: Job) {
    /** A run of steps. One in the background has no reply to give. */
    private class Flow(val replies: Boolean, var call: CompletableFuture<Signal>? = null) {
        var latestError: Throwable? = null
    }

    /** The first thing that went wrong. */
    var failure: Throwable? = null

    /** Null until the handler starts. */
    @Volatile var handlerRun: HandlerRun? = null

    private val store = settings.store
    private val limits = settings.limits
    @Volatile private var transaction: OpenTransaction? = null
    private var waitsForPool = false

    /** The outcome. If the thread is interrupted there is none, and it throws. */
    fun finish(): String {
        val underWay = store.transactions?.takeIf { job.route.isTransactional }?.underWay
        waitsForPool = (underWay?.getAndIncrement() ?: 0) > 0
        val flow = Flow(replies = true)
        try {
            return run(if (underWay == null) Step.CLAIM else Step.BEGIN, flow) ?: throw cancellation(flow)
        } finally {
            underWay?.decrementAndGet()
        }
    }

    private fun run(step: Step, flow: Flow): String? =
        if (step.action == "handle") handle(step, flow) else follow(step, ask(step, flow), flow)

    private fun follow(step: Step, signal: Signal, flow: Flow): String? {
        val transition = FLOW[step.ordinal][signal.ordinal]
        transition.meanwhile?.let { meanwhile ->
            val aside = Flow(replies = false, flow.call)
            Background.start { run(meanwhile, aside) }
        }
        report(transition, flow)
        return run(transition.next ?: return transition.outcome, flow)
    }

    private fun handle(step: Step, flow: Flow): String? {
        val run = HandlerRun(settings, job, transaction).also { handlerRun = it }
        // Set by whichever ends the step: the handler, or its limit.
        val hasEnded = AtomicBoolean()
        val cutShort = CompletableFuture<CompletableFuture<String?>>()
        var ticks = 0L
        val tick = Runnable {
            val signal = if (++ticks > limits.renewals && step.limit == "renewal") Signal.OVERDUE else Signal.TIMED_OUT
            if (!FLOW[step.ordinal][signal.ordinal].waits) {
                if (!hasEnded.getAndSet(true)) cutShort.complete(Background.start { follow(step, signal, flow) })
            } else if (ticks <= limits.renewals + 1) {
                Background.start { follow(step, signal, Flow(replies = false)) }
            }
        }
        val millis = if (step.limit == "renewal") limits.renewEveryMillis else limits.leaseMillis
        val ticking = Background.timer.scheduleWithFixedDelay(tick, millis, millis, TimeUnit.MILLISECONDS)
        val signal = run.perform()
        ticking.cancel(false)
        if (hasEnded.getAndSet(true)) return cutShort.join().join()
        flow.latestError = run.thrown
        return follow(step, signal, flow)
    }

    private fun ask(step: Step, flow: Flow): Signal =
        try {
            if (step.action != "await") flow.call = store.start { call(step.action) }
            flow.call!!.within(limitOf(step))
        } catch (error: Throwable) {
            flow.latestError = error
            when (error) {
                is NoAnswer -> Signal.TIMED_OUT
                is InterruptedException -> Signal.CANCELLED
                else -> Signal.FAILED
            }
        }

    private fun limitOf(step: Step): Long =
        when {
            step.limit == "never" -> Long.MAX_VALUE
            step.limit == "pool" && waitsForPool -> POOL_TIMEOUT_MILLIS
            else -> STORE_TIMEOUT_MILLIS
        }

    private fun call(action: String): Signal {
        val (claim, lease) = job.claim to Duration.ofMillis(limits.leaseMillis)
        when (action) {
            "claim" -> return store.claim(claim, lease).signal
            "begin" -> return store.transactions!!.begin(claim, lease) { transaction = it }.signal
            "complete" -> if (store.complete(claim)) return Signal.DONE
            "confirm" -> if (store.transactions!!.confirm(claim)) return Signal.DONE
            "commit" -> return transaction!!.commit().let { Signal.DONE }
            "renew" -> store.renew(claim, lease)
            "release" -> store.release(claim)
            "rollback" -> transaction!!.rollback()
            "abandon" -> transaction!!.abandon()
            else -> error("the flow table has an unknown action, $action")
        }
        return Signal.NOT_DONE
    }

    private fun report(transition: Transition, flow: Flow) {
        val thrown = handlerRun?.thrown
        val cause = thrown?.takeIf { transition.fault == Fault.FAILED_AFTER_COMMIT } ?: flow.latestError
        val fault = transition.fault?.error(cause)
        val error = fault ?: thrown?.takeIf { transition.reportsThrown } ?: return
        if (flow.replies && failure == null) failure = error
        settings.reporter.report(error, ErrorDetail(fault?.code ?: "handler_failed", job.claim.id, job.claim.namespace))
    }

    private fun cancellation(flow: Flow): CancellationException {
        val cause = handlerRun?.thrown ?: flow.latestError
        Thread.currentThread().interrupt()
        return CancellationException("the thread was interrupted before the event was done.").apply { initCause(cause) }
    }
}
