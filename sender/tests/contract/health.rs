//! Endpoints that fail for long, and the notices that tell of them.

use std::time::Duration;

use futures_util::future::join_all;
use lacre_sender::Settings;
use serde_json::{Value, json};

use crate::world::{Place, World, id_in, route, text};

crate::on_both!(
    an_endpoint_that_only_fails_is_disabled_and_making_it_active_recovers_all,
    one_refused_event_a_test_or_a_quiet_spell_disables_nothing,
    an_hour_of_410_disables_unless_that_is_turned_off,
    a_notice_counts_toward_no_health_and_reaches_no_platform,
    three_processes_publish_each_notice_once,
);

const DAY: u64 = 86_400;

fn notifying(settings: &mut Settings) {
    settings.notify = Some("org_ops".into());
    settings.retry = "20x1d".parse().unwrap();
}

/// Oldest first, without `webhook.endpoint.`.
async fn notices(world: &World) -> Vec<String> {
    let types = world.shop.with("organization", "org_ops").list("/v1/events?type=webhook.endpoint.*", "type").await;
    types.iter().rev().map(|name| name.replace("webhook.endpoint.", "")).collect()
}

async fn status(world: &World, endpoint: &str) -> Value {
    world.shop.get(endpoint).await["status"].take()
}

async fn an_endpoint_that_only_fails_is_disabled_and_making_it_active_recovers_all(place: Place) {
    let world = World::with(place, notifying).await;
    let url = world.sink.url("/a").replace("://", "://shop:senha@");
    let endpoint = route(&world.shop.add_endpoint(&url, json!({ "headers": { "X-Key": "valor" } })).await);
    let (worked_at, _) = (world.time(), world.shop.publish("a.b").await);
    world.after(0).await;
    world.sink.answer("/a", 500, None);
    let mut missed = vec![world.shop.publish("a.b").await, world.shop.publish("a.b").await];
    world.after(10).await;
    let failed_at = world.time();
    let health = json!({ "failing_since": failed_at, "last_failure_at": failed_at, "last_success_at": worked_at, "open_deliveries": 2 });
    assert_eq!(world.shop.get(&endpoint).await["health"], health);

    world.after(299).await;
    assert_eq!(notices(&world).await, [""; 0]);
    world.after(1).await;
    world.after(5 * DAY - 301).await;
    assert_eq!((notices(&world).await, status(&world, &endpoint).await), (vec!["failing".into()], json!("active")));
    assert!(world.metrics().await.contains("\nlacre_failing_endpoints 1\n"));
    missed.push(world.shop.publish("a.b").await);
    world.after(1).await;
    assert_eq!(
        (notices(&world).await, status(&world, &endpoint).await),
        (vec!["failing".into(), "disabled".into()], json!("disabled"))
    );
    assert!(
        world.metrics().await.contains("\nlacre_failing_endpoints 0\n")
            && world.metrics().await.contains("\nlacre_disabled_endpoints 1\n")
    );
    let notice = world.shop.with("organization", "org_ops").get("/v1/events").await["data"][0]["data"]["object"].take();
    assert_eq!(
        [&notice["id"], &notice["status"], &notice["health"]["failing_since"]],
        [id_in(&endpoint), "disabled", &failed_at]
    );
    assert!(["whsec_", "valor", "senha"].iter().all(|secret| !notice.to_string().contains(secret)));

    missed.push(world.shop.publish("a.b").await);
    let (sent, summaries) =
        (world.sink.count("/a"), async || join_all(missed.iter().map(|event| world.summary(event))).await.concat());
    world.after(9 * DAY).await;
    assert_eq!(
        (world.sink.count("/a"), summaries().await.join(",")),
        (sent, "discarded 500,".repeat(3) + "discarded null")
    );

    // Still broken, it has another five days.
    world.shop.post(&endpoint, json!({ "status": "active" })).await;
    world.after(0).await;
    assert_eq!((world.sink.count("/a"), status(&world, &endpoint).await), (sent + 4, json!("active")));
    world.sink.answer("/a", 200, None);
    world.after(2 * DAY).await;
    assert_eq!(summaries().await, ["delivered 200"; 4]);
    assert_eq!(notices(&world).await, ["failing", "disabled", "recovered"]);
    assert_eq!(world.shop.get(&endpoint).await["health"]["failing_since"], json!(null));
    assert_eq!(
        world.shop.refused("POST", &endpoint, json!({ "status": "disabled" })).await,
        "400 invalid_request status"
    );
}

