package lacre

import java.sql.Connection
import java.sql.PreparedStatement
import java.sql.SQLException
import java.time.Duration
import java.util.concurrent.ConcurrentHashMap
import javax.sql.DataSource

/** Claims in the table `lacre_claims`, and an inbox beside it. Every statement is the core's. */
abstract class JdbcStore
internal constructor(
    internal val dataSource: DataSource,
    private val statements: Map<String, List<String>>,
    retention: Duration?,
    internal val createsTables: Boolean,
) : Store() {
    private data class Spelling(val name: String, val home: String, val millis: Long?, val leaseMillis: Long?)

    private val spelt = ConcurrentHashMap<Spelling, Sql>()

    /** The prefix of lacre's tables, once it is known. */
    @Volatile internal var home: String? = null

    /** The setups whose tables this process has used. If one of those goes missing, it is not made again. */
    internal val seen: MutableSet<String> = ConcurrentHashMap.newKeySet()
    @Volatile private var sweepDueAt = System.nanoTime()

    final override val retentionMillis = retention?.let { callCore { lacre.core.retentionMillis(it.inSeconds()) } }

    final override val transactions: Transactions =
        object : Transactions() {
            override fun begin(claim: Claim, lease: Duration, onOpen: (OpenTransaction) -> Unit) = withTables {
                sweepIfDue()
                val transaction = JdbcTransaction(dataSource.connection) { record(it, claim) }
                transaction.take { take(it, claim, lease) }.also { if (it == ClaimState.ACQUIRED) onOpen(transaction) }
            }

            override fun enlist(claim: Claim, connection: Connection) {
                try {
                    if (connection.autoCommit) throw Fault.OUTSIDE_TRANSACTION.error()
                    stateAfter("enlist", connection, claim)
                } catch (error: SQLException) {
                    val known = ENLIST_FAILURES.entries.find { error.mentions(it.key) }?.value
                    // Unchecked, so that Spring rolls back, and its callbacks need not catch it.
                    throw known?.error() ?: Fault.STORE_UNAVAILABLE.error(error)
                }
            }

            override fun confirm(claim: Claim) = run("confirm", claim) == ClaimState.DONE
        }

    final override fun claim(claim: Claim, lease: Duration) = run("claim", claim, lease.toMillis())!!

    final override fun renew(claim: Claim, lease: Duration) {
        run("renew", claim, lease.toMillis())
    }

    final override fun complete(claim: Claim) = run("complete", claim) == ClaimState.DONE

    final override fun release(claim: Claim) {
        run("release", claim)
    }

    final override fun forget(namespace: String, id: String) {
        run("forget", Claim(namespace, id, ""))
    }

    /** Takes the id, first in a transaction of lacre's. */
    internal abstract fun take(connection: Connection, claim: Claim, lease: Duration): ClaimState

    /** Records the id and commits. */
    internal abstract fun record(connection: Connection, claim: Claim)

    /** Finds out where the tables are. */
    internal open fun locate(): String = ""

    /** Runs the statements with this name, as one text. [millis] is the lease for a claim or a renewal. */
    internal fun stateAfter(
        name: String,
        connection: Connection,
        claim: Claim,
        millis: Long? = retentionMillis,
        lease: Duration? = null,
    ): ClaimState? {
        val sql =
            spelt.computeIfAbsent(Spelling(name, home.orEmpty(), millis, lease?.toMillis())) {
                Sql(statements.getValue(name).joinToString("\n"), it.home, it.millis, it.leaseMillis)
            }
        val values = mapOf("namespace" to claim.namespace, "id" to claim.id, "token" to claim.token)
        return sql.run(connection, values).firstOrNull()?.let { ClaimState.valueOf(it.uppercase()) }
    }

    /** Runs the statements with this name one by one, in one transaction, and gives all their rows. */
    internal fun lines(name: String, values: Map<String, String> = emptyMap()): List<String> {
        val all = statements.getValue(name).map { Sql(it, home.orEmpty()) }
        return dataSource.connection.use { connection ->
            connection.committing(all.size) { all.flatMap { it.run(connection, values, ::planAfresh) } }
        }
    }

    /** Keeps the database from reusing this statement's plan. */
    internal open fun planAfresh(statement: PreparedStatement) {}

    internal fun runInbox(operation: String, input: String): String {
        val work = { lines("inbox_$operation", mapOf("input" to input)).joinToString(ROW_END) }
        // These two run with the inbox off too, and must not make its tables.
        if (operation != "exists" && operation != "watch") return withTables("inbox_setup", work)
        if (home == null) home = locate()
        return work()
    }

    private fun run(name: String, claim: Claim, millis: Long? = retentionMillis): ClaimState? = withTables {
        if (name == "claim") sweepIfDue()
        dataSource.connection.use { it.committing { stateAfter(name, it, claim, millis) } }
    }

    private fun sweepIfDue() {
        val kept = retentionMillis ?: return
        if (System.nanoTime() - sweepDueAt < 0) return
        sweepDueAt = System.nanoTime() + Duration.ofMillis(minOf(kept, SWEEP_EVERY_MILLIS)).toNanos()
        lines("sweep")
    }

    /** Does [work], and creates its tables if it finds them missing. */
    private fun <T> withTables(setup: String = "setup", work: () -> T): T {
        val usedHome = home ?: locate().also { home = it }
        val wasSeen = setup in seen
        val result =
            try {
                work()
            } catch (error: SQLException) {
                if (MISSING_TABLE.none(error::mentions)) throw error
                // Another process may have moved them.
                if (locate().also { home = it } != usedHome) return withTables(setup, work)
                if (wasSeen) throw Fault.TABLE_VANISHED.error(error)
                if (!createsTables) throw error
                if (seen.isEmpty()) lines("setup")
                if (setup != "setup") lines(setup)
                work()
            }
        if (!wasSeen) seen += listOf(setup, "setup")
        return result
    }
}
