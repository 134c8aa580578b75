//! Erasure, retention and backups.

use std::time::Duration;

use futures_util::future::try_join_all;
use lacre_sender::{Mode, Publication, Settings};
use serde_json::{Value, json};

use crate::world::{Client, Place, World, id_in, route, text};

crate::on_both!(
    erasing_hides_at_once_survives_a_restart_and_leaves_the_others,
    erasing_waits_for_a_platform_and_a_platforms_erasure_leaves_its_merchants,
    event_retention_deletes_closed_events_whole_and_passes_over_open_ones,
);

const DAY: u64 = 86_400;

/// Events of these organizations in turn, each with its organization's name in a payload of about that size.
async fn publish_mixed(world: &World, organizations: &[&str], count: usize, bytes: impl Fn(usize) -> usize) {
    let publish = async |index: usize| {
        let organization = organizations[index % organizations.len()];
        let words = format!("dados-de-{organization} ");
        let publication =
            Publication::new("a.b", &json!({ "text": words.repeat(bytes(index) / words.len() + 1) })).unwrap();
        world.sender.operator(Mode::Test).acting_for(organization).unwrap().publish(publication).await
    };
    try_join_all((0..count).map(publish)).await.unwrap();
}

async fn lists(client: &Client) -> Vec<Value> {
    let mut pages = Vec::new();
    for list in [
        "events?",
        "events?type=a.b&",
        "events?delivery_success=false&",
        "webhook-attempts?",
        "webhook-endpoints?",
        "keys?",
    ] {
        pages.extend(client.get(&format!("/v1/{list}limit=100")).await["data"].as_array().unwrap().clone());
    }
    pages
}

async fn erasing_hides_at_once_survives_a_restart_and_leaves_the_others(place: Place) {
    let world = World::new(place).await;
    let (other, live) =
        (world.shop.with("organization", "org_b"), world.client(None, Mode::Live).await.with("organization", "org_a"));
    let (merchant, browser) = (world.client(Some("org_a"), Mode::Test).await, world.shop.portal(json!({})).await);
    world.sink.answer("/down", 500, None);
    for client in [&world.shop, &other, &live] {
        client.add_endpoint(&world.sink.url("/down"), json!({ "events": ["c.d"] })).await;
        client.with("idempotency-key", "k").publish("c.d").await;
    }
    world.after(0).await;
    publish_mixed(&world, &["org_a", "org_b", "org_c"], 1500, |index| [50, 300, 900, 6000, 20][index % 5]).await;
    let (kept, newest) = ([lists(&other).await, lists(&live).await], world.shop.publish("c.d").await);
    assert!(world.place.contents().contains("dados-de-org_a"));

    assert_eq!(world.shop.ok("DELETE", "/v1/organizations/org_a", "").await["is_finished"], false);
    assert_eq!(
        (lists(&world.shop).await, world.shop.refused("GET", &route(&newest), "").await),
        (vec![], "404 resource_missing id".into())
    );
    let everybody = world.client(None, Mode::Test).await;
    assert!(!everybody.list("/v1/events?limit=100", "organization").await.contains(&"org_a".into()));
    assert_eq!(everybody.list("/v1/webhook-attempts", "id").await.len(), 1);
    assert_eq!(merchant.refused("GET", "/v1/events", "").await, "401 authentication_failed");
    assert_ne!(browser.send("GET", "/endpoints", "").await.status(), 200);

    // It may start afresh meanwhile, and a new row must not be taken for an old one.
    world.move_clock(1);
    world.endpoint("/fresh").await;
    let fresh = world.shop.publish("e.f").await;
    world.beside(|_| {}).await.after(0).await;
    assert_eq!(
        (world.shop.list("/v1/events", "id").await, world.sink.count("/fresh")),
        (vec![text(&fresh["id"]).into()], 1)
    );
    assert_eq!(([lists(&other).await, lists(&live).await], world.sink.count("/down")), (kept, 3));
    assert!(!world.place.contents().contains("dados-de-org_a"));

    // The first erasure must have left no copy of its neighbours' rows.
    assert_eq!(world.shop.refused("DELETE", "/v1/organizations/org_c", "").await, "400 invalid_request Organization");
    world.shop.with("organization", "org_c").ok("DELETE", "/v1/organizations/org_c", "").await;
    assert_eq!(live.ok("DELETE", "/v1/organizations/org_a", "").await["is_finished"], true);
    world.shop.ok("DELETE", "/v1/organizations/org_a", "").await;
    world.after(0).await;
    let contents = world.place.contents();
    assert!(!contents.contains("dados-de-org_c") && contents.contains("dados-de-org_b"));
    for table in ["events", "endpoints", "keys", "sessions", "idempotency", "organizations", "erasures"] {
        assert_eq!(world.place.count(&format!("lacre_{table} WHERE organization = 'org_a'")).await, 0, "{table}");
    }
    for table in ["deliveries", "attempts", "secrets", "health"] {
        assert_eq!(world.place.count(&format!("lacre_{table}")).await, 1, "{table}");
    }
}

