package lacre

import com.fasterxml.jackson.databind.JsonNode
import java.time.Clock
import java.time.Duration
import java.time.Instant
import java.time.ZoneOffset
import java.util.Base64
import kotlin.random.Random
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.DynamicTest.dynamicTest
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestFactory
import org.junit.jupiter.api.assertThrows

class WebhookTest {
    private fun run(case: JsonNode) {
        val options =
            Webhook.Options().apply {
                tolerance = case["options"]["tolerance"]?.let { Duration.ofSeconds(it.asLong()) }
                format = case["options"]["format"]?.asText() ?: format
                endpointId = case["options"]["endpoint_id"]?.asText()
                clock = Clock.fixed(Instant.ofEpochSecond(case["now"].asLong()), ZoneOffset.UTC)
            }
        val webhook = Webhook(case["secrets"].map { it.asText() }, options)
        val body = Base64.getDecoder().decode(case["body_base64"].asText())
        val headers =
            case["headers"].properties().associate { (name, value) ->
                name to mapper.convertValue(value, Any::class.java)
            }
        when (case["call"].asText()) {
            "authenticate" -> webhook.verify(body, headers)
            "verify" ->
                webhook.verifyJson(body, headers).let {
                    assertEquals(mapper.readTree(body), mapper.readTree(it.orEmpty()))
                }
            "verify_event" ->
                webhook.verifyEvent(body, headers).let { event ->
                    val expected = mapper.readTree(body)
                    assertEquals(
                        listOf("/id", "/type", "/created_at", "/organization", "/request/id").map {
                            expected.at(it).textValue()
                        },
                        listOf(event.id, event.type, event.createdAt, event.organization, event.requestId),
                    )
                    assertEquals(expected["livemode"].asBoolean(), event.livemode)
                    assertEquals(
                        listOf(expected["data"]["object"], expected["data"]["previous_attributes"]),
                        listOf(event.objectJson, event.previousAttributesJson).map { it?.let(mapper::readTree) },
                    )
                }
            "sign" ->
                assertEquals(
                    headers["webhook-signature"],
                    webhook.sign(
                        "${headers["webhook-id"]}",
                        Instant.ofEpochSecond("${headers["webhook-timestamp"]}".toLong()),
                        body,
                    ),
                )
            "challenge" ->
                assertEquals(
                    headers["webhook-challenge-response"],
                    webhook.challengeResponse("${headers["webhook-challenge"]}"),
                )
            else -> error("unknown call")
        }
    }

    @TestFactory
    fun `every vector gives its code`() =
        vectors("verify").map { case ->
            dynamicTest(case["name"].asText()) {
                val code =
                    try {
                        run(case).let { "ok" }
                    } catch (error: WebhookException) {
                        error.code
                    }
                assertEquals(case["expect"].asText(), code)
            }
        }

    @Test
    fun `standardwebhooks agrees both ways`() {
        val random = Random(1789)
        repeat(200) { round ->
            val (secret, id) = Webhook.generateSecret() to "msg_$round"
            val text =
                List(random.nextInt(400)) { listOf("a", "ç", "€", "🔒", "\n", ".").random(random) }.joinToString("")
            val (peer, headers) =
                com.standardwebhooks.Webhook(secret) to Webhook(secret).headers(id, text.toByteArray())
            peer.verify(text, headers.mapValues { listOf(it.value) })
            val theirs = peer.sign(id, headers.getValue("webhook-timestamp").toLong(), text)
            Webhook(secret).verify(text.toByteArray(), headers + ("webhook-signature" to theirs))
        }
    }

    @Test
    fun `errors have their classes, and diagnose names the mistake`() {
        val webhook = Webhook("chave".toByteArray())
        val headers = webhook.headers("id", "[]".toByteArray())
        assertThrows<WebhookSetupException> { Webhook(null as String?) }
        assertThrows<WebhookVerificationException> {
            webhook.verify("[]".toByteArray(), headers + ("webhook-id" to "\uD800"))
        }
        assertThrows<WebhookPayloadException> { webhook.verifyEvent("[]".toByteArray(), headers) }
        assertEquals("newline_added", webhook.diagnose("[]\n".toByteArray(), headers).cause)
    }

    @Test
    fun `what Java can pass, and no vector can, gets a code`() {
        val (body, headers) = "{}".toByteArray().let { it to signer.headers("id", it) }
        val codeOf = { call: () -> Any? -> assertThrows<WebhookException> { call() }.code }
        val beforeTime = Webhook.Options().apply { clock = Clock.fixed(Instant.ofEpochSecond(-1), ZoneOffset.UTC) }
        assertEquals("body_not_raw", codeOf { signer.verify(null, headers) })
        assertEquals("header_missing", codeOf { signer.verify(body, null) })
        assertEquals(
            "header_missing",
            codeOf { signer.verify(body, headers + mapOf(null to "", "webhook-id" to null)) },
        )
        assertEquals(
            "signature_mismatch",
            codeOf { signer.verify(body, headers + ("webhook-id" to "é".repeat(1 shl 20))) },
        )
        assertEquals("secret_invalid", codeOf { Webhook("whsec_\uD800") })
        assertEquals("option_invalid", codeOf { signer.sign("\uD800", Instant.now(), body) })
        assertEquals("option_invalid", codeOf { Webhook(secret, beforeTime).verify(body, headers) })
        val deep = "[".repeat(1 shl 21).toByteArray()
        assertEquals("payload_not_json", codeOf { signer.verifyEvent(deep, signer.headers("id", deep)) })
        signer.verify(body, headers.mapValues { arrayOf(it.value) })
    }

    @Test
    fun `damaged events get a code, on many threads and while the collector frees keys`() {
        val outcomes =
            atOnce(4) { seed ->
                val random = Random(seed)
                List(1500) { round ->
                    if (round % 500 == 0) System.gc()
                    val body = Events.INVOICE_PAID.sample("evt_1")
                    body[random.nextInt(body.size)] = random.nextInt().toByte()
                    val headers = signer.headers("evt_1", body)
                    try {
                        val found = Webhook(secret).verifyEvent(body, headers).objectJson
                        assertEquals(mapper.readTree(body).at("/data/object"), mapper.readTree(found)).let { "ok" }
                    } catch (error: WebhookException) {
                        error.code
                    }
                }
            }
        assertEquals(setOf("ok", "payload_not_json", "envelope_invalid"), outcomes.flatten().toSet())
    }
}
