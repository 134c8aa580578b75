package lacre

import com.fasterxml.jackson.databind.JsonNode
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.CountDownLatch
import lacre.core.inboxInput
import lacre.core.inboxOutput

/** Between the rows of an answer, and between the fields of a row. */
internal const val ROW_END = "\u001e"
internal const val FIELD_END = "\u001f"

/**
 * A store's inbox. The core writes each input and reads each answer.
 *
 * @property isLocal whether it is in this process or its files, where a poll is nearly free
 */
internal abstract class InboxTable(val store: Store, val isLocal: Boolean, val connections: Int?) {
    val intake = Intake(this)
    val watch = Watch(this)

    /** This process's workers, which hear of new events sooner than the database could tell them. */
    val shifts: MutableSet<Shift> = ConcurrentHashMap.newKeySet()

    abstract fun run(operation: String, input: String): String

    /** Tells of new events until [stop], if the database can. [onState] says whether it does just now. */
    open fun listen(onEvent: () -> Unit, onState: (Boolean) -> Unit, stop: CountDownLatch) {}

    fun wakeWorkers() = shifts.forEach(Shift::wake)

    fun exists(): Boolean = store.ask { run("exists", "{}") }.isNotEmpty()

    /** The JSON that an operation gives for this filter. */
    fun query(
        operation: String,
        namespace: String,
        filter: Map<String, Any?>,
        limit: Long = STORE_TIMEOUT_MILLIS,
    ): String {
        val input = callCore { inboxInput(operation, namespace, Json.mapper.writeValueAsString(filter)) }
        val answer = store.ask(limit) { run(operation, input) }
        return callCore { inboxOutput(operation, answer) }
    }
}

internal fun treeOf(json: String): JsonNode = Json.mapper.readTree(json)
