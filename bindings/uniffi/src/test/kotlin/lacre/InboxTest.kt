package lacre

import com.fasterxml.jackson.databind.JsonNode
import java.time.Duration
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.CountDownLatch
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Assertions.assertFalse
import org.junit.jupiter.api.DynamicContainer.dynamicContainer
import org.junit.jupiter.api.DynamicTest.dynamicTest
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestFactory
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.EnumSource

class InboxTest {
    private class Case(private val store: Store) {
        private val namespace = unique()
        private val reports = Reports()
        private val runs = CopyOnWriteArrayList<String>()
        @Volatile private var fails: String? = null
        @Volatile private var latest: Latest<*>? = null
        private var receiver = receiver(mapper.createObjectNode())

        private fun receiver(options: JsonNode): Receiver {
            val (builder, hasInbox) = builder(store, reports).namespace(namespace) to !options.has("inbox")
            val retention = options["retention"]?.let { Duration.ofMillis((it.asDouble() * 1000).toLong()) }
            if (hasInbox) builder.inbox(options["retry"]?.asText(), options["concurrency"]?.asInt(), retention)
            return builder.build().on(options["on"]?.asText() ?: "*") { event, delivery ->
                runs.add(event.id)
                if (hasInbox) latest = delivery.latest()
                check(event.id != fails)
            }
        }

        private fun filter(fields: JsonNode) =
            fields.properties().fold(Inbox.Filter()) { filter, (name, value) ->
                when (name) {
                    "id" -> filter.id(value.asText())
                    "status" -> filter.status(value.asText())
                    "type" -> filter.type(value.asText())
                    "object" -> filter.objectId(value.asText())
                    "cursor" -> filter.cursor(value.asText())
                    "limit" -> filter.limit(value.asInt())
                    else -> error(name)
                }
            }

        private fun expect(expected: Any?, actual: Any?, step: JsonNode) =
            assertEquals(
                mapper.readTree(mapper.writeValueAsString(expected)),
                mapper.readTree(mapper.writeValueAsString(actual)),
                "$step",
            )

        private fun send(step: JsonNode): Reply {
            val id = step["send"].asText()
            val event =
                mapOf(
                    "id" to id,
                    "object" to "event",
                    "type" to step["type"],
                    "created_at" to step["at"],
                    "livemode" to false,
                    "organization" to (step["organization"] ?: "org_1"),
                    "data" to mapOf("object" to step["object"], "previous_attributes" to step["previous"]),
                )
            val body = mapper.writeValueAsBytes(event)
            return if (step.has("dispatch")) receiver.dispatch(body) else receiver.send(id, body)
        }

        private fun drain(step: JsonNode) {
            runs.clear()
            reports.all.clear()
            fails = step["fails"]?.asText()
            val counts =
                receiver.drain().run {
                    mapOf("done" to done, "failed" to failed, "unhandled" to unhandled, "pending" to pending)
                }
            expect(step["drain"], counts.filterValues { it != 0 }, step)
            expect(step["runs"].words() to step["reports"].words(), runs to reports.codes, step)
            step["latest"]?.let { expect(it, latest, step) }
        }

        private fun list(step: JsonNode) {
            val entries = receiver.inbox.list(filter(step["list"]))
            val shown = entries.mapIndexed { index, entry ->
                val fields = entry.run {
                    mapOf(
                        "id" to id,
                        "type" to type,
                        "object" to objectId,
                        "status" to status,
                        "attempts" to attempts,
                    ) + mapOf("error" to error, "body" to body)
                }
                step["gives"].path(index).properties().associate { (name, wanted) ->
                    name to if (wanted.isBoolean) fields[name] != null else fields[name]
                }
            }
            expect(step["gives"], shown, step)
        }

