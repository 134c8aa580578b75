//! One organization, or one bad connection, cannot stop the rest. How long the rest wait is in the benchmark.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use lacre_sender::{EventFilter, Mode, Paging, Publication};
use serde_json::json;
use sqlx::Connection;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::world::{PATIENCE, Place, World, eventually, publish_many, real_time, route, start, text};

crate::on_both!(
    a_pause_and_a_recovery_of_a_backlog_take_effect_at_once_and_survive_a_restart,
    a_page_of_large_events_is_cut_by_bytes,
    an_organization_has_so_many_endpoints_in_each_mode,
    an_organizations_keys_and_sessions_share_a_rate_limit,
    large_events_that_hang_leave_another_organization_its_concurrency,
    nothing_that_is_published_while_an_endpoint_resumes_is_missed,
);

async fn a_pause_and_a_recovery_of_a_backlog_take_effect_at_once_and_survive_a_restart(place: Place) {
    let world = World::new(place).await;
    let (endpoint, since) = (world.endpoint("/a").await, json!({ "since": world.time() }));
    let open = async || world.place.count("lacre_deliveries WHERE due_at IS NOT NULL").await;
    publish_many(&world.sender, "a.b", 1600).await;
    world.shop.post(&endpoint, json!({ "description": "changes no route" })).await;
    assert_eq!((open().await, world.place.count("lacre_sweeps").await), (1600, 0));

    world.shop.post(&endpoint, json!({ "status": "paused" })).await;
    assert!((1..1600).contains(&open().await), "the request sweeps only the first few");
    assert_eq!(world.shop.list("/v1/events", "webhook_deliveries/0/status").await, ["discarded"; 10]);
    world.beside(|_| {}).await.after(0).await;
    assert_eq!((open().await, world.sink.count("/a")), (0, 0));

    world.shop.post(&endpoint, json!({ "status": "active" })).await;
    world.shop.post(&format!("{endpoint}/recover"), since.clone()).await;
    // Paused and recovered again while the first recovery, and then the discarding, is unfinished.
    world.shop.post(&endpoint, json!({ "status": "paused" })).await;
    world.shop.post(&endpoint, json!({ "status": "active" })).await;
    assert_eq!(world.shop.post(&format!("{endpoint}/recover"), since).await["deliveries"], 1600);
    assert!(open().await < 1600);
    world.beside(|_| {}).await.after(0).await;
    assert_eq!((world.sink.count("/a"), world.place.count("lacre_sweeps").await), (1600, 0));
}

async fn a_page_of_large_events_is_cut_by_bytes(place: Place) {
    let world = World::new(place).await;
    let (shop, mut ids) = (world.sender.operator(Mode::Test).acting_for("org_a").unwrap(), Vec::new());
    let heavy = Publication::new("a.b", &json!({ "text": "x".repeat(800_000) })).unwrap();
    for _ in 0..5 {
        ids.insert(0, shop.publish(heavy.clone()).await.unwrap().id);
    }
    let page = async |starting_after: Option<&String>, ending_before: Option<&String>| {
        let paging =
            Paging { limit: 100, starting_after: starting_after.cloned(), ending_before: ending_before.cloned() };
        let page = shop.events(&EventFilter::default(), &paging).await.unwrap();
        (page.data.into_iter().map(|event| event.id).collect::<Vec<_>>(), page.has_more)
    };
    assert_eq!(page(None, None).await, (ids[..3].to_vec(), true));
    assert_eq!(page(Some(&ids[2]), None).await, (ids[3..].to_vec(), false));
    assert_eq!(page(None, Some(&ids[4])).await, (ids[1..4].to_vec(), true));
}

