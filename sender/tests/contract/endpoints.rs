//! Eligibility, recovery and secrets.

use lacre::Webhook;
use lacre_sender::Mode;
use serde_json::json;

use crate::world::{Place, World, route, text};

crate::on_both!(
    open_deliveries_are_discarded_when_their_endpoint_stops_being_eligible,
    recover_sends_what_was_missed_and_is_still_eligible,
    both_secrets_sign_until_the_overlap_ends,
    a_legacy_secret_is_a_record_whose_attempts_fail_with_no_request,
    an_ed25519_key_signs_both_v1a_and_v2a,
    headers_are_sent_and_their_values_never_shown,
    a_test_is_one_sample_that_is_never_live_and_leaves_nothing,
);

async fn open_deliveries_are_discarded_when_their_endpoint_stops_being_eligible(place: Place) {
    let world = World::new(place).await;
    world.sink.answer("/a", 500, None);
    let platform = world.shop.with("organization", "org_p");
    let mut routes = Vec::new();
    for _ in 0..4 {
        routes.push(world.endpoint("/a").await);
    }
    platform.add_endpoint(&world.sink.url("/a"), json!({ "events_from": "platform" })).await;
    world.shop.ok("PUT", "/v1/platforms/org_p/organizations/org_a", "").await;
    let (first, second) = (world.shop.publish("a.b").await, world.shop.publish("c.d").await);
    world.after(0).await;

    world.shop.post(&routes[0], json!({ "status": "paused" })).await;
    world.shop.ok("DELETE", &routes[1], "").await;
    world.shop.post(&routes[2], json!({ "events": ["c.*"] })).await;
    world.shop.post(&routes[3], json!({ "url": world.sink.url("/moved") })).await;
    world.shop.ok("DELETE", "/v1/platforms/org_p/organizations/org_a", "").await;
    let while_paused = world.shop.publish("a.b").await;
    assert_eq!(while_paused["webhook_deliveries"][0]["attempted_at"], json!(null));
    world.shop.post(&routes[0], json!({ "status": "active" })).await;
    world.after(6).await;

    assert_eq!(world.summary(&first).await, ["discarded 500", "discarded 500", "discarded 500", "delivered 200"]);
    assert_eq!(world.summary(&second).await, ["discarded 500", "discarded 500", "failed 500", "delivered 200"]);
    assert_eq!(world.summary(&while_paused).await, ["discarded null", "delivered 200"]);
    assert_eq!(platform.list("/v1/events", "webhook_deliveries/0/status").await, ["discarded"; 2]);
    assert_eq!(
        (world.sink.count("/a"), world.shop.refused("GET", &routes[1], "").await),
        (11, "404 resource_missing id".into())
    );
}

async fn recover_sends_what_was_missed_and_is_still_eligible(place: Place) {
    let world = World::with(place, |settings| settings.retry = "none".parse().unwrap()).await;
    let endpoint = world.endpoint("/a").await;
    let mut events = Vec::new();
    for (event_type, status) in [("too.old", 500), ("a.failed", 500), ("a.delivered", 200), ("unsubscribed.since", 500)]
    {
        world.sink.answer("/a", status, None);
        events.push(world.shop.publish(event_type).await);
        world.after(10).await;
    }
    world.shop.post(&endpoint, json!({ "status": "paused", "events": ["a.*", "too.*"] })).await;
    events.push(world.shop.publish("a.discarded").await);
    let (recover, since) = (format!("{endpoint}/recover"), json!({ "since": events[1]["created_at"] }));
    assert_eq!(world.shop.refused("POST", &recover, &since).await, "400 endpoint_ineligible id");
    world.shop.post(&endpoint, json!({ "status": "active" })).await;
    assert_eq!(world.shop.post(&recover, since).await["deliveries"], 2);

    // Another process does the sending, so the recovery is in the ledger.
    let (sink, time) = (world.sink.clone(), world.sender.now());
    sink.answer("/a", 202, None);
    let world = World::with(world.place, |settings| settings.clock = std::sync::Arc::new(move || time)).await;
    world.after(0).await;
    let summaries = futures_util::future::join_all(events.iter().map(|event| world.summary(event))).await.concat();
    assert_eq!(summaries, ["failed 500", "delivered 202", "delivered 200", "failed 500", "delivered 202"]);
}

