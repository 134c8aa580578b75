package lacre

import jakarta.servlet.http.HttpServlet
import jakarta.servlet.http.HttpServletRequest
import jakarta.servlet.http.HttpServletResponse
import java.io.IOException

/**
 * Serves a [Receiver] in Spring Boot, Tomcat or Jetty. Register it at the webhook's path, or call it from a controller.
 */
class ReceiverServlet(private val receiver: Receiver) : HttpServlet() {
    @Throws(IOException::class)
    public override fun service(request: HttpServletRequest, response: HttpServletResponse) {
        val headers =
            (HEADER_NAMES + CHALLENGE_HEADER).associateWith { name ->
                // Containers read a header's bytes as Latin-1, and what was signed is UTF-8.
                request.getHeaders(name)?.toList()?.map { String(it.toByteArray(Charsets.ISO_8859_1)) }
            }
        val reply = receiver.respond(request.method, headers, request) { limit -> readBody(request, limit) }
        response.status = reply.status
        reply.headers.forEach(response::setHeader)
        response.outputStream.write(reply.body.toByteArray())
    }

    private fun readBody(request: HttpServletRequest, limit: Long): ByteArray {
        if (request.contentLengthLong > limit) throw Fault.BODY_TOO_LARGE.error()
        val body =
            try {
                // One byte more, which shows a body to be past the limit.
                request.inputStream.readNBytes(minOf(limit + 1, Int.MAX_VALUE.toLong()).toInt())
            } catch (error: IOException) {
                throw Fault.BODY_INCOMPLETE.error(error)
            } catch (_: IllegalStateException) {
                throw alreadyRead()
            }
        val wasChunked = request.getHeader("transfer-encoding") != null
        if (body.size < request.contentLengthLong || (body.isEmpty() && wasChunked)) throw alreadyRead()
        return body
    }

    private fun alreadyRead() =
        coded(
            "body_not_raw: a filter or @RequestBody has read the body, so the signed bytes are gone. Skip it on this path."
        )
}
