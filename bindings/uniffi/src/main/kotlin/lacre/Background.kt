package lacre

import java.util.concurrent.CompletableFuture
import java.util.concurrent.ExecutionException
import java.util.concurrent.Executors
import java.util.concurrent.ScheduledThreadPoolExecutor
import java.util.concurrent.ThreadFactory
import java.util.concurrent.TimeUnit
import java.util.concurrent.TimeoutException

/** lacre's threads. Each ends after a minute without work, and none keeps the JVM running. */
internal object Background {
    private val daemons = ThreadFactory { Thread(it, "lacre").apply { isDaemon = true } }
    private val threads = Executors.newCachedThreadPool(daemons)

    /** Its tasks must not block. */
    val timer =
        ScheduledThreadPoolExecutor(1, daemons).apply {
            removeOnCancelPolicy = true
            setKeepAliveTime(1, TimeUnit.MINUTES)
            allowCoreThreadTimeOut(true)
        }

    /** JDBC cannot give up on a call, so one that has a time limit runs here while its caller waits. */
    fun <T> start(work: () -> T): CompletableFuture<T> = CompletableFuture.supplyAsync(work, threads)
}

/** The answer, or what the call threw. Past the limit it throws, and the call goes on. */
internal fun <T> CompletableFuture<T>.within(millis: Long): T =
    try {
        get(millis, TimeUnit.MILLISECONDS)
    } catch (error: ExecutionException) {
        throw error.cause ?: error
    } catch (_: TimeoutException) {
        throw NoAnswer(millis)
    }

internal class NoAnswer(millis: Long) : TimeoutException("no answer in $millis ms.")