async fn an_organization_has_so_many_endpoints_in_each_mode(place: Place) {
    let world = World::with(place, |settings| settings.max_endpoints = 3).await;
    let new = json!({ "url": world.sink.url("/a"), "events": ["*"] });
    let racers = join_all((0..8).map(|_| world.shop.send("POST", "/v1/webhook-endpoints", &new))).await;
    assert_eq!(racers.iter().filter(|response| response.status() == 200).count(), 3);
    assert_eq!(
        world.shop.refused("POST", "/v1/webhook-endpoints", &new).await,
        "400 endpoint_limit_reached Organization"
    );
    world.shop.with("organization", "org_b").post("/v1/webhook-endpoints", new.clone()).await;
    world.client(Some("org_a"), Mode::Live).await.post("/v1/webhook-endpoints", new.clone()).await;
    let first = world.shop.get("/v1/webhook-endpoints").await["data"][0].take();
    world.shop.ok("DELETE", &route(&first), "").await;
    world.shop.post("/v1/webhook-endpoints", new).await;

    let stricter = world.beside(|settings| settings.max_endpoints = 1).await;
    stricter.shop.publish("a.b").await;
    stricter.after(0).await;
    assert_eq!(world.sink.count("/a"), 3, "those that exist stay");
}

async fn an_organizations_keys_and_sessions_share_a_rate_limit(place: Place) {
    let world = World::with(place, |settings| settings.rate_limit = Some(2)).await;
    let (first, second) =
        (world.client(Some("org_a"), Mode::Test).await, world.client(Some("org_a"), Mode::Test).await);
    // Following the link is the first of a burst of ten.
    let browser = world.shop.portal(json!({})).await;
    for client in [&first, &second, &first].repeat(3) {
        client.get("/v1/events").await;
    }
    for response in [second.send("GET", "/v1/events", "").await, browser.send("GET", "/endpoints", "").await] {
        assert_eq!((response.status().as_u16(), response.headers()["retry-after"].to_str().unwrap()), (429, "1"));
    }
    world.client(Some("org_b"), Mode::Test).await.get("/v1/events").await;
    world.shop.get("/v1/events").await;
    world.after(1).await;
    let statuses = join_all((0..3).map(|_| first.send("GET", "/v1/events", ""))).await;
    assert_eq!(statuses.iter().filter(|response| response.status() == 200).count(), 2);
}

async fn large_events_that_hang_leave_another_organization_its_concurrency(place: Place) {
    let world = World::with(place, |settings| settings.timeout = PATIENCE * 2).await;
    for index in 0..70 {
        world
            .shop
            .with("organization", "org_b")
            .add_endpoint(&world.sink.url(&format!("/hang/b/{index}")), json!({}))
            .await;
    }
    world.endpoint("/hang/a").await;
    let (_running, heavy) =
        (start(&world.sender), Publication::new("a.b", &json!({ "text": "x".repeat(1_000_000) })).unwrap());
    world.sender.operator(Mode::Test).acting_for("org_b").unwrap().publish(heavy).await.unwrap();
    eventually(PATIENCE, || world.sink.count("/hang/b") == 70).await;
    publish_many(&world.sender, "a.b", 40).await;
    eventually(PATIENCE, || world.sink.count("/hang/a") == 32).await;
}

