import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.*;

/** Jvm.java INPUTS: prints the times on the JVM. */
public class Jvm {
    record Request(String text, byte[] bytes, Map<String, String> headers, Map<String, List<String>> peerHeaders) {}

    interface Call {
        void run(Request request) throws Exception;
    }

    static final int ROUNDS = 25;
    static final long ROUND_NANOS = 10_000_000;
    static final long WARM_UP_NANOS = 1_000_000_000;

    static long nanos(Call call, List<Request> requests, int times) throws Exception {
        long start = System.nanoTime();
        for (int index = 0; index < times; index++) call.run(requests.get(index % requests.size()));
        return System.nanoTime() - start;
    }

    /** Nanoseconds for one run of each case, in each round. A round takes the cases in turn. */
    static Map<String, List<Double>> timeCases(Map<String, Call> cases, List<Request> requests) throws Exception {
        Map<String, Integer> counts = new HashMap<>();
        Map<String, List<Double>> rounds = new HashMap<>();
        for (var each : cases.entrySet()) {
            int times = 1;
            for (long spent = 0, last = 0; spent < WARM_UP_NANOS; spent += last) {
                last = nanos(each.getValue(), requests, times);
                if (last < ROUND_NANOS) times *= 2;
            }
            counts.put(each.getKey(), times);
            rounds.put(each.getKey(), new ArrayList<>());
        }
        for (int round = 0; round < ROUNDS; round++) {
            for (String name : cases.keySet()) {
                rounds.get(name).add((double) nanos(cases.get(name), requests, counts.get(name)) / counts.get(name));
            }
        }
        return rounds;
    }

    public static void main(String[] arguments) throws Exception {
        var mapper = new ObjectMapper();
        JsonNode inputs = mapper.readTree(new File(arguments[0]));
        var ours = new lacre.Webhook(inputs.get("secret").asText());
        var peer = new com.standardwebhooks.Webhook(inputs.get("secret").asText());
        Map<String, Object> results = new HashMap<>();
        for (var size : inputs.get("sizes").properties()) {
            List<Request> requests = new ArrayList<>();
            for (JsonNode listed : size.getValue()) {
                Map<String, String> headers = mapper.convertValue(listed.get("headers"), new TypeReference<>() {});
                Map<String, List<String>> lists = new HashMap<>();
                headers.forEach((name, value) -> lists.put(name, List.of(value)));
                String text = listed.get("body").asText();
                requests.add(new Request(text, text.getBytes(StandardCharsets.UTF_8), headers, lists));
            }
            results.put(size.getKey(), timeCases(Map.of(
                "no parsing", request -> ours.verify(request.bytes, request.headers),
                "event", request -> ours.verifyEvent(request.bytes, request.headers),
                "peer no parsing", request -> peer.verify(request.text, request.peerHeaders)), requests));
        }
        System.out.println(mapper.writeValueAsString(results));
    }
}