async fn erasing_waits_for_a_platform_and_a_platforms_erasure_leaves_its_merchants(place: Place) {
    let world = World::new(place).await;
    let (platform, merchant) = (world.shop.with("organization", "org_p"), world.shop.with("organization", "org_b"));
    platform.add_endpoint(&world.sink.url("/platform"), json!({ "events_from": "platform" })).await;
    merchant.add_endpoint(&world.sink.url("/merchant"), json!({})).await;
    world.sink.answer("/platform", 500, None);
    for organization in ["org_a", "org_b"] {
        world.shop.ok("PUT", &format!("/v1/platforms/org_p/organizations/{organization}"), "").await;
        world.shop.with("organization", organization).publish("a.b").await;
    }
    world.after(0).await;
    assert_eq!(world.shop.refused("DELETE", "/v1/organizations/org_a", "").await, "409 deliveries_open organization");
    assert_eq!(platform.list("/v1/events", "organization").await, ["org_b", "org_a"]);
    world.shop.ok("DELETE", "/v1/organizations/org_a?force=true", "").await;
    assert_eq!(
        (platform.list("/v1/events", "organization").await, platform.list("/v1/webhook-attempts", "id").await.len()),
        (vec!["org_b".into()], 1)
    );

    let before = lists(&merchant).await;
    world.shop.with("organization", "org_p").ok("DELETE", "/v1/organizations/org_p", "").await;
    assert_eq!(
        (lists(&merchant).await, lists(&platform).await, world.place.count("lacre_attempts").await),
        (before, vec![], 1)
    );
    // Whoever next has the platform's name is connected to nobody.
    platform.add_endpoint(&world.sink.url("/platform"), json!({ "events_from": "platform" })).await;
    merchant.publish("a.b").await;
    world.after(DAY).await;
    assert_eq!((world.sink.count("/platform"), world.sink.count("/merchant")), (2, 2));
}

async fn event_retention_deletes_closed_events_whole_and_passes_over_open_ones(place: Place) {
    let world = World::with(place, |settings| {
        (settings.event_retention, settings.retry) = (Some(Duration::from_secs(30 * DAY)), "60d".parse().unwrap());
    })
    .await;
    world.sink.answer("/a", 500, None);
    let (endpoint, open) = (world.endpoint("/a").await, world.shop.publish("a.b").await);
    world.after(0).await;
    world.sink.answer("/a", 200, None);
    publish_mixed(&world, &["org_a"], 60, |_| 10).await;
    world.after(DAY).await;
    let young = world.shop.publish("a.b").await;
    world.after(29 * DAY - 1).await;
    assert_eq!(world.place.count("lacre_events").await, 62);
    world.after(1).await;
    assert_eq!(world.shop.list("/v1/events", "id").await, [text(&young["id"]), text(&open["id"])]);
    for table in ["events", "payloads", "deliveries", "attempts"] {
        assert_eq!(world.place.count(&format!("lacre_{table}")).await, 2, "{table}");
    }

    world.after(40 * DAY).await;
    let other = world.shop.with("organization", "org_b").publish("a.b").await;
    assert_eq!(world.client(None, Mode::Test).await.list("/v1/events", "id").await, [text(&other["id"])]);
    assert_eq!(
        world.shop.list(&format!("/v1/webhook-attempts?webhook_endpoint={}", id_in(&endpoint)), "id").await,
        [""; 0]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn under_a_retention_a_steady_load_reuses_the_freed_space() {
    let day = Some(Duration::from_secs(DAY));
    // An archived event keeps its row and its index entries, which are well under half of it.
    let cases = [
        (Settings { event_retention: day, ..Settings::default() }, 0.1),
        (Settings { payload_retention: day, ..Settings::default() }, 0.4),
    ];
    for (kept, most_growth) in cases {
        let retain = |settings: &mut Settings| {
            (settings.event_retention, settings.payload_retention) = (kept.event_retention, kept.payload_retention);
        };
        let (world, mut pages) = (World::with(Place::sqlite(), retain).await, Vec::new());
        for _ in 0..4 {
            pages.push(world.place.number("PRAGMA page_count").await as f64);
            publish_mixed(&world, &["org_a", "org_b"], 500, |_| 800).await;
            world.after(DAY).await;
        }
        assert!(pages[3] - pages[2] < (pages[1] - pages[0]) * most_growth, "{pages:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backup_of_a_ledger_in_use_has_every_commit() {
    let (world, copy) = (World::new(Place::sqlite()).await, Place::sqlite());
    world.endpoint("/a").await;
    publish_mixed(&world, &["org_a"], 200, |_| 100).await;
    let backup = || lacre_sender::backup(world.place.location.as_ref(), copy.location.as_ref());
    backup().unwrap();
    assert!(backup().is_err_and(|error| error.to_string().contains("exists")));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(&copy.location).unwrap()) & 0o777, 0o600);
    World::new(copy).await.after(0).await;
    assert_eq!(world.sink.count("/a"), 200);
}
