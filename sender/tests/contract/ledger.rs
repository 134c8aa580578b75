//! What is stored, and who is sent it.

use std::time::Duration;

use lacre_sender::{EventIds, Mode, Publication, Sender, Settings};
use serde_json::json;

use crate::world::{Place, World, id_in, route, text};

crate::on_both!(
    the_payload_is_built_once_in_canonical_form,
    an_event_goes_to_subscribers_and_connected_platforms_in_its_mode,
    the_delivery_pages_settings_do_as_it_says,
    events_for_each_endpoint_share_one_stored_payload_until_the_last_is_done,
    a_rollback_of_the_apps_transaction_sends_nothing,
    a_payload_outlives_its_retention_while_a_delivery_is_open,
    a_ledger_from_a_newer_release_is_refused,
    processes_that_start_together_make_one_schema,
);

async fn the_payload_is_built_once_in_canonical_form(place: Place) {
    let world = World::new(place).await;
    world.endpoint("/a").await;
    let request = r#"{"data": {"previous_attributes": {"z": 1.0}, "object": {"é": "\u0000", "b": 1e2, "object": "x", "id": 12345678901234567890123}}, "type": "any.dotted_type"}"#;
    let event = world.shop.ok("POST", "/v1/events", format!("\u{feff}{request}\r\n")).await;
    assert_eq!((&event["pending_webhooks"], &event["webhook_deliveries"]), (&json!(0), &json!([])));
    assert_eq!(world.summary(&event).await, [""; 0]);
    world.after(0).await;

    let (id, sent) = (text(&event["id"]), &world.sink.at("/a")[0]);
    let payload = format!(
        r#"{{"id":"{id}","object":"event","created_at":"{}","data":{{"object":{{"id":12345678901234567890123,"object":"x","b":1e2,"é":"\u0000"}},"previous_attributes":{{"z":1.0}}}},"livemode":false,"organization":"org_a","request":{{"id":null}},"type":"any.dotted_type"}}"#,
        world.time()
    );
    assert_eq!(sent.body, payload);
    assert!(
        id.strip_prefix("evt_")
            .is_some_and(|rest| rest.len() == 16 && rest.chars().all(|letter| letter.is_ascii_alphanumeric()))
    );
    assert_eq!(
        ["content-type", "user-agent", "webhook-id"].map(|name| sent.headers[name].to_str().unwrap()),
        ["application/json", "lacre/0.1.0", id]
    );
    assert!(
        world
            .shop
            .send("GET", &route(&event), "")
            .await
            .text()
            .await
            .unwrap()
            .starts_with(payload.trim_end_matches('}'))
    );
}

async fn an_event_goes_to_subscribers_and_connected_platforms_in_its_mode(place: Place) {
    let world = World::new(place).await;
    let (platform, live) = (world.shop.with("organization", "org_p"), world.client(Some("org_a"), Mode::Live).await);
    let unheard = world.shop.publish("payment.intent.succeeded").await;
    let endpoints = [
        (&world.shop, "/yes/exact", json!({ "events": ["payment_intent.succeeded"] })),
        (&world.shop, "/yes/prefix", json!({ "events": ["invoice.paid", "payment.*", "*"] })),
        (&platform, "/yes/platform", json!({ "events_from": "platform" })),
        (&world.shop, "/no/type", json!({ "events": ["payment.link.*"] })),
        (&world.shop, "/no/own-platform", json!({ "events_from": "platform" })),
        (&live, "/no/mode", json!({})),
        (&platform, "/no/platforms-own", json!({})),
        (&world.shop.with("organization", "org_q"), "/no/unconnected", json!({ "events_from": "platform" })),
    ];
    for (client, path, fields) in endpoints {
        client.add_endpoint(&world.sink.url(path), fields).await;
    }
    world.shop.ok("PUT", "/v1/platforms/org_p/organizations/org_a", "").await;
    world.client(None, Mode::Live).await.ok("PUT", "/v1/platforms/org_q/organizations/org_a", "").await;
    world.shop.publish("payment.intent.succeeded").await;
    world.after(0).await;
    let bodies: Vec<_> = world.sink.at("/yes").into_iter().map(|request| request.body).collect();
    assert_eq!((bodies.len(), world.sink.count("/no")), (3, 0));
    assert!(
        bodies
            .iter()
            .all(|body| *body == bodies[0]
                && lacre::Event::parse(body).unwrap().organization.as_deref() == Some("org_a"))
    );
    assert_eq!(world.summary(&unheard).await, [""; 0]);
}

