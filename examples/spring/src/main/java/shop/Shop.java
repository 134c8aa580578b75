package shop;

import javax.sql.DataSource;
import lacre.*;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.support.TransactionTemplate;

@SpringBootApplication
public class Shop {
    static final String TAKE = "INSERT INTO takings VALUES (?, ?, ?)";

    @Bean
    ServletRegistrationBean<ReceiverServlet> hooks(DataSource pool, JdbcTemplate jdbc, TransactionTemplate spring) {
        Receiver receiver = Receiver.builder()
                .secret(System.getenv("WEBHOOK_SECRET"))
                .expectLivemode(!"test".equals(System.getenv("WEBHOOK_MODE")))
                .store(new PostgresStore(pool))
                .namespace("shop")
                .build();

        // lacre's transaction: what goes through delivery.getTx() commits with the event's id, or not at all.
        receiver.onTransaction(Events.PAYMENT_INTENT_SUCCEEDED, (event, delivery) -> {
            var tx = new JdbcTemplate(new SingleConnectionDataSource(delivery.getTx(), true));
            tx.update(TAKE, event.id(), event.resource().id(), event.resource().amountReceived());
        });

        // Spring's transaction, which the app's own beans join. delivery.complete() puts the id in it.
        receiver.on(Events.REFUND_CREATED, (event, delivery) -> spring.executeWithoutResult(status -> {
            jdbc.update(TAKE, event.id(), event.resource().id(), -event.resource().amount());
            delivery.complete(DataSourceUtils.getConnection(pool));
        }));

        return new ServletRegistrationBean<>(new ReceiverServlet(receiver), "/hooks");
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }
}
