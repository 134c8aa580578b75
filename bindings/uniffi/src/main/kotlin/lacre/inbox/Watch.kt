package lacre

import java.util.concurrent.ConcurrentHashMap

/** Looks now and then for events that no worker takes, and tells the inbox of events handled without it. */
internal class Watch(private val table: InboxTable) {
    private val nextAt = ConcurrentHashMap<String, Long>()
    @Volatile private var absentUntil = Long.MIN_VALUE

    fun lookIfDue(settings: Settings) {
        val (namespace, isDirect, now) = Triple(settings.namespace, settings.inboxRules == null, steadyMillis())
        if ((isDirect && now < absentUntil) || now < nextAt.getOrDefault(namespace, now)) return
        nextAt[namespace] = now + WATCH_EVERY_MILLIS
        try {
            if (isDirect && !table.exists()) {
                absentUntil = now + WATCH_EVERY_MILLIS
                return nextAt.clear()
            }
            val found = treeOf(table.query("watch", namespace, mapOf("direct" to isDirect)))
            nextAt[namespace] = now + found["again"].asLong()
            found["stalled"].textValue()?.let { settings.reporter.report(coded(it)) }
        } catch (_: WebhookException) {
            // The event is safe by now, and the next one reports a store that stays down.
        }
    }
}

private val origin = System.nanoTime()

internal fun steadyMillis(): Long = (System.nanoTime() - origin) / 1_000_000