async fn nothing_that_is_published_while_an_endpoint_resumes_is_missed(place: Place) {
    let world = World::with(place, real_time).await;
    let (endpoint, since, _running) =
        (world.endpoint("/a").await, json!({ "since": world.time() }), start(&world.sender));
    world.shop.post(&endpoint, json!({ "status": "paused" })).await;
    let publishing = async {
        for _ in 0..40 {
            publish_many(&world.sender, "a.b", 5).await;
        }
    };
    let resuming = async {
        world.shop.post(&endpoint, json!({ "status": "active" })).await;
        world.shop.post(&format!("{endpoint}/recover"), since).await;
    };
    tokio::join!(publishing, resuming);
    eventually(PATIENCE, || world.sink.count("/a") == 200).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn lists_that_hang_take_no_connection_from_publishing_or_another_organization() {
    let world = World::with(Place::postgres().await, real_time).await;
    world.endpoint("/a").await;
    let (_running, mut blocker) =
        (start(&world.sender), sqlx::PgConnection::connect(&world.place.location).await.unwrap());
    // Every list of events reads this table, and nothing on the way from a publish to its delivery does.
    sqlx::raw_sql("BEGIN; LOCK TABLE lacre_erasures").execute(&mut blocker).await.unwrap();
    let slow = world.shop.with("organization", "org_b");
    let others = async {
        while world.place.count("pg_locks WHERE NOT granted AND relation = 'lacre_erasures'::regclass").await < 2 {}
        world.shop.publish("a.b").await;
        eventually(PATIENCE, || world.sink.count("/a") == 1).await;
        world.shop.get("/v1/webhook-endpoints").await;
    };
    tokio::select! {
        _ = futures_util::future::select_all((0..32).map(|_| Box::pin(slow.send("GET", "/v1/events", "")))) => panic!("a list ended first"),
        () = others => {}
    }
}

/// Once armed, it swallows all that the server answers on the next connection that stores an event.
async fn swallowing_proxy(server: &str, is_armed: Arc<AtomicBool>) -> String {
    let (listener, server) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), server.to_owned());
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let (mut server, is_armed) = (TcpStream::connect(&server).await.unwrap(), is_armed.clone());
            tokio::spawn(async move {
                let (mut asked, mut answered, mut is_deaf) = (vec![0; 65_536], vec![0; 65_536], false);
                loop {
                    tokio::select! {
                        Ok(count @ 1..) = client.read(&mut asked) => {
                            let is_marked = asked[..count].windows(9).any(|bytes| bytes == b"swallowed");
                            is_deaf |= is_marked && is_armed.swap(false, Ordering::SeqCst);
                            _ = server.write_all(&asked[..count]).await;
                        }
                        Ok(count @ 1..) = server.read(&mut answered) => if !is_deaf { _ = client.write_all(&answered[..count]).await },
                        else => return,
                    }
                }
            });
        }
    });
    address
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL: `make test-services` runs it"]
async fn a_connection_that_goes_silent_stops_no_process_for_good() {
    let healthy = World::with(Place::postgres().await, real_time).await;
    let (is_armed, location) = (Arc::new(AtomicBool::new(false)), &healthy.place.location);
    let server = location.split(['@', '/']).nth(3).unwrap();
    let proxied = Place::named(location.replace(server, &swallowing_proxy(server, is_armed.clone()).await));
    let world = World::with(proxied, real_time).await;
    let (endpoint, _running) = (world.endpoint("/a").await, start(&world.sender));

    // In the middle of a publish's transaction, and of one that has locked the organization.
    for (path, body) in [
        ("/v1/events", json!({ "type": "swallowed", "data": { "object": {} } })),
        (&endpoint, json!({ "description": "swallowed" })),
    ] {
        is_armed.store(true, Ordering::SeqCst);
        let meanwhile = async {
            eventually(PATIENCE, || !is_armed.load(Ordering::SeqCst)).await;
            healthy.shop.publish("a.b").await;
            healthy.shop.with("organization", "org_b").add_endpoint(&healthy.sink.url("/b"), json!({})).await;
            if path == "/v1/events" {
                eventually(PATIENCE, || !world.sender.is_healthy()).await;
            }
        };
        let (refusal, ()) = tokio::time::timeout(Duration::from_secs(20), async {
            tokio::join!(world.shop.refused("POST", path, body), meanwhile)
        })
        .await
        .unwrap();
        assert_eq!(refusal, "503 service_unavailable");
        world.shop.publish("a.b").await;
        eventually(PATIENCE, || world.sender.is_healthy()).await;
    }
    // The proxy keeps the dead connection open, so it is the server that let go of the lock.
    assert_eq!(text(&healthy.shop.post(&endpoint, json!({ "description": "free" })).await["description"]), "free");
    eventually(PATIENCE, || world.sink.count("/a") == 4).await;
}
