package lacre

import java.security.SecureRandom
import java.time.Clock
import java.time.Duration
import java.time.Instant
import lacre.core.Keyring
import lacre.core.Request
import lacre.core.headerNames
import lacre.core.secretFromEntropy

/**
 * Signs and verifies Standard Webhooks with one endpoint's keys. Make it once; any thread may use it.
 *
 * Headers are a map in any letter case, whose values are strings or lists of them.
 */
class Webhook private constructor(texts: List<String>, keys: List<ByteArray>, options: Options) {
    /** Of several secrets, any may match. Unset ones are dropped. */
    @JvmOverloads
    constructor(
        secrets: List<String?>,
        options: Options = Options(),
    ) : this(secrets.filterNotNull(), emptyList(), options)

    @JvmOverloads constructor(secret: String?, options: Options = Options()) : this(listOf(secret), options)

    /** From the HMAC key itself. */
    @JvmOverloads constructor(key: ByteArray, options: Options = Options()) : this(emptyList(), listOf(key), options)

    class Options {
        /** How far a timestamp may be from now, either way. Five minutes if null. */
        var tolerance: Duration? = null

        /** `"raw"` takes a text secret as the key itself. */
        var format: String = "standard"

        /** With this, Ed25519 keys use `v2a`; else `v1a`. */
        var endpointId: String? = null

        var clock: Clock = Clock.systemUTC()
    }

    /** What [diagnose] found. The cause is `none` if the request verifies. */
    data class Diagnosis(val cause: String, val message: String)

    private val clock = options.clock
    private val keyring = callCore {
        Keyring(texts, keys, options.format, options.tolerance?.seconds?.toDouble(), options.endpointId)
    }

    /** Throws unless the message is authentic and recent. */
    fun verify(body: ByteArray, headers: Map<out String?, *>) = callCore {
        keyring.verify(request(body, headers), false)
    }

    /** As [verify], and checks that the body is JSON. Gives its text; null if it is empty. */
    fun verifyJson(body: ByteArray, headers: Map<out String?, *>): String? {
        callCore { keyring.verify(request(body, headers), true) }
        return body.decodeToString().removePrefix("\uFEFF").ifEmpty { null }
    }

    /** As [verify], and checks that the body is a Chargefy event. */
    fun verifyEvent(body: ByteArray, headers: Map<out String?, *>): Event =
        Event(callCore { keyring.verifyEvent(request(body, headers)) })

    /** The value of `webhook-signature`: one entry for each secret. */
    fun sign(id: String, at: Instant, body: ByteArray): String = callCore {
        keyring.sign(id, at.epochSecond * 1000.0, body)
    }

    /** All three headers, signed now. */
    fun headers(id: String, body: ByteArray): Map<String, String> = callCore {
        keyring.headers(id, clock.millis().toDouble(), body)
    }
        .chunked(2)
        .associate { (name, value) -> name to value }

    /** The value of `webhook-challenge-response` for a `webhook-challenge`. */
    fun challengeResponse(challenge: String?): String = callCore {
        keyring.challengeResponse(encodable(challenge.orEmpty()))
    }

    /** Names the mistake behind a refusal. For a person debugging: keep it off the request path. */
    fun diagnose(body: ByteArray, headers: Map<out String?, *>): Diagnosis = callCore {
        keyring.diagnose(request(body, headers))
    }
        .let { (cause, message) -> Diagnosis(cause, message) }

    private fun request(body: ByteArray, headers: Map<out String?, *>): Request {
        val pairs = ArrayList<String>()
        for ((name, values) in headers) {
            // Only these cross the boundary, where each string has a price.
            val known = HEADER_NAMES.find { it.equals(name, ignoreCase = true) } ?: continue
            (values as? Iterable<*> ?: listOf(values)).filterNotNull().flatMapTo(pairs) {
                listOf(known, encodable(it.toString()))
            }
        }
        return Request(body, pairs, clock.millis().toDouble())
    }

    companion object {
        private val HEADER_NAMES = headerNames()

        /** A new `whsec_` secret of 32 random bytes. */
        @JvmStatic fun generateSecret(): String = secretFromEntropy(ByteArray(32).also(SecureRandom()::nextBytes))

        /** UniFFI throws on half of a surrogate pair, and a request must get a coded error. */
        private fun encodable(text: String): String =
            if (text.any(Char::isSurrogate)) String(text.toByteArray()) else text
    }
}
