//! Who may see and do what.

use lacre_sender::Mode;
use serde_json::json;

use crate::world::{Place, World, id_in, route, text};

crate::on_both!(
    no_key_reaches_another_organizations_or_modes_data,
    a_platform_sees_what_it_was_sent_with_only_its_own_deliveries,
    only_an_operator_publishes_connects_or_switches,
    a_revoked_key_and_its_sessions_stop_at_once,
);

async fn no_key_reaches_another_organizations_or_modes_data(place: Place) {
    let world = World::new(place).await;
    world.sink.answer("/a", 500, None);
    let endpoint = route(&world.shop.with("idempotency-key", "k").add_endpoint(&world.sink.url("/a"), json!({})).await);
    let event = route(&world.shop.publish("a.b").await);
    world.after(0).await;
    let attempt = world.shop.list("/v1/webhook-attempts", "id").await.remove(0);
    let (event_id, endpoint_id) = (id_in(&event), id_in(&endpoint));
    let strangers = [
        world.client(Some("org_b"), Mode::Test).await,
        world.client(Some("org_a"), Mode::Live).await,
        world.client(None, Mode::Live).await.with("organization", "org_a"),
        world.shop.with("organization", "org_b"),
    ];
    for stranger in &strangers {
        let lists = [
            "events",
            "events?type=a.b",
            "events?related_object=inv_1",
            "events?object_type=invoice",
            "events?delivery_success=false",
            "webhook-endpoints",
            "webhook-attempts",
        ];
        for list in lists.map(String::from).into_iter().chain([
            format!("webhook-attempts?event={event_id}"),
            format!("webhook-attempts?webhook_endpoint={endpoint_id}"),
        ]) {
            assert_eq!(
                (
                    world.shop.list(&format!("/v1/{list}"), "id").await.len(),
                    stranger.list(&format!("/v1/{list}"), "id").await.len()
                ),
                (1, 0),
                "{list}"
            );
        }
    }
    for stranger in &strangers {
        let own = stranger.with("idempotency-key", "k").add_endpoint(&world.sink.url("/a"), json!({})).await;
        assert_ne!(own["id"], endpoint_id);
        let calls = [
            ("GET", event.clone(), json!({})),
            ("POST", format!("{event}/resend"), json!({ "webhook_endpoint": own["id"] })),
            ("POST", format!("{event}/resend"), json!({ "webhook_endpoint": endpoint_id })),
            ("GET", endpoint.clone(), json!({})),
            ("POST", endpoint.clone(), json!({ "status": "paused" })),
            ("DELETE", endpoint.clone(), json!({})),
            ("POST", format!("{endpoint}/rotate-secret"), json!({})),
            ("POST", format!("{endpoint}/recover"), json!({ "since": "2000-01-01T00:00:00Z" })),
            ("GET", format!("/v1/events?starting_after={event_id}"), json!({})),
            ("GET", format!("/v1/webhook-endpoints?ending_before={endpoint_id}"), json!({})),
            ("GET", format!("/v1/webhook-attempts?starting_after={attempt}"), json!({})),
        ];
        for (method, path, body) in calls {
            assert!(stranger.refused(method, &path, body).await.starts_with("404 resource_missing"), "{method} {path}");
        }
    }
    // Nor can a merchant use up its operator's idempotency keys.
    world.client(Some("org_a"), Mode::Test).await.with("idempotency-key", "p").post(&endpoint, json!({})).await;
    world.shop.with("idempotency-key", "p").publish("a.b").await;
}

