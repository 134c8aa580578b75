package lacre

import java.sql.Connection
import java.sql.SQLException
import java.time.Duration
import javax.sql.DataSource

/**
 * Claims in a SQLite file, shared by the processes of one machine. Done ids stay for good, or for `retention`.
 *
 * @param createTable false if the app's own migrations run [schema]
 */
class SQLiteStore
@JvmOverloads
constructor(dataSource: DataSource, retention: Duration? = null, createTable: Boolean = true) :
    JdbcStore(dataSource, SQLITE, retention, createTable) {

    override val inbox: InboxTable =
        object : InboxTable(this, isLocal = true, connections = 1) {
            override fun run(operation: String, input: String) = runInbox(operation, input)
        }

    /** `take` writes, so the transaction has the write lock from its first statement. */
    override fun take(connection: Connection, claim: Claim, lease: Duration) =
        stateAfter("take", connection, claim) ?: stateAfter("look", connection, claim)!!

    override fun record(connection: Connection, claim: Claim) {
        stateAfter("record", connection, claim) ?: throw SQLException("the transaction was rolled back")
        connection.commit()
    }

    companion object {
        /** The tables, for an app's own migrations. */
        @JvmStatic fun schema(): String = SQLITE.getValue("schema").single()
    }
}
