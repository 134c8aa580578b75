package lacre

import java.nio.ByteBuffer

/** A request's headers in any letter case. A value is a string, or a list or array of them. */
typealias HeaderMap = Map<out String?, *>

/** The headers that verification reads, each as its index in [HEADER_NAMES], a length and its value in UTF-8. */
internal class PackedHeaders(headers: HeaderMap?) {
    var bytes = ByteArray(160)
    var size = 0

    init {
        for ((name, values) in headers.orEmpty()) {
            val index = indexOf(name ?: continue)
            if (index < 0) continue
            if (values is String) add(index, values) else textsOf(values).forEach { add(index, it) }
        }
    }

    private fun indexOf(name: String): Int = HEADER_NAMES.indexOfFirst {
        it.length == name.length && (it == name || it.equals(name, ignoreCase = true))
    }

    private fun add(index: Int, text: String) {
        val value = text.toByteArray()
        val end = size + 1 + Int.SIZE_BYTES + value.size
        if (end > bytes.size) bytes = bytes.copyOf(maxOf(end, 2 * bytes.size))
        ByteBuffer.wrap(bytes).put(size, index.toByte()).putInt(size + 1, value.size)
        value.copyInto(bytes, end - value.size)
        size = end
    }
}

/** The value of one header, with repeats joined by commas. Null if it is absent or empty. */
internal fun HeaderMap?.header(name: String): String? =
    orEmpty()
        .filterKeys { name.equals(it, ignoreCase = true) }
        .values
        .flatMap(::textsOf)
        .joinToString(",")
        .ifEmpty { null }

/** The id, timestamp and signature, each under either of its names. */
internal fun HeaderMap?.signingHeaders(): List<String?> =
    HEADER_NAMES.asList().chunked(2).map { names -> names.firstNotNullOfOrNull(::header) }

private fun textsOf(values: Any?): List<String> =
    (values as? Iterable<*> ?: (values as? Array<*>)?.asList() ?: listOf(values)).mapNotNull { it?.toString() }
