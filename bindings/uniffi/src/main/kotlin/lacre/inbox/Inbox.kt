package lacre

import java.time.Instant

/** The stored events of one receiver's namespace. */
class Inbox internal constructor(private val settings: Settings) {
    /** Which events to list or retry. Each method narrows it. */
    class Filter private constructor(internal val fields: Map<String, Any?>) {
        constructor() : this(emptyMap())

        fun id(id: String) = Filter(fields + ("id" to id))

        /** `pending`, `done`, `failed` or `unhandled`. */
        fun status(status: String) = Filter(fields + ("status" to status))

        /** One type, or a `prefix.*`. */
        fun type(type: String) = Filter(fields + ("type" to type))

        /** The id of `data.object`. */
        fun objectId(id: String) = Filter(fields + ("object" to id))

        /** 100 by default. */
        fun limit(limit: Int) = Filter(fields + ("limit" to limit))

        /** The id of the last entry of the page before. */
        fun cursor(id: String?) = Filter(fields + ("cursor" to id))
    }

    /**
     * @property error of the last attempt, until the event is done
     * @property body as it was signed, until it is erased or its retention ends
     */
    class Entry(
        val id: String,
        val type: String,
        val objectId: String?,
        val status: String,
        val attempts: Int,
        val error: String?,
        val receivedAt: Instant,
        val dueAt: Instant?,
        val body: String?,
    ) {
        override fun toString() = "Entry($id, $type, $status)"
    }

    /** @property skipped how many bodies were kept, as their events are pending or failed */
    data class Erased(val erased: Int, val skipped: Int)

    /** Newest first. */
    @JvmOverloads
    fun list(filter: Filter = Filter()): List<Entry> =
        treeOf(query("list", filter)).map { entry ->
            val text = { name: String -> entry[name].textValue() }
            val time = { name: String -> entry[name].numberValue()?.let { Instant.ofEpochMilli(it.toLong()) } }
            Entry(
                id = text("id"),
                type = text("type"),
                objectId = text("object"),
                status = text("status"),
                attempts = entry["attempts"].asInt(),
                error = text("error"),
                receivedAt = time("received_at")!!,
                dueAt = time("due_at"),
                body = text("body"),
            )
        }

    /** Makes the events due now, and gives how many there were. */
    fun retry(filter: Filter): Int = query("retry", filter).toInt().also { settings.inboxTable.wakeWorkers() }

    fun retry(id: String): Int = retry(Filter().id(id))

    /** Clears the bodies and errors of one object's events. */
    fun erase(objectId: String): Erased =
        treeOf(query("erase", Filter().objectId(objectId))).let { Erased(it["erased"].asInt(), it["skipped"].asInt()) }

    /** The object's newest state that the inbox has seen; null if it has none. */
    fun <T> latest(objectId: String, resource: Class<T>): Latest<T>? {
        val json = query("latest", Filter().objectId(objectId), STORE_TIMEOUT_MILLIS)
        return Json.read(Json.readerFor(Latest::class.java, resource), json.toByteArray())
    }

    fun latest(objectId: String): Latest<Map<String, Any?>>? = latest(objectId, JSON_OBJECT)

    /** With the option off too, since the event may date from when it was on. */
    internal fun forget(id: String) {
        val table = settings.store.inbox?.takeIf { settings.inboxRules != null || it.exists() }
        table?.query("forget", settings.namespace, Filter().id(id).fields)
    }

    /** A filter over many events may rightly take long. */
    private fun query(operation: String, filter: Filter, limitMillis: Long = Long.MAX_VALUE) =
        settings.inboxTable.query(operation, settings.namespace, filter.fields, limitMillis)
}
