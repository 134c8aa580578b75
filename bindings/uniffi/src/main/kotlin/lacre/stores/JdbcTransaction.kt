package lacre

import java.lang.reflect.InvocationTargetException
import java.lang.reflect.Method
import java.lang.reflect.Proxy
import java.sql.Connection

/** A transaction on a connection of its own. [record] records the id and commits. */
internal class JdbcTransaction(private val connection: Connection, private val record: (Connection) -> Unit) :
    OpenTransaction {
    private var wasAutoCommit = true
    @Volatile private var isOpen = true

    override val tx =
        Proxy.newProxyInstance(javaClass.classLoader, arrayOf(Connection::class.java)) { proxy, method, arguments ->
            if (method.name == "equals") proxy === arguments[0] else guard(method, arguments.orEmpty())
        } as Connection

    /** Begins with [taking], and ends at once unless that acquires the id. */
    fun take(taking: (Connection) -> ClaimState): ClaimState {
        val state = endingOnError {
            wasAutoCommit = connection.autoCommit
            connection.autoCommit = false
            taking(connection)
        }
        if (state != ClaimState.ACQUIRED) rollback()
        return state
    }

    override fun commit() {
        endingOnError {
            if (!isOpen) throw Fault.TRANSACTION_OVER.error()
            isOpen = false
            record(connection)
        }
        connection.use { it.autoCommit = wasAutoCommit }
    }

    override fun rollback() {
        isOpen = false
        connection.use {
            it.undo()
            it.autoCommit = wasAutoCommit
        }
    }

    /** Auto-commit stays off, or a statement that the handler still holds could commit alone. */
    override fun abandon() {
        isOpen = false
        connection.use { it.abort(Runnable::run) }
    }

    private fun <T> endingOnError(work: () -> T): T =
        try {
            work()
        } catch (error: Throwable) {
            runCatching(::rollback).onFailure { if (it !== error) error.addSuppressed(it) }
            throw error
        }

    /** Once the transaction has ended, the connection may be in another event's. */
    private fun guard(method: Method, arguments: Array<out Any?>): Any? {
        val ends =
            when (method.name) {
                // A try-with-resources is a habit, and does no harm.
                "close" -> return null
                "commit",
                "abort" -> true
                "rollback" -> arguments.isEmpty()
                "setAutoCommit" -> arguments[0] == true
                else -> false
            }
        // It stays closed: a handler that swallows this error must not have its half-done work committed.
        if (ends) isOpen = false
        if (!isOpen && method.declaringClass != Any::class.java) throw Fault.TRANSACTION_OVER.error()
        try {
            return method.invoke(connection, *arguments)
        } catch (error: InvocationTargetException) {
            throw error.targetException
        }
    }
}