async fn one_refused_event_a_test_or_a_quiet_spell_disables_nothing(place: Place) {
    let world = World::with(place, notifying).await;
    world.sink.answer("/a", 410, None);
    let endpoint = world.endpoint("/a").await;
    world.shop.post(&format!("{endpoint}/test"), json!({ "type": "invoice.paid" })).await;
    world.after(0).await;
    assert_eq!(world.shop.get(&endpoint).await["health"]["last_failure_at"], json!(null));
    world.shop.publish("a.b").await;
    for _ in 0..3 {
        world.shop.post(&format!("{endpoint}/test"), json!({ "type": "invoice.paid" })).await;
        world.after(4 * DAY).await;
    }
    assert_eq!(status(&world, &endpoint).await, "active");

    let quiet = world.beside(|settings| settings.retry = "none".parse().unwrap()).await;
    let (shop, _) = (quiet.shop.with("organization", "org_b"), world.sink.answer("/b", 500, None));
    let endpoint = route(&shop.add_endpoint(&world.sink.url("/b"), json!({})).await);
    join_all([shop.publish("a.b"), shop.publish("a.b")]).await;
    quiet.after(0).await;
    quiet.after(30 * DAY).await;
    assert_eq!(shop.get(&endpoint).await["status"], "active");
    assert!(quiet.metrics().await.contains("\nlacre_exhausted_deliveries_total 3\n"));
}

async fn an_hour_of_410_disables_unless_that_is_turned_off(place: Place) {
    let world = World::with(place, |settings| settings.retry = "none".parse().unwrap()).await;
    let endpoint = world.endpoint("/a").await;
    let answer_after = async |world: &World, seconds, code| {
        world.sink.answer("/a", code, None);
        world.shop.publish("a.b").await;
        world.after(seconds).await;
        status(world, &endpoint).await
    };
    for (seconds, code, expected) in
        [(0, 410, "active"), (3000, 500, "active"), (1000, 410, "active"), (3599, 410, "active"), (1, 410, "disabled")]
    {
        assert_eq!(answer_after(&world, seconds, code).await, expected, "{seconds}");
    }
    let never = world.beside(|settings| settings.disable_after = None).await;
    never.shop.post(&endpoint, json!({ "status": "active" })).await;
    for _ in 0..3 {
        assert_eq!(answer_after(&never, 10 * DAY, 410).await, "active");
    }
}

async fn a_notice_counts_toward_no_health_and_reaches_no_platform(place: Place) {
    let world = World::with(place, notifying).await;
    let (ops, platform) = (world.shop.with("organization", "org_ops"), world.shop.with("organization", "org_p"));
    let pager = route(&ops.add_endpoint(&world.sink.url("/pager"), json!({})).await);
    platform.add_endpoint(&world.sink.url("/platform"), json!({ "events_from": "platform" })).await;
    ops.ok("PUT", "/v1/platforms/org_p/organizations/org_ops", "").await;
    ["/a", "/pager"].into_iter().for_each(|path| world.sink.answer(path, 500, None));
    world.endpoint("/a").await;
    world.shop.publish("a.b").await;
    for seconds in [0, 300, 2 * DAY] {
        world.after(seconds).await;
    }
    assert_eq!(
        (world.sink.count("/pager"), world.sink.count("/platform"), notices(&world).await),
        (2, 0, vec!["failing".into()])
    );
    assert_eq!(text(&ops.get(&pager).await["health"]["failing_since"]), "");
}

async fn three_processes_publish_each_notice_once(place: Place) {
    let settings = |settings: &mut Settings| {
        notifying(settings);
        settings.disable_after = Some(Duration::from_secs(DAY));
    };
    let world = World::with(place, settings).await;
    let (second, third) = (world.beside(settings).await, world.beside(settings).await);
    let all_after = async |seconds| _ = tokio::join!(world.after(seconds), second.after(0), third.after(0));
    world.sink.answer("/a", 500, None);
    let endpoints = [world.endpoint("/a").await, world.endpoint("/a").await, world.endpoint("/a").await];
    join_all([world.shop.publish("a.b"), second.shop.publish("a.b")]).await;
    for seconds in [0, 300, 2 * DAY, 0] {
        all_after(seconds).await;
    }
    world.sink.answer("/a", 200, None);
    for endpoint in &endpoints {
        third.shop.post(endpoint, json!({ "status": "active" })).await;
    }
    all_after(0).await;
    all_after(0).await;
    assert_eq!(notices(&world).await, ["failing", "disabled", "recovered"].map(|change| [change; 3]).concat());
}
