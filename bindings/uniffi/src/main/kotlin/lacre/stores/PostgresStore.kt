package lacre

import java.sql.Connection
import java.sql.PreparedStatement
import java.time.Duration
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import javax.sql.DataSource
import org.postgresql.PGConnection
import org.postgresql.PGStatement

/**
 * Claims in PostgreSQL, through its own JDBC driver. Done ids stay for good, or for `retention`.
 *
 * @param createTable false if the app's own migrations run [schema]
 * @param connections the size of the pool, which an inbox's worker never fills; HikariCP's default if unset
 */
class PostgresStore
@JvmOverloads
constructor(dataSource: DataSource, retention: Duration? = null, createTable: Boolean = true, connections: Int = 10) :
    JdbcStore(dataSource, STATEMENTS, retention, createTable) {

    init {
        if (connections < 1) throw invalidOption("connections must be 1 or more.")
    }

    /** Listening keeps a connection, which a very small pool cannot spare. */
    private val listens = connections > 3

    override val inbox: InboxTable =
        object : InboxTable(this, isLocal = false, connections = if (listens) connections - 1 else connections) {
            override fun run(operation: String, input: String) = runInbox(operation, input)

            override fun listen(onEvent: () -> Unit, onState: (Boolean) -> Unit, stop: CountDownLatch) {
                while (listens && stop.count > 0) {
                    // The worker polls meanwhile, and reports a database that is down.
                    runCatching { dataSource.connection.use { listenOn(it, onEvent, { onState(true) }, stop) } }
                    onState(false)
                    stop.await(1, TimeUnit.SECONDS)
                }
            }
        }

    override fun take(connection: Connection, claim: Claim, lease: Duration) =
        stateAfter("take_new", connection, claim, lease = lease)
            ?: stateAfter("take", connection, claim, lease = lease)!!

    override fun record(connection: Connection, claim: Claim) {
        stateAfter("record", connection, claim)
    }

    override fun locate(): String {
        val ask = { lines("locate", mapOf("token" to "")).firstOrNull() }
        val found = ask() ?: if (createsTables && seen.isEmpty()) lines("setup").let { ask() } else null
        return found ?: home?.takeIf { seen.isNotEmpty() }.orEmpty()
    }

    /** A plan that was kept while the inbox was empty is ruinous when it is full. */
    override fun planAfresh(statement: PreparedStatement) {
        statement.unwrap(PGStatement::class.java).prepareThreshold = 0
    }

    private fun listenOn(connection: Connection, onEvent: () -> Unit, onUp: () -> Unit, stop: CountDownLatch) {
        val send = { command: String -> connection.committing { Sql(command, "").run(connection, emptyMap()) } }
        val driver = connection.unwrap(PGConnection::class.java)
        send("LISTEN $INBOX_CHANNEL")
        try {
            onUp()
            while (stop.count > 0) if (!driver.getNotifications(STOP_CHECK_MILLIS).isNullOrEmpty()) onEvent()
        } finally {
            send("UNLISTEN $INBOX_CHANNEL")
        }
    }

    companion object {
        private const val STOP_CHECK_MILLIS = 200

        /** The guard and the commit each travel with the statement before. */
        private val STATEMENTS =
            POSTGRES +
                ("take_new" to POSTGRES.getValue("take_new") + POSTGRES.getValue("guard")) +
                ("record" to POSTGRES.getValue("record") + "COMMIT")

        /** The tables, for an app's own migrations. */
        @JvmStatic fun schema(): String = POSTGRES.getValue("schema").single()
    }
}
