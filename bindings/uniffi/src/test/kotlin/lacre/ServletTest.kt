package lacre

import jakarta.servlet.http.HttpServlet
import jakarta.servlet.http.HttpServletRequest
import jakarta.servlet.http.HttpServletResponse
import java.io.File
import java.net.Socket
import java.time.Instant
import org.apache.catalina.startup.Tomcat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Test

class ServletTest {
    private val reports = Reports()
    private val servlet = ReceiverServlet(builder(reports = reports).maxBodyBytes(10_000).build().on("*") { _, _ -> })

    private val tomcat =
        Tomcat().apply {
            setBaseDir(File("target/tomcat").absolutePath)
            setPort(0)
            connector.setProperty("address", "127.0.0.1")
            val filtered =
                object : HttpServlet() {
                    override fun service(request: HttpServletRequest, response: HttpServletResponse) {
                        if (request.pathInfo == "/stream") request.inputStream.readAllBytes()
                        if (request.pathInfo == "/reader") request.reader.readText()
                        servlet.service(request, response)
                    }
                }
            addContext("", null).also { Tomcat.addServlet(it, "hooks", filtered) }.addServletMapping("/*", "hooks")
            start()
        }

    @AfterEach fun stop() = tomcat.stop().also { tomcat.destroy() }

    /** The reply's outcome. Over a socket, as clients refuse to send some of these. */
    private fun post(
        line: String = "POST /",
        id: String = unique(),
        body: ByteArray = Events.INVOICE_PAID.sample(id),
        framing: String = "content-length: ${body.size}",
    ) =
        Socket("127.0.0.1", tomcat.connector.localPort).use { socket ->
            val now = Instant.now()
            val signed =
                listOf(
                    "webhook-id: $id",
                    "webhook-timestamp: ${now.epochSecond}",
                    "webhook-signature: ${signer.sign(id, now, body)}",
                )
            val head =
                (listOf("$line HTTP/1.1", "host: test", "connection: close", framing) + signed).joinToString("\r\n")
            val chunked = "${body.size.toString(16)}\r\n".toByteArray() + body + "\r\n0\r\n\r\n".toByteArray()
            socket.getOutputStream().write("$head\r\n\r\n".toByteArray() + if ("chunked" in framing) chunked else body)
            socket.shutdownOutput()
            val reply = socket.getInputStream().readAllBytes().decodeToString()
            Regex("lacre-outcome: (\\w+)").find(reply)?.groupValues?.get(1) ?: reply
        }

    @Test
    fun `each request gets its outcome`() {
        val chunked = "transfer-encoding: chunked"
        assertEquals(listOf("handled", "duplicate"), List(2) { post(id = "evt_ação") })
        assertEquals("handled", post(framing = chunked))
        assertEquals("method_not_allowed", post("PUT /"))
        assertEquals("challenge", post(body = ByteArray(0), framing = "webhook-challenge: abc"))
        assertEquals("body_too_large", post(body = ByteArray(10_001)))
        assertEquals("body_too_large", post(body = ByteArray(10_001), framing = chunked))
    }

    @Test
    fun `a body that was read before, or cut short, is reported as that`() {
        val outcomes =
            listOf(
                post("POST /stream"),
                post("POST /reader"),
                post("POST /stream", framing = "transfer-encoding: chunked"),
            )
        assertEquals(List(3) { "body_not_raw" }, outcomes)
        post(framing = "content-length: 9999")
        assertEquals(outcomes + "body_incomplete", reports.codes)
    }
}
