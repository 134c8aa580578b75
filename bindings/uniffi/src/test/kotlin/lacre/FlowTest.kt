package lacre

import com.fasterxml.jackson.databind.JsonNode
import java.sql.Connection
import java.sql.DriverManager
import java.time.Duration
import java.util.concurrent.CancellationException
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.CountDownLatch
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.Assertions.assertTrue
import org.junit.jupiter.api.TestFactory
import org.junit.jupiter.api.assertThrows

class FlowTest {
    private val unused: Connection = DriverManager.getConnection("jdbc:sqlite::memory:")

    private inner class ScriptedStore(private val script: JsonNode?) : Store(), OpenTransaction {
        val calls = CopyOnWriteArrayList<String>()
        val replied = CountDownLatch(1)

        private fun call(name: String, default: String = "done"): String {
            // These follow a timer, which on a slow machine can beat the handler's first line.
            if (name == "renew" || name == "abandon") eventually { "handle" in calls }
            calls.add(name)
            val answer = script?.get(name).words()
            if ("late" in answer) replied.await()
            return (answer.lastOrNull() ?: default).also { check(it != "fail") }
        }

        private fun state(name: String) = ClaimState.valueOf(call(name, "acquired").uppercase())

        override val tx = unused

        override val transactions =
            object : Transactions() {
                override fun begin(claim: Claim, lease: Duration, onOpen: (OpenTransaction) -> Unit) =
                    state("begin").also { if (it == ClaimState.ACQUIRED) onOpen(this@ScriptedStore) }

                override fun enlist(claim: Claim, connection: Connection) = call("enlist").let {}

                override fun confirm(claim: Claim) = call("confirm") == "done"
            }

        override fun claim(claim: Claim, lease: Duration) = state("claim")

        override fun renew(claim: Claim, lease: Duration) = call("renew").let {}

        override fun complete(claim: Claim) = call("complete") == "done"

        override fun release(claim: Claim) = call("release").let {}

        override fun forget(namespace: String, id: String) = call("forget").let {}

        override fun commit() = call("commit").let {}

        override fun rollback() = call("rollback").let {}

        override fun abandon() = call("abandon").let {}
    }

    private fun run(case: JsonNode) {
        val (store, reports, actions) = Triple(ScriptedStore(case["store"]), Reports(), case["handler"].words())
        var afterwards = {}
        val handler =
            Handler<Map<String, Any?>> { _, delivery ->
                store.calls.add("handle")
                for (action in actions) {
                    when (action) {
                        "throw" -> error("no stock")
                        "cancel" -> throw InterruptedException()
                        "enlist" -> delivery.complete(unused)
                        "outlast" -> eventually { "renew" in store.calls || "abandon" in store.calls }
                        "enlist_late" -> afterwards = { assertThrows<WebhookException> { delivery.complete(unused) } }
                        else -> throw AssertionError(action)
                    }
                }
            }
        // A short lease only where it is the point, as a slow machine would renew it elsewhere.
        val receiver =
            builder(store, reports).lease(Duration.ofMillis(if ("outlast" in actions) 300 else 60_000)).build()
        if (case.has("transaction")) receiver.onTransaction("*", handler) else receiver.on("*", handler)

        if (case.has("reply")) {
            assertEquals(case["reply"].asText(), receiver.send().outcome)
        } else {
            assertThrows<CancellationException> { receiver.send() }
            assertTrue(Thread.interrupted())
        }
        store.replied.countDown()
        afterwards()
        val expected = case["calls"].words() to case["reports"].words()
        eventually { store.calls.size >= expected.first.size && reports.all.size >= expected.second.size }
        // Time for a call that should not come.
        Thread.sleep(100)
        val calls = store.calls.toList()
        assertEquals(
            expected,
            calls.filterIndexed { at, call -> call != "renew" || calls.indexOf(call) == at } to reports.codes,
        )
    }

    @TestFactory
    fun `every vector gives its calls and its reply`() =
        together(vectors("flow")["cases"].properties().map { (name, case) -> name to { run(case) } })
}