async fn a_platform_sees_what_it_was_sent_with_only_its_own_deliveries(place: Place) {
    let world = World::new(place).await;
    world.sink.answer("/merchant", 500, None);
    let (merchant, platform) =
        (world.client(Some("org_a"), Mode::Test).await, world.client(Some("org_p"), Mode::Test).await);
    let merchants = world.endpoint("/merchant").await;
    let platforms = platform
        .add_endpoint(&world.sink.url("/platform"), json!({ "events": ["a.*"], "events_from": "platform" }))
        .await;
    world.shop.ok("PUT", "/v1/platforms/org_p/organizations/org_a", "").await;
    let (sent, own, unsent) = (
        world.shop.publish("a.b").await,
        world.shop.with("organization", "org_p").publish("a.b").await,
        world.shop.publish("c.d").await,
    );
    world.after(0).await;

    assert_eq!(platform.list("/v1/events", "id").await, [text(&own["id"]), text(&sent["id"])]);
    assert_eq!(
        platform.list(&format!("/v1/events?ending_before={}", text(&sent["id"])), "id").await,
        [text(&own["id"])]
    );
    assert_eq!(platform.list("/v1/events?delivery_success=false", "id").await, [""; 0]);
    assert_eq!(platform.refused("GET", &route(&unsent), "").await, "404 resource_missing id");
    for (client, endpoint) in [(&platform, text(&platforms["id"])), (&merchant, id_in(&merchants))] {
        let deliveries = client.get(&route(&sent)).await["webhook_deliveries"].take();
        assert_eq!((deliveries.as_array().unwrap().len(), text(&deliveries[0]["webhook_endpoint"])), (1, endpoint));
        assert_eq!(
            client.list(&format!("/v1/webhook-attempts?event={}", text(&sent["id"])), "webhook_endpoint").await,
            [endpoint]
        );
    }
    let resend = route(&sent) + "/resend";
    assert!(
        platform.refused("POST", &resend, json!({ "webhook_endpoint": id_in(&merchants) })).await.starts_with("404")
    );
    world.shop.ok("DELETE", "/v1/platforms/org_p/organizations/org_a", "").await;
    assert!(
        platform
            .refused("POST", &resend, json!({ "webhook_endpoint": platforms["id"] }))
            .await
            .starts_with("400 endpoint_ineligible")
    );
    assert_eq!(world.client(None, Mode::Test).await.list("/v1/events", "id").await.len(), 3);
}

async fn only_an_operator_publishes_connects_or_switches(place: Place) {
    let world = World::new(place).await;
    let (merchant, event) =
        (world.client(Some("org_a"), Mode::Test).await, json!({ "type": "a.b", "data": { "object": {} } }));
    let connection = "/v1/platforms/org_a/organizations/org_b";
    for (method, path) in [("POST", "/v1/events"), ("PUT", connection), ("DELETE", connection), ("GET", "/metrics")] {
        assert_eq!(merchant.refused(method, path, &event).await, "403 permission_denied");
        assert_eq!(
            merchant.with("authorization", "Bearer lk_test_x").refused(method, path, &event).await,
            "401 authentication_failed"
        );
    }
    assert_eq!(
        merchant.with("organization", "org_b").refused("GET", "/v1/events", "").await,
        "403 permission_denied Organization"
    );
    merchant.with("organization", "org_a").get("/v1/events").await;
    assert_eq!(
        world.client(None, Mode::Test).await.refused("POST", "/v1/events", &event).await,
        "400 parameter_missing Organization"
    );
    assert_eq!(
        world.client(None, Mode::Live).await.with("organization", "org_a").publish("a.b").await["livemode"],
        true
    );
}

async fn a_revoked_key_and_its_sessions_stop_at_once(place: Place) {
    let world = World::new(place).await;
    let key = world.sender.create_key(Some("org_a"), Mode::Test).await.unwrap();
    let browser = world.shop.with("content-type", "application/x-www-form-urlencoded");
    let sign_in = async || {
        let response = browser.send("POST", "/sign-in", format!("key={key}")).await;
        let (cookie, attributes) = response.headers()["set-cookie"].to_str().unwrap().split_once("; ").unwrap();
        assert_eq!(attributes, "Path=/webhooks; Max-Age=43200; HttpOnly; SameSite=Lax");
        browser.with("cookie", cookie)
    };
    let old = sign_in().await;
    world.after(43_200).await;
    let (new, client) = (sign_in().await, world.shop.with("authorization", &format!("bearer {key}")));
    let statuses = async || {
        [
            old.send("GET", "/endpoints", "").await,
            new.send("GET", "/endpoints", "").await,
            client.send("GET", "/v1/events", "").await,
        ]
        .map(|response| response.status().as_u16())
    };
    assert_eq!(statuses().await, [303, 200, 200]);
    assert_eq!(
        new.send("POST", "/endpoints", "url=https://a.test&events=*").await.status(),
        403,
        "a form with no proof"
    );
    assert_eq!(
        browser.with("origin", "https://other.test").send("POST", "/sign-in", format!("key={key}")).await.status(),
        403
    );
    world.sender.revoke_key(&key).await.unwrap();
    assert_eq!(statuses().await, [303, 303, 401]);
}