        fun run(step: JsonNode) {
            val (name, value) = step.properties().first()
            when (name) {
                "receiver" -> receiver = receiver(value)
                "send" -> expect(step["outcome"], send(step).outcome, step)
                "drain" -> drain(step)
                "list" -> list(step)
                "retry" -> expect(step["gives"], receiver.inbox.retry(filter(value)), step)
                "erase" -> expect(step["gives"], receiver.inbox.erase(value.asText()), step)
                "latest" -> expect(step["gives"], receiver.inbox.latest(value.asText()), step)
                "forget" -> receiver.forget(value.asText())
                "wait" -> Thread.sleep(value.asLong())
                else -> error(name)
            }
        }
    }

    @TestFactory
    fun `every vector holds on every store`() =
        (Database.entries.map { it.store(it.open()) } + MemoryStore()).map { store ->
            val cases = vectors("inbox")["cases"].properties()
            dynamicContainer(
                store.javaClass.simpleName,
                cases.map { (name, steps) -> dynamicTest(name) { steps.forEach(Case(store)::run) } },
            )
        }

    @ParameterizedTest
    @EnumSource
    fun `two workers give each event one row, after a first attempt that throws`(database: Database) {
        val (pool, reports) = database.open { maximumPoolSize = 20 } to Reports()
        pool.run("CREATE TABLE takings (centavos bigint)")
        val receivers =
            List(2) {
                builder(database.store(pool), reports).inbox("0s").build().onTransaction(Events.INVOICE_PAID) {
                    _,
                    delivery ->
                    delivery.tx.run("INSERT INTO takings VALUES (${delivery.latest().resource().amountPaid})")
                    check(delivery.attempt == 2)
                }
            }
        assertEquals("queued", receivers[0].send("evt_0").outcome)
        val workers = receivers.map { it.work() }
        val outcomes = atOnce(38) { receivers[it % 2].send("evt_${it / 2 + 1}").outcome }
        assertEquals(mapOf("queued" to 19, "duplicate" to 19), outcomes.groupingBy { it }.eachCount())
        eventually { receivers[0].inbox.list(Inbox.Filter().status("done")).size == 20 }
        workers.forEach(Worker::close)
        assertEquals(20 to List(20) { "handler_failed" }, pool.count("takings WHERE centavos = 15990") to reports.codes)
        assertEquals(0, pool.hikariPoolMXBean.activeConnections)
        pool.close()
    }

    @Test
    fun `a worker listens for other processes' events, also after its connection breaks`() =
        Database.POSTGRES.open().use { pool ->
            val handled = ConcurrentHashMap.newKeySet<String>()
            val (intake, worker) =
                List(2) { builder(PostgresStore(pool)).inbox().build().on("*") { event, _ -> handled.add(event.id) } }
            val listeners = "pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"
            worker.work().use {
                eventually { pool.count(listeners) == 1 }
                pool.run("SELECT pg_terminate_backend(pid, 5000) FROM $listeners")
                eventually { pool.count(listeners) == 1 }
                intake.send("evt_1")
                eventually { "evt_1" in handled }
            }
        }

    @Test
    fun `closing a worker waits for its handler, whichever namespace it serves`() {
        val (store, started, mayEnd) = Triple(MemoryStore(), CountDownLatch(1), CountDownLatch(1))
        val tenant = builder(store).namespace("shop:1").inbox().build()
        val platform =
            builder(store).inbox().build().on("*") { _, delivery ->
                check(delivery.namespace == "shop:1")
                started.countDown()
                mayEnd.await()
            }
        val worker = platform.work("shop:*")
        tenant.send()
        eventually { started.count == 0L }
        val closing = Background.start(worker::close)
        Thread.sleep(100)
        assertFalse(closing.isDone)
        mayEnd.countDown()
        closing.within(30_000)
        assertEquals("done", tenant.inbox.list().single().status)
    }

    @Test
    fun `a store that is down refuses events, and fails a drain`() {
        val pool = Database.SQLITE.open().apply { close() }
        val receiver = builder(SQLiteStore(pool)).inbox().build().on("*") { _, _ -> }
        assertEquals(503, receiver.send().status)
        assertEquals("store_unavailable", assertThrows<WebhookException> { receiver.drain() }.code)
    }
}