async fn the_delivery_pages_settings_do_as_it_says(place: Place) {
    let world = World::with(place, |settings| {
        settings.retry = "9x1m".parse().unwrap();
        settings.event_ids = EventIds::PerEndpoint;
        settings.payload_retention = Some(Duration::from_secs(30 * 86_400));
        settings.user_agent = "chargefy.io webhooks".into();
    })
    .await;
    world.sink.answer("/down", 500, None);
    let (down, _) = (world.endpoint("/down").await, world.endpoint("/up").await);
    let (since, event) = (world.time(), world.shop.publish("a.b").await);
    for minute in 0..12 {
        world.after(if minute == 0 { 0 } else { 66 }).await;
        assert_eq!(world.sink.count("/down"), (minute + 1).min(10));
    }
    let up = &world.sink.at("/up")[0];
    let twin = lacre::Event::parse(&up.body).unwrap();
    assert!(
        twin.id != text(&event["id"])
            && up.headers["webhook-id"] == *twin.id
            && up.headers["user-agent"] == "chargefy.io webhooks"
    );
    assert_eq!(world.shop.list("/v1/events", "id").await, [&*twin.id, text(&event["id"])]);

    world.after(29 * 86_400).await;
    let (resend, target) = (route(&event) + "/resend", json!({ "webhook_endpoint": id_in(&down) }));
    let younger = world.shop.with("organization", "org_b").publish("a.b").await;
    world.shop.post(&resend, target.clone()).await;
    world.after(86_400).await;
    assert_eq!(world.shop.refused("POST", &resend, target).await, "400 payload_archived id");
    let archived = world.shop.get(&route(&event)).await;
    assert_eq!(
        (&archived["data"], &archived["type"], world.summary(&event).await),
        (&json!(null), &json!("a.b"), vec!["failed 500".into()])
    );
    assert_eq!(world.shop.post(&(down + "/recover"), json!({ "since": since })).await["deliveries"], 0);
    assert_eq!(world.shop.with("organization", "org_b").get(&route(&younger)).await["data"], younger["data"]);
}

async fn events_for_each_endpoint_share_one_stored_payload_until_the_last_is_done(place: Place) {
    let world = World::with(place, |settings| {
        settings.event_ids = EventIds::PerEndpoint;
        settings.retry = "1h".parse().unwrap();
        settings.payload_retention = Some(Duration::from_secs(1));
    })
    .await;
    world.sink.answer("/down", 500, None);
    for path in ["/first", "/second", "/down"] {
        world.endpoint(path).await;
    }
    let event = world.shop.publish("a.b").await;
    assert_eq!(world.shop.list("/v1/events", "data/object/id").await, ["inv_1"; 3]);
    assert_eq!(world.place.count("lacre_payloads WHERE length(payload) > 0").await, 1);

    world.after(2).await;
    assert_eq!(world.shop.list("/v1/events", "data/object/id").await, ["inv_1", "", "inv_1"]);
    world.after(7200).await;
    let (first, retried) = (&world.sink.at("/first")[0], &world.sink.at("/down")[1]);
    let twin_id = retried.headers["webhook-id"].to_str().unwrap();
    assert_ne!(twin_id, event["id"]);
    assert_eq!(retried.body, str::from_utf8(&first.body).unwrap().replace(text(&event["id"]), twin_id));
    world.after(0).await;
    assert_eq!(world.place.count("lacre_payloads").await, 0);
}

async fn a_rollback_of_the_apps_transaction_sends_nothing(place: Place) {
    let world = World::new(place).await;
    world.endpoint("/a").await;
    macro_rules! publish_twice_through {
        ($pool:ty) => {{
            let pool = <$pool>::connect(&world.place.location).await.unwrap();
            let shop = Sender::open(pool.clone(), Settings::default())
                .await
                .unwrap()
                .operator(Mode::Test)
                .acting_for("org_a")
                .unwrap();
            let publication =
                Publication { idempotency_key: Some("order 1".into()), ..Publication::new("a.b", &json!({})).unwrap() };
            let mut transaction = pool.begin().await.unwrap();
            shop.publish_in(&mut transaction, publication.clone()).await.unwrap();
            transaction.rollback().await.unwrap();
            let mut transaction = pool.begin().await.unwrap();
            let event = shop.publish_in(&mut transaction, publication.clone()).await.unwrap();
            if world.place.is_postgres() {
                assert_eq!(shop.publish(publication.clone()).await.unwrap_err().code(), "idempotency_key_in_progress");
            }
            transaction.commit().await.unwrap();
            assert_eq!(shop.publish(publication).await.unwrap().id, event.id);
            event.id
        }};
    }
    let id = if world.place.is_postgres() {
        publish_twice_through!(sqlx::PgPool)
    } else {
        publish_twice_through!(sqlx::SqlitePool)
    };
    world.after(60).await;
    assert_eq!((world.shop.list("/v1/events", "id").await, world.sink.count("/a")), (vec![id], 1));
}

