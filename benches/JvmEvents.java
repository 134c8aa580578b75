import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.zaxxer.hikari.HikariDataSource;
import java.io.File;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.util.*;
import java.util.concurrent.*;
import lacre.*;

/** JvmEvents.java INPUTS: the whole event, from a signed request to one business row, committed. Prints rows of rates. */
public class JvmEvents {
    record Request(byte[] body, Map<String, List<String>> headers) {}

    interface Path {
        void run(Request request) throws Exception;
    }

    static final int WARM_UP_ROUNDS = 30, ROUNDS = 15, EVENTS_A_ROUND = 160;
    static final ObjectMapper MAPPER = new ObjectMapper();

    static Request fresh(Webhook signer, JsonNode listed) throws Exception {
        String id = "evt_" + UUID.randomUUID();
        byte[] body = MAPPER.writeValueAsBytes(((ObjectNode) MAPPER.readTree(listed.get("body").asText())).put("id", id));
        Map<String, List<String>> headers = new HashMap<>();
        listed.get("headers").properties().forEach(each -> headers.put(each.getKey(), List.of(each.getValue().asText())));
        signer.headers(id, body).forEach((name, value) -> headers.put(name, List.of(value)));
        return new Request(body, headers);
    }

    static void take(Connection connection, String invoice, long centavos) throws Exception {
        try (var insert = connection.prepareStatement("INSERT INTO takings VALUES (?, ?)")) {
            insert.setString(1, invoice);
            insert.setLong(2, centavos);
            insert.executeUpdate();
        }
    }

    static Path byHand(String secret, HikariDataSource pool) throws Exception {
        var peer = new com.standardwebhooks.Webhook(secret);
        return request -> {
            peer.verify(new String(request.body, StandardCharsets.UTF_8), request.headers);
            JsonNode event = MAPPER.readTree(request.body), invoice = event.get("data").get("object");
            try (var connection = pool.getConnection();
                    var see = connection.prepareStatement("INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING")) {
                connection.setAutoCommit(false);
                see.setString(1, event.get("id").asText());
                if (see.executeUpdate() == 1) take(connection, invoice.get("id").asText(), invoice.get("amount_paid").asLong());
                connection.commit();
            }
        };
    }

    static Path throughLacre(String secret, HikariDataSource pool) {
        Receiver receiver = Receiver.builder().secret(secret).store(new PostgresStore(pool)).namespace("bench").build();
        receiver.onTransaction(Events.INVOICE_PAID, (event, delivery) ->
                take(delivery.getTx(), event.resource().id(), event.resource().amountPaid()));
        return request -> {
            String outcome = receiver.handle(request.body, request.headers).getOutcome();
            if (!outcome.equals("handled")) throw new IllegalStateException(outcome);
        };
    }

    /** Events a second, on new requests. */
    static double rate(Path path, ExecutorService threads, Webhook signer, JsonNode listed) throws Exception {
        List<Callable<Void>> calls = new ArrayList<>();
        for (int index = 0; index < EVENTS_A_ROUND; index++) {
            Request request = fresh(signer, listed.get(index % listed.size()));
            calls.add(() -> {
                path.run(request);
                return null;
            });
        }
        long start = System.nanoTime();
        for (Future<Void> call : threads.invokeAll(calls)) call.get();
        return EVENTS_A_ROUND * 1e9 / (System.nanoTime() - start);
    }

    public static void main(String[] arguments) throws Exception {
        JsonNode inputs = MAPPER.readTree(new File(arguments[0])), listed = inputs.get("sizes").get("0.6 KB");
        String secret = inputs.get("secret").asText();
        URI server = new URI(System.getenv("TEST_POSTGRES_URL"));
        List<Object> rows = new ArrayList<>();
        try (var pool = new HikariDataSource()) {
            pool.setJdbcUrl("jdbc:postgresql://" + server.getHost() + ":" + server.getPort() + server.getPath());
            pool.setUsername(server.getUserInfo());
            pool.setMaximumPoolSize(16);
            try (var connection = pool.getConnection()) {
                connection.createStatement().execute("CREATE TABLE IF NOT EXISTS seen (id text PRIMARY KEY);"
                        + "CREATE TABLE IF NOT EXISTS takings (invoice text, centavos bigint)");
            }
            Path ours = throughLacre(secret, pool), peer = byHand(secret, pool);
            Webhook signer = new Webhook(secret);
            // The busier case first, as it warms the compiler up sooner.
            for (int atOnce : new int[] {16, 1}) {
                ExecutorService threads = Executors.newFixedThreadPool(atOnce);
                List<Double> rates = new ArrayList<>(), theirs = new ArrayList<>();
                for (int round = atOnce > 1 ? -WARM_UP_ROUNDS : 0; round < ROUNDS; round++) {
                    double rate = rate(ours, threads, signer, listed), their = rate(peer, threads, signer, listed);
                    if (round < 0) continue;
                    rates.add(rate);
                    theirs.add(their);
                }
                threads.shutdown();
                String label = "JVM, HikariCP, `onTransaction`: " + (atOnce == 1 ? "one at a time" : atOnce + " at once");
                rows.add(0, Map.of("label", label, "rates", rates, "theirs", theirs, "cost", "3 trips, 1 commit"));
            }
        }
        System.out.println(MAPPER.writeValueAsString(rows));
    }
}
