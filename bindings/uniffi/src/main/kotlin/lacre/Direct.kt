package lacre

import com.sun.jna.Function
import com.sun.jna.JNIEnv
import com.sun.jna.Library
import com.sun.jna.Pointer
import java.lang.ref.Reference
import java.nio.ByteBuffer
import java.time.Clock
import lacre.core.Admitted
import lacre.core.Gate
import lacre.core.Keyring
import lacre.core.registrarAddress

/** Verifies through the one JNI entry. `direct.rs` is the other side, and says why there is one. */
internal class Direct(private val keyring: Keyring, private val clock: Clock) {
    /** A gate and its native address, which the JNI entry takes. */
    class Entrance(val gate: Gate) {
        val address = gate.address()
    }

    private val address = keyring.address()

    fun authenticate(body: ByteArray, headers: HeaderMap?) {
        call(NOTHING, body, headers)
    }

    fun checkJson(body: ByteArray, headers: HeaderMap?) {
        call(JSON, body, headers)
    }

    fun event(body: ByteArray, headers: HeaderMap?): Event = Event(call(EVENT, body, headers)!!, body)

    fun admit(body: ByteArray, headers: HeaderMap?, entrance: Entrance): Admitted =
        call(NOTHING, body, headers, entrance)!!.run { Admitted(text()!!, text()!!, number()) }

    private fun call(reading: Int, body: ByteArray, headers: HeaderMap?, entrance: Entrance? = null): Answer? {
        val packed = PackedHeaders(headers)
        val gate = entrance?.address ?: 0
        val bytes = verify(address, gate, reading, body, body.size, packed.bytes, packed.size, clock.millis())
        // Keeps both alive through the call, or the collector could free what the addresses point to.
        Reference.reachabilityFence(keyring)
        Reference.reachabilityFence(entrance)
        val answer = Answer(bytes ?: return null)
        return when (answer.number()) {
            READ -> answer
            REFUSED -> throw coded(answer.text()!!)
            else -> error("lacre's native library failed. Standard error may say why.")
        }
    }

    private companion object {
        const val NOTHING = 0
        const val JSON = 1
        const val EVENT = 2

        const val READ = 0
        const val REFUSED = 1

        init {
            val arguments = arrayOf(JNIEnv.CURRENT, Direct::class.java)
            val registrar = Function.getFunction(Pointer(registrarAddress()))
            val status = registrar.invoke(Int::class.java, arguments, mapOf(Library.OPTION_ALLOW_OBJECTS to true))
            check(status == 0) { "lacre's native library does not match its jar." }
        }

        @JvmStatic
        private external fun verify(
            keyring: Long,
            gate: Long,
            reading: Int,
            body: ByteArray,
            bodyLength: Int,
            headers: ByteArray,
            headersLength: Int,
            nowMillis: Long,
        ): ByteArray?
    }
}

/** What the entry read, field by field. */
internal class Answer(private val bytes: ByteArray) {
    private var position = 0

    fun number(): Int = ByteBuffer.wrap(bytes).getInt(position).also { position += Int.SIZE_BYTES }

    fun text(): String? {
        val length = number()
        return if (length < 0) null else String(bytes, position, length).also { position += length }
    }

    /** A copy, as the caller may use its array again. */
    fun partOf(body: ByteArray): ByteArray? {
        val length = number()
        return if (length < 0) null else number().let { start -> body.copyOfRange(start, start + length) }
    }
}
