// bindings/uniffi/build.sh, and then, with the jar and its dependencies on the class path:
// WEBHOOK_SECRET=whsec_… WEBHOOK_MODE=test java Server.java

import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import lacre.Events;
import lacre.MemoryStore;
import lacre.Receiver;
import lacre.Reply;

public class Server {
    static final int MAX_BODY_BYTES = 1024 * 1024;

    public static void main(String[] arguments) throws Exception {
        Receiver receiver = Receiver.builder()
                .secret(System.getenv("WEBHOOK_SECRET"))
                .expectLivemode(!"test".equals(System.getenv("WEBHOOK_MODE")))
                .store(new MemoryStore())
                .maxBodyBytes(MAX_BODY_BYTES)
                .build()
                .on(Events.PAYMENT_INTENT_SUCCEEDED, (event, delivery) ->
                        System.out.println("paid " + event.resource().amountReceived() + " centavos"));

        int port = Integer.parseInt(System.getenv().getOrDefault("PORT", "3000"));
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.createContext("/hooks", exchange -> {
            // One byte more, so that the receiver can tell a body that is too large.
            byte[] body = exchange.getRequestBody().readNBytes(MAX_BODY_BYTES + 1);
            Reply reply = receiver.handle(body, exchange.getRequestHeaders());
            byte[] answer = reply.getBody().getBytes();
            reply.getHeaders().forEach(exchange.getResponseHeaders()::set);
            exchange.sendResponseHeaders(reply.getStatus(), answer.length == 0 ? -1 : answer.length);
            exchange.getResponseBody().write(answer);
            exchange.close();
        });
        server.start();
    }
}
