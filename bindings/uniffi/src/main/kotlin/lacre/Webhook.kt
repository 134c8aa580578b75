package lacre

import java.security.SecureRandom
import java.time.Clock
import java.time.Duration
import java.time.Instant
import lacre.core.Keyring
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
        val tolerance = options.tolerance?.seconds?.toDouble()
        Keyring(texts.map(::encodable), keys, options.format, tolerance, options.endpointId)
    }
    internal val direct = Direct(keyring, clock)

    /** Throws unless the message is authentic and recent. */
    fun verify(body: ByteArray?, headers: HeaderMap?) = direct.authenticate(raw(body), headers)

    /** As [verify], and checks that the body is JSON. Gives its text; null if it is empty. */
    fun verifyJson(body: ByteArray?, headers: HeaderMap?): String? {
        direct.checkJson(raw(body), headers)
        return raw(body).decodeToString().removePrefix("\uFEFF").ifEmpty { null }
    }

    /** As [verify], and checks that the body is a Chargefy event. */
    fun verifyEvent(body: ByteArray?, headers: HeaderMap?): Event = direct.event(raw(body), headers)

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
        keyring.challengeResponse(challenge.orEmpty().toByteArray())
    }

    /** Names the mistake behind a refusal. For a person debugging: keep it off the request path. */
    fun diagnose(body: ByteArray?, headers: HeaderMap?): Diagnosis {
        val packed = PackedHeaders(headers).let { it.bytes.copyOf(it.size) }
        val (cause, message) = callCore { keyring.diagnose(raw(body), packed, clock.millis().toDouble()) }
        return Diagnosis(cause, message)
    }

    companion object {
        /** A new `whsec_` secret of 32 random bytes. */
        @JvmStatic fun generateSecret(): String = secretFromEntropy(ByteArray(32).also(SecureRandom()::nextBytes))
    }
}

/** Frameworks give null for a body that something else has read. */
internal fun raw(body: ByteArray?): ByteArray =
    body ?: throw coded("body_not_raw: the body is null. Pass the request's bytes, before anything else reads them.")
