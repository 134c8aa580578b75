//! The running loop, on the real clock.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use lacre_sender::{Mode, Publication, Sender, Settings};
use serde_json::json;

use crate::world::{PATIENCE, Place, World, eventually, id_in, publish_many, real_time, route, start};

crate::on_both!(
    endpoints_that_hang_do_not_delay_one_that_does_not,
    three_loops_on_one_database_send_nothing_twice,
    a_slow_attempt_keeps_its_lease_and_shutdown_waits_for_it,
    nothing_that_waited_in_memory_is_sent_after_a_pause,
    a_recovery_outlives_an_attempt_that_was_in_flight,
    large_payloads_that_hang_leave_a_healthy_endpoint_its_concurrency,
    shutdown_waits_for_a_resend_whose_caller_hung_up,
    dropping_the_loop_records_what_is_in_flight_and_sends_no_more,
);

async fn endpoints_that_hang_do_not_delay_one_that_does_not(place: Place) {
    rlimit::increase_nofile_limit(16_384).unwrap();
    let world = World::with(place, real_time).await;
    for index in 0..50 {
        world.shop.add_endpoint(&world.sink.url(&format!("/hang{index}/")), json!({ "events": ["deep.*"] })).await;
    }
    world.shop.add_endpoint(&world.sink.url("/healthy"), json!({ "events": ["fresh.*"] })).await;
    publish_many(&world.sender, "deep.backlog", 400).await;
    let _running = start(&world.sender);
    eventually(PATIENCE, || world.sink.count("/hang") >= 1600).await;
    for count in 1..=5 {
        world.shop.publish("fresh.event").await;
        eventually(Duration::from_secs(1), || world.sink.count("/healthy") == count).await;
    }
    assert_eq!((world.sink.count("/hang"), world.sink.count("/hang7/")), (1600, 32));
}

async fn three_loops_on_one_database_send_nothing_twice(place: Place) {
    let world = World::with(place, real_time).await;
    world.endpoint("/a").await;
    publish_many(&world.sender, "a.b", 1500).await;
    let mut running = Vec::new();
    for _ in 0..3 {
        let mut settings = Settings::default();
        settings.addresses.allow_loopback = true;
        let sender = Sender::open(world.place.location.as_str(), settings).await.unwrap();
        running.push((start(&sender), sender));
    }
    futures_util::future::join_all(running.iter().map(|(_, sender)| publish_many(sender, "a.b", 500))).await;
    eventually(PATIENCE, || world.sink.count("/a") >= 3000).await;
    try_join_all(running.into_iter().map(|((_stop, task), _)| task).collect::<Vec<_>>()).await.unwrap();
    let ids: HashSet<_> =
        world.sink.at("/a").into_iter().map(|request| request.headers["webhook-id"].clone()).collect();
    assert_eq!((ids.len(), world.sink.count("/a")), (3000, 3000));
    assert!(world.shop.send("GET", "/metrics", "").await.text().await.unwrap().contains("\nlacre_open_deliveries 0\n"));
}

async fn a_slow_attempt_keeps_its_lease_and_shutdown_waits_for_it(place: Place) {
    let world = World::with(place, |settings| {
        real_time(settings);
        (settings.lease, settings.endpoint_concurrency) = (Duration::from_secs(1), 1);
    })
    .await;
    world.endpoint("/slow").await;
    let health = async || world.shop.send("GET", "/healthz", "").await.status();
    assert_eq!(health().await, 503);
    let (first, second) = (world.shop.publish("a.b").await, world.shop.publish("a.b").await);
    let (stop, task) = start(&world.sender);
    eventually(PATIENCE, || world.sink.count("/slow") == 1).await;
    assert_eq!(health().await, 200);
    drop(stop);

    // Another process has all the time that the attempt takes to find it due.
    let other = World::with(Place::at(&world.place), real_time).await;
    let (began, _running) = (Instant::now(), start(&other.sender));
    task.await.unwrap();
    assert!(began.elapsed() > Duration::from_millis(500));
    assert!([world.summary(&first).await, world.summary(&second).await].contains(&vec!["delivered 200".into()]));
    assert_eq!(world.sink.count("/slow"), 2);
}

