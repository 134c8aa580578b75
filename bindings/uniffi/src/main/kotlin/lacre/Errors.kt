package lacre

import java.nio.charset.CharacterCodingException
import lacre.core.Refusal

/** Every error from lacre. Its [code] is the same in every language, and its message holds no key or payload. */
open class WebhookException(val code: String, text: String) : RuntimeException("$code: $text")

/** The receiving program is set up wrongly. */
class WebhookSetupException(code: String, text: String) : WebhookException(code, text)

/** The request is not authentic. */
class WebhookVerificationException(code: String, text: String) : WebhookException(code, text)

/** The request is authentic but unreadable. */
class WebhookPayloadException(code: String, text: String) : WebhookException(code, text)

/** The exception for the core's `code: message`. */
internal fun coded(error: String, cause: Throwable? = null): WebhookException {
    val (code, text) = error.split(": ", limit = 2)
    val exception =
        when (ERROR_CLASSES[code]) {
            "Setup" -> WebhookSetupException(code, text)
            "Verification" -> WebhookVerificationException(code, text)
            "Payload" -> WebhookPayloadException(code, text)
            else -> WebhookException(code, text)
        }
    return exception.apply { cause?.let(::initCause) }
}

internal fun Fault.error(cause: Throwable? = null): WebhookException = coded(text, cause)

internal fun invalidOption(text: String) = WebhookSetupException("option_invalid", text)

internal inline fun <T> callCore(call: () -> T): T =
    try {
        call()
    } catch (refusal: Refusal.Coded) {
        throw coded(refusal.text)
    } catch (_: CharacterCodingException) {
        throw invalidOption("a string has half of a surrogate pair, so it is not text.")
    }

/** With `?` for any half of a surrogate pair, which cannot cross to the core. */
internal fun encodable(text: String): String = if (text.any(Char::isSurrogate)) String(text.toByteArray()) else text
