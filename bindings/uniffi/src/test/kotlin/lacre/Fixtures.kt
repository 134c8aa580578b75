package lacre

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.ObjectMapper
import com.zaxxer.hikari.HikariConfig
import com.zaxxer.hikari.HikariDataSource
import java.io.File
import java.net.URI
import java.sql.Connection
import java.sql.DriverManager
import java.util.UUID
import java.util.concurrent.CopyOnWriteArrayList
import javax.sql.DataSource
import org.junit.jupiter.api.DynamicTest
import org.junit.jupiter.api.DynamicTest.dynamicTest
import org.junit.jupiter.api.fail

val mapper = ObjectMapper()
val secret = Webhook.generateSecret()
val signer = Webhook(secret)

fun vectors(name: String): JsonNode = mapper.readTree(File("../../tests/vectors/$name.json"))

fun JsonNode?.words() = this?.asText().orEmpty().split(" ").filter(String::isNotEmpty)

fun unique() = "x" + UUID.randomUUID().toString().replace("-", "")

fun Receiver.send(id: String = unique(), body: ByteArray = Events.INVOICE_PAID.sample(id)) =
    handle(body, signer.headers(id, body))

class Reports : ErrorHandler {
    val all = CopyOnWriteArrayList<Pair<Throwable, ErrorDetail>>()
    val codes
        get() = all.map { it.second.code }

    override fun onError(error: Throwable, detail: ErrorDetail) {
        all.add(error to detail)
    }
}

fun builder(store: Store = MemoryStore(), reports: Reports = Reports()) =
    Receiver.builder().secret(secret).store(store).namespace("tests").onError(reports)

/** Runs cases that mostly wait side by side. */
fun together(cases: List<Pair<String, () -> Unit>>): List<DynamicTest> =
    cases
        .map { (name, case) -> name to Background.start(case) }
        .map { (name, run) -> dynamicTest(name) { run.within(120_000) } }

fun <T> atOnce(times: Int, work: (Int) -> T): List<T> =
    List(times) { Background.start { work(it) } }.map { it.within(120_000) }

fun eventually(isTrue: () -> Boolean) {
    repeat(1500) { if (isTrue()) return else Thread.sleep(20) }
    fail("it did not happen in 30 s")
}

enum class Database {
    POSTGRES,
    SQLITE;

    /** A pool on a new, empty database. */
    fun open(configure: HikariConfig.() -> Unit = {}) =
        HikariDataSource(HikariConfig().apply { jdbcUrl = newUrl() }.apply { minimumIdle = 0 }.apply(configure))

    fun store(pool: DataSource, retention: java.time.Duration? = null, createTable: Boolean = true) =
        if (this == POSTGRES) PostgresStore(pool, retention, createTable) else SQLiteStore(pool, retention, createTable)

    private fun newUrl(): String {
        if (this == SQLITE)
            return "jdbc:sqlite:target/${unique()}.db?journal_mode=wal&synchronous=off&busy_timeout=20000"
        val server = URI(System.getenv("TEST_POSTGRES_URL") ?: fail("run this with `make test-jvm`"))
        val (url, name) = "jdbc:postgresql://${server.host}:${server.port}/%s?user=${server.userInfo}" to unique()
        DriverManager.getConnection(url.format("postgres")).use { it.run("CREATE DATABASE $name") }
        return url.format(name)
    }
}

fun Connection.run(sql: String) = createStatement().use { it.execute(sql) }

fun DataSource.run(sql: String) = connection.use {
    it.run(sql)
    if (!it.autoCommit) it.commit()
}

fun DataSource.count(table: String) = connection.use {
    it.createStatement().executeQuery("SELECT count(*) FROM $table").use { rows -> rows.next().let { rows.getInt(1) } }
}
