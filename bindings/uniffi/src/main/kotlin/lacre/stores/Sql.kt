package lacre

import java.sql.Connection
import java.sql.PreparedStatement
import java.sql.SQLException

/** One of the core's statements, as JDBC spells it. Its times are written in, and text is always bound. */
internal class Sql(statement: String, home: String, millis: Long? = null, leaseMillis: Long? = null) {
    private val names = ArrayList<String>()
    private val text =
        PARAMETER.replace(statement.replace("{home}", home)) { parameter ->
            when (val name = parameter.groupValues[1]) {
                "millis" -> "$millis"
                "lease" -> "$leaseMillis"
                else -> "?".also { names.add(name) }
            }
        }

    /** The first column of every row. On PostgreSQL, several statements in one text make one round trip. */
    fun run(
        connection: Connection,
        values: Map<String, String>,
        adjust: (PreparedStatement) -> Unit = {},
    ): List<String> =
        connection.prepareStatement(text).use { statement ->
            adjust(statement)
            names.forEachIndexed { index, name -> statement.setString(index + 1, values.getValue(name)) }
            val column = ArrayList<String>()
            var hasRows = statement.execute()
            while (hasRows || statement.updateCount != -1) {
                if (hasRows) statement.resultSet.use { rows -> while (rows.next()) column.add(rows.getString(1)) }
                hasRows = statement.moreResults
            }
            column
        }

    private companion object {
        val PARAMETER = Regex("(?<!:):([a-z]+)")
    }
}

internal fun SQLException.mentions(words: String): Boolean = sqlState == words || words in message.orEmpty()

/** Runs this many statements as one transaction, and leaves auto-commit as it was: pools are often set without it. */
internal fun <T> Connection.committing(statements: Int = 1, work: () -> T): T {
    val wasAutoCommit = autoCommit
    if (wasAutoCommit && statements == 1) return work()
    autoCommit = false
    try {
        return work().also { commit() }
    } catch (error: Throwable) {
        runCatching { undo() }.onFailure(error::addSuppressed)
        throw error
    } finally {
        runCatching { autoCommit = wasAutoCommit }
    }
}

/**
 * Rolls back. If SQLite has ended the transaction by itself, its driver fails to, and goes on believing that one is
 * open: the connection's next user would then commit each statement alone. Giving it one to end puts that right.
 */
internal fun Connection.undo() {
    try {
        rollback()
    } catch (error: SQLException) {
        runCatching { createStatement().use { it.execute("BEGIN") } }.onFailure { throw error }
        rollback()
    }
}