async fn a_payload_outlives_its_retention_while_a_delivery_is_open(place: Place) {
    let world = World::with(place, |settings| settings.payload_retention = Some(Duration::from_secs(1))).await;
    world.sink.answer("/a", 500, None);
    world.endpoint("/a").await;
    let event = world.shop.publish("a.b").await;
    world.after(2).await;
    world.sink.answer("/a", 200, None);
    world.after(6).await;
    world.after(0).await;
    assert_eq!(
        (world.summary(&event).await, &world.shop.get(&route(&event)).await["data"]),
        (vec!["delivered 200".into()], &json!(null))
    );
}

async fn a_ledger_from_a_newer_release_is_refused(place: Place) {
    Sender::open(place.location.as_str(), Settings::default()).await.unwrap();
    place.execute("INSERT INTO lacre_migrations VALUES (999)").await;
    assert!(
        Sender::open(place.location.as_str(), Settings::default())
            .await
            .is_err_and(|error| error.to_string().contains("newer lacre"))
    );
}

async fn processes_that_start_together_make_one_schema(place: Place) {
    let opening = (0..6).map(|_| Sender::open(place.location.as_str(), Settings::default()));
    futures_util::future::try_join_all(opening).await.unwrap();
}

#[tokio::test]
async fn publishing_with_no_loop_leaves_few_events_for_reads_to_scan() {
    let place = Place::sqlite();
    let pool = sqlx::SqlitePool::connect(&format!("{}?mode=rwc", place.location)).await.unwrap();
    let shop = Sender::open(pool, Settings::default()).await.unwrap().operator(Mode::Test).acting_for("org_a").unwrap();
    let publishing = (0..5000).map(|_| shop.publish(Publication::new("a.b", &json!({})).unwrap()));
    futures_util::future::try_join_all(publishing).await.unwrap();
    assert!((1..1000).contains(&place.count("lacre_events WHERE is_listed = 0").await));
}

#[tokio::test]
async fn an_upgrade_that_would_break_the_apps_own_schema_changes_nothing() {
    let dependents = [
        ("CREATE TABLE orders (event TEXT REFERENCES lacre_events (id))", "DROP TABLE orders"),
        ("CREATE VIEW latest AS SELECT max(seq) FROM lacre_events", "DROP VIEW latest"),
        ("CREATE TRIGGER audit AFTER INSERT ON lacre_events BEGIN SELECT 1; END", "DROP TRIGGER audit"),
    ];
    for (create, drop) in dependents {
        let place = Place::sqlite();
        std::fs::copy("../tests/fixtures/ledger-1.sqlite", &place.location).unwrap();
        place.execute(create).await;
        let refusal = Sender::open(place.location.as_str(), Settings::default()).await.err().unwrap();
        assert!(refusal.to_string().contains("first drop your own"), "{refusal}");
        place.execute(drop).await;
        Sender::open(place.location.as_str(), Settings::default()).await.unwrap();
    }
}

#[tokio::test]
async fn an_apps_pool_may_be_in_memory() {
    let pool = sqlx::SqlitePool::connect("sqlite::memory:").await.unwrap();
    let shop = Sender::open(pool, Settings::default()).await.unwrap().operator(Mode::Test).acting_for("org_a").unwrap();
    let event = shop.publish(Publication::new("a.b", &json!({})).unwrap()).await.unwrap();
    assert_eq!(shop.event(&event.id).await.unwrap().payload, event.payload);
}

#[cfg(unix)]
#[tokio::test]
async fn the_file_is_private_and_holds_no_key() {
    use std::os::unix::fs::PermissionsExt;
    let place = Place::sqlite();
    let sender = Sender::open(place.location.as_str(), Settings::default()).await.unwrap();
    let key = sender.create_key(None, Mode::Live).await.unwrap();
    for path in [place.location.clone(), format!("{}-wal", place.location)] {
        assert_eq!(std::fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        assert!(!String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(&key[8..]));
    }
}