async fn both_secrets_sign_until_the_overlap_ends(place: Place) {
    let world = World::new(place).await;
    let imported = "whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=";
    let endpoint = world.shop.add_endpoint(&world.sink.url("/a"), json!({ "secret": format!("{imported}\n") })).await;
    let rotate = async |body: &str| {
        text(&world.shop.ok("POST", &(route(&endpoint) + "/rotate-secret"), body).await["secret"]).to_owned()
    };
    let next_request = async |wait| {
        world.after(wait).await;
        world.shop.publish("a.b").await;
        world.after(0).await;
        world.sink.at("/a").pop().unwrap()
    };
    let accepted_by = async |wait, secrets: &[&str]| {
        let request = next_request(wait).await;
        secrets
            .iter()
            .map(|secret| {
                Webhook::new(secret).unwrap().verify(&request.body, &request.headers, world.sender.now()).is_ok()
            })
            .collect::<Vec<_>>()
    };

    let second = rotate("").await;
    let request = next_request(0).await;
    for secret in [imported, &second] {
        standardwebhooks::Webhook::new(secret).unwrap().verify(&request.body, &request.headers).unwrap();
    }
    assert_eq!(accepted_by(86_399, &[imported, &second]).await, [true, true]);
    let third = rotate(r#"{"overlap_seconds": 60}"#).await;
    assert_eq!(accepted_by(0, &[imported, &second, &third]).await, [true, true, true]);
    assert_eq!(accepted_by(1, &[imported, &second, &third]).await, [false, true, true]);
    let fourth = rotate(r#"{"overlap_seconds": 0}"#).await;
    assert_eq!(accepted_by(0, &[&second, &third, &fourth]).await, [false, false, true]);

    for _ in 0..7 {
        rotate("").await;
    }
    assert_eq!(
        world.shop.refused("POST", &(route(&endpoint) + "/rotate-secret"), "").await,
        "400 invalid_request overlap_seconds"
    );

    let shown = [
        world.shop.get(&route(&endpoint)).await,
        world.shop.get("/v1/webhook-endpoints").await,
        world.shop.post(&route(&endpoint), json!({})).await,
    ];
    assert!(endpoint["secret"] == imported && shown.iter().all(|view| !view.to_string().contains("whsec_")));
}

async fn a_legacy_secret_is_a_record_whose_attempts_fail_with_no_request(place: Place) {
    let world = World::new(place).await;
    let endpoint = world.shop.add_endpoint(&world.sink.url("/a"), json!({ "secret": "chargefy_whs_abc" })).await;
    let event = world.shop.publish("a.b").await;
    world.after(0).await;
    let failure = &world.shop.get("/v1/webhook-attempts").await["data"][0]["failure"];
    assert!(
        failure["type"] == "signing" && text(&failure["message"]).contains("Rotate") && world.sink.count("/a") == 0
    );
    world.shop.post(&(route(&endpoint) + "/rotate-secret"), json!({})).await;
    world.after(6).await;
    assert_eq!(world.summary(&event).await, ["delivered 200"]);
}

async fn an_ed25519_key_signs_both_v1a_and_v2a(place: Place) {
    let (world, key) = (World::new(place).await, lacre::secret_from_entropy(&[7; 32]).replace("whsec_", "whsk_"));
    let endpoint = world.shop.add_endpoint(&world.sink.url("/a"), json!({ "secret": key })).await;
    world.shop.publish("a.b").await;
    world.after(0).await;
    let request = &world.sink.at("/a")[0];
    for builder in [Webhook::builder(), Webhook::builder().endpoint_id(text(&endpoint["id"]))] {
        builder.build([&key]).unwrap().verify(&request.body, &request.headers, world.sender.now()).unwrap();
    }
}

async fn headers_are_sent_and_their_values_never_shown(place: Place) {
    let world = World::new(place).await;
    let fields = json!({ "description": " Loja São João\n", "headers": { " Authorization": "Bearer segredo\n", "X-Loja": "7" } });
    let endpoint = world.shop.add_endpoint(&world.sink.url("/a"), fields).await;
    assert_eq!(
        (text(&endpoint["description"]), &endpoint["headers"]),
        ("Loja São João", &json!(["Authorization", "X-Loja"]))
    );
    let sent = async || {
        world.shop.publish("a.b").await;
        world.after(0).await;
        let headers = world.sink.at("/a").pop().unwrap().headers;
        ["authorization", "x-loja"].map(|name| headers.get(name).map_or("", |value| value.to_str().unwrap()).to_owned())
    };
    world.shop.post(&(route(&endpoint) + "/rotate-secret"), json!({})).await;
    assert_eq!(sent().await, ["Bearer segredo", "7"]);

    let reserved = ["Webhook-Signature", "Content-Length", "host", "Transfer-Encoding", "a b", ""]
        .map(|name| json!({ name: "segredo" }));
    let others = [
        json!({ "A": "segredo\r\nB: 1" }),
        json!({ "a": "segredo", "A": "segredo" }),
        json!("segredo"),
        json!({ "A": "segredo".repeat(1200) }),
    ];
    for headers in reserved.into_iter().chain(others) {
        let refusal =
            world.shop.send("POST", &route(&endpoint), json!({ "headers": headers })).await.text().await.unwrap();
        assert!(refusal.contains(r#""param":"headers""#) && !refusal.contains("segredo"), "{refusal}");
    }
    assert!(!world.shop.page("/v1/webhook-endpoints").await.contains("segredo"));
    let changed = world.shop.post(&route(&endpoint), json!({ "description": "", "headers": { "x-loja": "8" } })).await;
    assert_eq!((&changed["description"], sent().await), (&json!(null), ["".into(), "8".into()]));
}

async fn a_test_is_one_sample_that_is_never_live_and_leaves_nothing(place: Place) {
    let world = World::new(place).await;
    let live = world.client(Some("org_a"), Mode::Live).await;
    let endpoint = live.add_endpoint(&world.sink.url("/a"), json!({ "events": ["order.shipped"] })).await;
    let test = route(&endpoint) + "/test";
    live.post(&route(&endpoint), json!({ "status": "paused" })).await;
    world.sink.answer("/a", 500, None);
    for (event_type, object) in [("invoice.paid", "invoice"), ("order.shipped", "order")] {
        let (attempt, request) =
            (live.post(&test, json!({ "type": event_type })).await, world.sink.at("/a").pop().unwrap());
        let webhook = Webhook::new(text(&endpoint["secret"])).unwrap();
        let event: serde_json::Value =
            webhook.verify(&request.body, &request.headers, world.sender.now()).unwrap().json().unwrap();
        assert_eq!(
            [&event["type"], &event["data"]["object"]["object"], &event["organization"]],
            [event_type, object, "org_a"]
        );
        assert_eq!(
            [&event["livemode"], &attempt["http_code"], &attempt["event"]],
            [&json!(false), &json!(500), &event["id"]]
        );
    }
    assert_eq!(live.refused("POST", &test, json!({ "type": "invoice.payed" })).await, "400 invalid_request type");
    world.after(86_400).await;
    assert_eq!((world.sink.count("/a"), world.place.count("lacre_events").await), (2, 0));
}
