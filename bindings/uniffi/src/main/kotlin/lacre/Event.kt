package lacre

import lacre.core.Envelope

/** A Chargefy event whose envelope was checked. The resource stays JSON, for your own mapper. */
class Event internal constructor(envelope: Envelope) {
    /** `evt_…`, the same on every attempt: the key to deduplicate by. */
    val id: String = envelope.id

    /** Such as `invoice.paid`. */
    val type: String = envelope.eventType

    /** In RFC 3339. */
    val createdAt: String = envelope.createdAt

    /** False for a test event. */
    @get:JvmName("isLivemode") val livemode: Boolean = envelope.livemode

    /** Where the event arose. */
    val organization: String? = envelope.organization

    /** The API request that caused it. */
    val requestId: String? = envelope.requestId

    /** `data.object`, exactly as it was sent. */
    val objectJson: String = envelope.objectJson

    /** `data.previous_attributes`, exactly as it was sent. */
    val previousAttributesJson: String? = envelope.previousAttributesJson

    override fun toString(): String = "Event($id, $type)"
}