async fn nothing_that_waited_in_memory_is_sent_after_a_pause(place: Place) {
    let world = World::with(place, |settings| {
        real_time(settings);
        settings.endpoint_concurrency = 1;
    })
    .await;
    let endpoint = world.endpoint("/slow").await;
    publish_many(&world.sender, "a.b", 5).await;
    let _running = start(&world.sender);
    // The first answer earned the lane a claim in advance.
    eventually(PATIENCE, || world.sink.count("/slow") == 2).await;
    World::with(Place::at(&world.place), real_time).await.shop.post(&endpoint, json!({ "status": "paused" })).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    let mut statuses = world.shop.list("/v1/events", "webhook_deliveries/0/status").await;
    statuses.sort();
    assert_eq!(
        (world.sink.count("/slow"), statuses.join(" ")),
        (2, "delivered delivered discarded discarded discarded".into())
    );
}

async fn a_recovery_outlives_an_attempt_that_was_in_flight(place: Place) {
    let world = World::with(place, |settings| {
        real_time(settings);
        settings.retry = "none".parse().unwrap();
    })
    .await;
    world.sink.answer("/slow", 500, None);
    let (endpoint, since) = (world.endpoint("/slow").await, world.time());
    let _running = start(&world.sender);
    world.shop.publish("a.b").await;
    eventually(PATIENCE, || world.sink.count("/slow") == 1).await;
    world.shop.post(&endpoint, json!({ "status": "paused" })).await;
    world.shop.post(&endpoint, json!({ "status": "active", "url": world.sink.url("/mended") })).await;
    world.shop.post(&format!("{endpoint}/recover"), json!({ "since": since })).await;
    eventually(Duration::from_secs(10), || world.sink.count("/mended") == 1).await;
}

async fn large_payloads_that_hang_leave_a_healthy_endpoint_its_concurrency(place: Place) {
    let world = World::with(place, real_time).await;
    let other = world.shop.with("organization", "org_b");
    for index in 0..3 {
        other.add_endpoint(&world.sink.url(&format!("/hang{index}")), json!({})).await;
    }
    world.endpoint("/slow").await;
    let (_running, heavy) =
        (start(&world.sender), Publication::new("a.b", &json!({ "text": "x".repeat(800_000) })).unwrap());
    for _ in 0..30 {
        world.sender.operator(Mode::Test).acting_for("org_b").unwrap().publish(heavy.clone()).await.unwrap();
    }
    // One at a time, these would take 45 s.
    publish_many(&world.sender, "a.b", 30).await;
    eventually(Duration::from_secs(10), || world.sink.count("/slow") == 30).await;
}

async fn shutdown_waits_for_a_resend_whose_caller_hung_up(place: Place) {
    let world = World::with(place, |settings| {
        real_time(settings);
        settings.endpoint_concurrency = 1;
    })
    .await;
    world.sink.answer("/a", 500, None);
    let (endpoint, event) = (world.endpoint("/a").await, world.shop.publish("a.b").await);
    world.after(0).await;
    world.shop.post(&endpoint, json!({ "url": world.sink.url("/slow") })).await;
    let ((stop, task), resend) = (start(&world.sender), route(&event) + "/resend");
    tokio::select! {
        _ = world.shop.post(&resend, json!({ "webhook_endpoint": id_in(&endpoint) })) => panic!("answered early"),
        () = eventually(PATIENCE, || world.sink.count("/slow") == 1) => drop(stop),
    }
    let another = world.shop.refused("POST", &resend, json!({ "webhook_endpoint": id_in(&endpoint) })).await;
    assert_eq!(another, "429 rate_limit_exceeded");
    task.await.unwrap();
    assert_eq!(world.summary(&event).await, ["delivered 200"]);
}

async fn dropping_the_loop_records_what_is_in_flight_and_sends_no_more(place: Place) {
    let world = World::with(place, real_time).await;
    world.endpoint("/slow").await;
    let (in_flight, (_stop, task)) = (world.shop.publish("a.b").await, start(&world.sender));
    eventually(PATIENCE, || world.sink.count("/slow") == 1).await;
    task.abort();
    eventually(PATIENCE, || !world.sender.is_healthy()).await;
    assert_eq!(world.summary(&in_flight).await, ["delivered 200"]);
    world.shop.publish("a.b").await;
    assert_eq!(world.place.count("lacre_deliveries WHERE lease IS NOT NULL").await, 0);
    world.after(0).await;
    assert_eq!(world.sink.count("/slow"), 2);
}
