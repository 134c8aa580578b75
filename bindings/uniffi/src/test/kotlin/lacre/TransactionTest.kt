package lacre

import java.sql.Connection
import java.sql.SQLException
import java.time.Duration
import java.util.concurrent.CountDownLatch
import javax.sql.DataSource
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Assertions.assertTrue
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.EnumSource

class TransactionTest {
    private val reports = Reports()

    private fun Connection.take() = run("INSERT INTO takings VALUES (1)")

    private fun withShop(database: Database, size: Int = 10, test: (DataSource, Receiver.Builder) -> Unit) =
        database
            .open { maximumPoolSize = size }
            .use { pool ->
                pool.run("CREATE TABLE takings (centavos int)")
                test(pool, builder(database.store(pool), reports))
            }

    @ParameterizedTest
    @EnumSource
    fun `thirty copies at once leave one row`(database: Database) =
        withShop(database) { pool, builder ->
            val receiver =
                builder.build().onTransaction(Events.INVOICE_PAID) { _, delivery -> delivery.tx.use { it.take() } }
            val outcomes = atOnce(30) { receiver.send("evt_1").outcome }
            assertEquals(listOf("handled"), outcomes - setOf("duplicate", "in_progress"), "${reports.all}")
            assertEquals("duplicate" to 1, receiver.send("evt_1").outcome to pool.count("takings"))
        }

    @ParameterizedTest
    @EnumSource
    fun `a handler that goes wrong leaves no row, and its retry leaves one`(database: Database) =
        withShop(database, size = 1) { pool, builder ->
            val mistakes =
                listOfNotNull<(Connection) -> Unit>(
                    { error("no stock") },
                    { runCatching { it.commit() } },
                    { runCatching { it.rollback() } },
                    { runCatching { it.autoCommit = true } },
                    { it.run("ROLLBACK") },
                ) +
                    listOf<(Connection) -> Unit>(
                            { runCatching { it.run("SELECT 1 / 0") } },
                            { runCatching { it.run("COMMIT") } },
                            { it.run("SELECT pg_terminate_backend(pg_backend_pid())") },
                        )
                        .filter { database == Database.POSTGRES }
            var mistake: ((Connection) -> Unit)? = null
            val receiver =
                builder.build().onTransaction("*") { _, delivery ->
                    delivery.tx.take()
                    mistake?.invoke(delivery.tx)
                }
            for ((index, each) in mistakes.withIndex()) {
                mistake = each
                assertEquals(
                    "handler_failed" to index,
                    receiver.send("evt_$index").outcome to pool.count("takings"),
                    "$index",
                )
                mistake = null
                assertEquals(
                    "handled" to index + 1,
                    receiver.send("evt_$index").outcome to pool.count("takings"),
                    "$index",
                )
            }
        }

    @ParameterizedTest
    @EnumSource
    fun `tx refuses work once its transaction has ended`(database: Database) =
        withShop(database) { pool, builder ->
            lateinit var kept: Connection
            builder.build().onTransaction("*") { _, delivery -> kept = delivery.tx }.send()
            assertEquals(Fault.TRANSACTION_OVER.text, assertThrows<WebhookException> { kept.take() }.message)
            assertEquals(0, pool.count("takings"))
        }

    @ParameterizedTest
    @EnumSource
    fun `the lease ends a transaction under its handler`(database: Database) =
        withShop(database) { pool, builder ->
            val slow =
                builder.lease(Duration.ofMillis(500)).build().onTransaction("*") { _, delivery ->
                    val held = delivery.tx.prepareStatement("INSERT INTO takings VALUES (1)").apply { execute() }
                    eventually { reports.all.isNotEmpty() }
                    held.execute()
                }
            assertEquals("handler_failed", slow.send("evt_1").outcome)
            assertEquals(listOf(Fault.TRANSACTION_TOO_LONG.text), reports.all.map { it.first.message })
            val quick =
                builder.lease(Duration.ofMinutes(1)).build().onTransaction("*") { _, delivery -> delivery.tx.take() }
            eventually { quick.send("evt_1").outcome == "handled" }
            assertEquals(1, pool.count("takings"))
        }

    @ParameterizedTest
    @EnumSource
    fun `complete records the id only with the handler's own commit`(database: Database) =
        withShop(database) { pool, builder ->
            var ending = ""
            val receiver =
                builder.build().on("*") { _, delivery ->
                    pool.connection.use {
                        it.autoCommit = ending == "no transaction"
                        delivery.complete(it)
                        it.take()
                        if (ending == "commit") it.commit()
                    }
                }
            val outcomes =
                listOf("no transaction", "forgotten", "commit", "commit").map {
                    ending = it
                    receiver.send("evt_1").outcome
                }
            assertEquals(listOf("handler_failed", "handler_failed", "handled", "duplicate"), outcomes)
            assertEquals(
                listOf(Fault.OUTSIDE_TRANSACTION.text, Fault.NOT_COMMITTED.text),
                reports.all.map { it.first.message },
            )
            assertEquals(1, pool.count("takings"))
        }

    @Test
    fun `a copy is refused while the first runs, and a burst shares a small pool`() =
        withShop(Database.POSTGRES, size = 4) { pool, builder ->
            val (started, mayEnd) = CountDownLatch(1) to CountDownLatch(1)
            val receiver =
                builder.build().onTransaction("*") { _, delivery ->
                    started.countDown()
                    mayEnd.await()
                    delivery.tx.take()
                    Thread.sleep(50)
                }
            val first = Background.start { receiver.send("evt_1") }
            started.await()
            assertEquals(409 to "60", receiver.send("evt_1").run { status to headers["retry-after"] })
            mayEnd.countDown()
            assertEquals(setOf("handled"), (atOnce(32) { receiver.send() } + first.join()).map { it.outcome }.toSet())
            assertEquals(33, pool.count("takings"))
        }

    @ParameterizedTest
    @EnumSource
    fun `a table that vanishes is reported, and not made again`(database: Database) =
        withShop(database) { pool, builder ->
            val receiver = builder.build().on("*") { _, _ -> }
            assertEquals("handled", receiver.send("evt_1").outcome)
            pool.run(if (database == Database.POSTGRES) "DROP SCHEMA lacre_data CASCADE" else "DROP TABLE lacre_claims")
            assertEquals("store_unavailable", receiver.send("evt_1").outcome)
            assertEquals(Fault.TABLE_VANISHED.text, reports.all.single().first.cause?.message)
        }

    @ParameterizedTest
    @EnumSource
    fun `an app's own migration makes the tables, and their ids outlive a move`(database: Database) =
        withShop(database) { pool, builder ->
            val migrated = builder(database.store(pool, createTable = false), reports).build().on("*") { _, _ -> }
            assertEquals("store_unavailable", migrated.send("evt_1").outcome)
            assertTrue(reports.all.single().first.cause is SQLException)
            val schema = if (database == Database.POSTGRES) PostgresStore.schema() else SQLiteStore.schema()
            pool.connection.use { it.createStatement().executeUpdate(schema) }
            assertEquals("handled", migrated.send("evt_1").outcome)
            val moved = builder.build().on("*") { _, _ -> }
            assertEquals(listOf("duplicate", "duplicate"), listOf(moved, migrated).map { it.send("evt_1").outcome })
        }
}
