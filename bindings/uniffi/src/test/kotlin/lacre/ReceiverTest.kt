package lacre

import com.fasterxml.jackson.databind.JsonNode
import java.time.Duration
import lacre.events.Invoice
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Assertions.assertFalse
import org.junit.jupiter.api.Assertions.assertTrue
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

class ReceiverTest {
    private val reports = Reports()
    private val builder = builder(reports = reports)

    private fun JsonNode.leaves(path: String = ""): List<String> =
        when {
            isObject -> properties().flatMap { (name, value) -> value.leaves("$path.$name") }
            isArray -> flatMapIndexed { index, item -> item.leaves("$path.$index") }
            else -> if (isNull) emptyList() else listOf("$path=$this")
        }

    @Test
    fun `every sample fills its record, and nothing is lost`() {
        val types = Events::class.java.fields.map { it.get(null) as EventType<*> }
        assertTrue(types.size > 30)
        for (type in types) {
            lateinit var event: TypedEvent<*>
            val body = type.sample("evt_1")
            assertEquals(
                "handled",
                builder().build().on(type) { given, _ -> event = given }.send("evt_1", body).outcome,
            )
            assertTrue(type.resource.isInstance(event.resource()))
            val filled = mapper.readTree(mapper.writeValueAsString(event)).leaves() + ".object=\"event\""
            assertEquals(mapper.readTree(body).leaves().toSet(), filled.toSet())
        }
    }

    @Test
    fun `a field that does not fit is named, and never rounded or quoted`() {
        val receiver = builder.build().on(Events.INVOICE_PAID) { _, _ -> }
        val sample = Events.INVOICE_PAID.sample("evt_1").decodeToString()
        for (value in listOf("159.90", "\"CPF 159\"")) {
            val body = sample.replace("\"amount_paid\":15990", "\"amount_paid\":$value").toByteArray()
            assertEquals(500, receiver.send("evt_1", body).status)
            val error = reports.all.last().first
            assertTrue("data.object.amount_paid" in "$error" && "159" !in "$error" && error.cause == null, "$error")
        }
        val newer = "\uFEFF" + sample.replace("\"amount_paid\":", "\"novo\":[1],\"amount_paid\":")
        assertEquals("handled", receiver.send("evt_1", newer.toByteArray()).outcome)
    }

    @Test
    fun `a verified event keeps its resource when the body's array is used again`() {
        val body = Events.INVOICE_PAID.sample("evt_1")
        val event = signer.verifyEvent(body, signer.headers("evt_1", body))
        body.fill(0)
        assertEquals(15990, event.resource(Invoice::class.java).amountPaid)
    }

    @Test
    fun `a mistake in the setup is refused with its cure`() {
        val nothing = Handler<Map<String, Any?>> { _, _ -> }
        val mistakes =
            mapOf<String, () -> Any>(
                "secret_missing" to { Receiver.builder().store(MemoryStore()).build() },
                "store is required" to { Receiver.builder().secret(secret).build() },
                "namespace is required" to { builder(SQLiteStore(Database.SQLITE.open())).namespace(null).build() },
                "surrogate" to { builder().namespace("\uD800").build() },
                "lease must" to { builder().lease(Duration.ofSeconds(-1)).build() },
                "body limit" to { builder().maxBodyBytes(0).build() },
                "envelope to false" to { builder().typeField("kind").build() },
                "any event" to { builder().expectOrganization(null) },
                "concurrency" to { builder().inbox(concurrency = 0) },
                "inbox option" to { builder().build().on("*", nothing).drain() },
                "a star" to { builder().inbox().build().on("*", nothing).work("shop") },
                "before work()" to
                    {
                        builder().inbox().build().on("*", nothing).apply { work().close() }.on("a", nothing)
                    },
                "subscription.canceled" to { builder().build().on("subscription.cancelled", nothing) },
                "given twice" to { builder().build().on("*", nothing).on("*", nothing) },
                "PostgreSQL or SQLite" to { builder().build().onTransaction("*", nothing) },
            )
        for ((words, mistake) in mistakes) {
            assertThrows<WebhookSetupException>(words) { mistake() }.let { assertTrue(words in "$it", "$it") }
        }
        builder.build().on(EventType.of("subscription.cancelled").unlisted(), nothing)
    }

    @Test
    fun `refusals of signed requests are reported once a minute, and payloads with their id`() {
        val receiver = builder.expectLivemode(true).build().on("*") { _, _ -> }
        val body = Events.INVOICE_PAID.sample("evt_1")
        val forged = Webhook(Webhook.generateSecret()).headers("evt_1", body)
        val replies = listOf(null, forged, forged).map { receiver.handle(body, it) } + receiver.send("evt_1")
        assertEquals(listOf(401, 401, 401, 400), replies.map { it.status })
        assertEquals(
            listOf(
                ErrorDetail("signature_mismatch", null, "tests", 1),
                ErrorDetail("event_unexpected", "evt_1", "tests"),
            ),
            reports.all.map { it.second },
        )
    }

    @Test
    fun `other senders' events go by their type field, in a request or from the inbox`() {
        val seen = ArrayList<Any>()
        val handler = Handler<Map<String, Any?>> { event, _ -> seen.add(listOf(event.type, event.resource()["total"])) }
        val receiver = builder.envelope(false).typeField("kind").build().on("order.*", handler)
        val bodies =
            listOf("""{"kind":"order.paid","total":7}""", """{"kind":"other"}""", "{}").map { it.toByteArray() }
        assertEquals(
            listOf("handled", "unhandled", "envelope_invalid"),
            bodies.map { receiver.send(body = it).outcome },
        )
        builder.inbox().build().on("order.*", handler).apply { send(body = bodies[0]) }.drain()
        assertEquals(List(2) { listOf("order.paid", 7) }, seen)
    }

    @Test
    fun `dispatch throws what the handler threw, and a reporter that fails changes nothing`() {
        var isBroken = true
        val receiver = builder.onError { _, _ -> error("no log") }.build().on("*") { _, _ -> if (isBroken) TODO() }
        val body = Events.INVOICE_PAID.sample("evt_1")
        assertTrue(assertThrows<WebhookException> { receiver.dispatch(body) }.cause is NotImplementedError)
        isBroken = false
        assertEquals(
            listOf("handled", "duplicate"),
            listOf(receiver.dispatch(body), receiver.send("evt_1")).map { it.outcome },
        )
        receiver.forget(" evt_1\n")
        assertFalse(receiver.send("evt_1").outcome == "duplicate")
    }
}
