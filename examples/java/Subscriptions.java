import lacre.*;
import lacre.events.Subscription;

public class Subscriptions {
    public static void main(String[] arguments) {
        String secret = Webhook.generateSecret();
        Receiver receiver = Receiver.builder().secret(secret).store(new MemoryStore()).namespace("shop").inbox().build();
        receiver.on(EventType.of("subscription.*", Subscription.class), (event, delivery) -> {
            Latest<Subscription> latest = delivery.latest();
            System.out.println(latest.certain() ? latest.object().status() : "fetch " + latest.object().id());
        });

        byte[] body = Events.SUBSCRIPTION_CANCELED.sample("evt_1");
        Reply reply = receiver.handle(body, new Webhook(secret).headers("evt_1", body));
        System.out.println(reply.getOutcome()); // queued

        receiver.drain(); // canceled
        System.out.println(receiver.getInbox().list(new Inbox.Filter().status("done")).size()); // 1
    }
}
