package lacre

import java.util.UUID

/** The events that a handler takes, and the class of their resource. [Events] has one for each of Chargefy's types. */
class EventType<T>
private constructor(val pattern: String, val resource: Class<T>, internal val isUnlisted: Boolean = false) {
    /** Takes a pattern that looks like a misspelling of one of Chargefy's types. */
    fun unlisted(): EventType<T> = EventType(pattern, resource, isUnlisted = true)

    /** For tests: a whole event of this type, with a new id. */
    @JvmOverloads
    fun sample(id: String = "evt_${UUID.randomUUID()}"): ByteArray {
        val sample = callCore { lacre.core.sample(pattern) } ?: throw invalidOption("$pattern has no sample.")
        return sample.replace("\"evt_sample\"", Json.mapper.writeValueAsString(id)).toByteArray()
    }

    override fun toString(): String = pattern

    companion object {
        /** One type, a `prefix.*` or `*`, whose resource Jackson reads as this class. */
        @JvmStatic fun <T> of(pattern: String, resource: Class<T>): EventType<T> = EventType(pattern, resource)

        /** The same, with the resource as a map. */
        @JvmStatic fun of(pattern: String): EventType<Map<String, Any?>> = EventType(pattern, JSON_OBJECT)
    }
}

@Suppress("UNCHECKED_CAST") internal val JSON_OBJECT = Map::class.java as Class<Map<String, Any?>>
