package lacre

import java.lang.System.Logger.Level
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.TimeUnit

/** Hears of every 400 and 5xx, of a failure after a handler ran, and once a minute of other refusals. */
fun interface ErrorHandler {
    /** [error] is what a handler threw, or else a [WebhookException]. */
    @Throws(Exception::class) fun onError(error: Throwable, detail: ErrorDetail)
}

/**
 * @property id the event's, once it is known to be authentic
 * @property count for refusals that are reported once a minute: how many there were, with this one
 */
data class ErrorDetail(val code: String, val id: String? = null, val namespace: String? = null, val count: Int? = null)

/** Tells a receiver's owner what went wrong. */
internal class Reporter(private val onError: ErrorHandler?, private val namespace: String) {
    private val loggedTypes = ConcurrentHashMap.newKeySet<String>()
    private var refusals = 0
    private var quietUntil = System.nanoTime()

    /** A reporter that fails must not change the reply, nor hide the error that it was given. */
    fun report(error: Throwable, detail: ErrorDetail) {
        try {
            onError?.onError(error, detail) ?: log(error, detail)
        } catch (failure: Throwable) {
            log(error, detail)
            logger.log(Level.ERROR, "onError failed", failure)
        }
    }

    fun report(error: WebhookException, id: String? = null) = report(error, ErrorDetail(error.code, id, namespace))

    /** A request with the three headers was refused. A stranger can cause that, and so can a secret that was reset. */
    fun refused(error: WebhookException) {
        val count = countRefusal() ?: return
        val counted = coded("${error.message} ${REFUSALS_NOTICE.replace("{count}", "$count")}")
        report(counted, ErrorDetail(error.code, namespace = namespace, count = count))
    }

    fun unhandled(type: String) {
        val shown = Json.mapper.writeValueAsString(type.take(200))
        if (loggedTypes.size < MAX_LOGGED_TYPES && loggedTypes.add(shown)) {
            logger.log(Level.WARNING, UNHANDLED_NOTICE.replace("{type}", shown))
        }
    }

    /** How many there were since the last report, if another is due. */
    @Synchronized
    private fun countRefusal(): Int? {
        refusals++
        if (System.nanoTime() - quietUntil < 0) return null
        quietUntil = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(REFUSAL_REPORT_MILLIS)
        return refusals.also { refusals = 0 }
    }

    private fun log(error: Throwable, detail: ErrorDetail) {
        val event = detail.id?.let { " for ${Json.mapper.writeValueAsString(it)}" }.orEmpty()
        logger.log(Level.ERROR, detail.code + event, error)
    }

    private companion object {
        val logger: System.Logger = System.getLogger("lacre")
    }
}
