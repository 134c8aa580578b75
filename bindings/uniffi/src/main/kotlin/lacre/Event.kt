package lacre

/** A Chargefy event whose envelope was checked. The resource stays JSON until it is asked for. */
class Event internal constructor(fields: Answer, body: ByteArray) {
    // These are read in the order in which `direct.rs` writes them.

    /** `evt_…`, the same on every attempt: the key to deduplicate by. */
    val id: String = fields.text()!!

    /** Such as `invoice.paid`. */
    val type: String = fields.text()!!

    /** In RFC 3339. */
    val createdAt: String = fields.text()!!

    /** Where the event arose. */
    val organization: String? = fields.text()

    /** The API request that caused it. */
    val requestId: String? = fields.text()

    /** False for a test event. */
    @get:JvmName("isLivemode") val livemode: Boolean = fields.number() == 1

    private val resource = fields.partOf(body)!!
    private val previousAttributes = fields.partOf(body)

    /** `data.object`, exactly as it was sent. */
    val objectJson: String
        get() = String(resource)

    /** `data.previous_attributes`, exactly as it was sent. */
    val previousAttributesJson: String?
        get() = previousAttributes?.let(::String)

    /** `data.object` as a record from `lacre.events`, or any class that Jackson can fill. */
    fun <T> resource(type: Class<T>): T = Json.read(Json.mapper.readerFor(type), resource)

    override fun toString(): String = "Event($id, $type)"
}
