package lacre

import com.fasterxml.jackson.databind.JsonNode
import java.time.Duration
import javax.sql.DataSource
import org.junit.jupiter.api.Assertions.assertEquals
import org.junit.jupiter.api.DynamicContainer.dynamicContainer
import org.junit.jupiter.api.DynamicTest.dynamicTest
import org.junit.jupiter.api.TestFactory

class StoreTest {
    private val retention = Duration.ofMillis(1500)

    private fun run(store: Store, pool: DataSource?, id: String, steps: JsonNode) {
        for (step in steps) {
            val words = step.words()
            if (words[0] == "wait") {
                Thread.sleep(words[1].toLong())
                continue
            }
            val claim = Claim(words[1].substringAfter("@", "own"), id, words[1].substringBefore("@"))
            val lease = Duration.ofMillis(words[2].toLong())
            val answer =
                when (words[0]) {
                    "claim" -> store.claim(claim, lease).name.lowercase()
                    "renew" -> store.renew(claim, lease)
                    "complete" -> if (store.complete(claim)) "done" else "not_done"
                    "confirm" -> if (store.transactions!!.confirm(claim)) "done" else "not_done"
                    "release" -> store.release(claim)
                    "forget" -> store.forget(claim.namespace, id)
                    else -> enlist(store, pool!!, claim, commits = words[0] == "enlist")
                }
            words.getOrNull(3)?.let { assertEquals(it, answer, step.asText()) }
        }
    }

    private fun enlist(store: Store, pool: DataSource, claim: Claim, commits: Boolean) =
        pool.connection.use {
            it.autoCommit = false
            try {
                store.transactions!!.enlist(claim, it)
                if (commits) it.commit() else it.rollback()
                "done"
            } catch (error: WebhookException) {
                error.code
            }
        }

    private fun cases(store: Store, pool: DataSource?, vararg groups: String) =
        groups
            .flatMap { vectors("store")[it].properties() }
            .map { (name, steps) -> dynamicTest(name) { run(store, pool, name, steps) } }

    @TestFactory fun `memory keeps the contract`() = cases(MemoryStore(retention), null, "cases")

    @TestFactory
    fun `each database keeps the contract, whether or not its pool commits by itself`() =
        Database.entries.flatMap { database ->
            listOf(true, false).map { commits ->
                val pool = database.open { isAutoCommit = commits }
                dynamicContainer(
                    "$database $commits",
                    cases(database.store(pool, retention), pool, "cases", "sql_cases"),
                )
            }
        }
}
