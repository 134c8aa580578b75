//! Attempts, retries and resends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use lacre::Webhook;
use lacre_sender::Mode;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::world::{Place, World, id_in, route, text};

crate::on_both!(
    a_failure_is_tried_ten_times_in_three_days_and_signed_afresh,
    only_2xx_succeeds_and_redirects_are_not_followed,
    retry_after_postpones_by_up_to_a_day,
    overload_slows_the_whole_endpoint,
    a_response_costs_at_most_the_timeout_and_4_kib,
    a_200_with_untidy_headers_is_a_success,
    a_first_attempt_does_not_wait_for_a_clock_that_stepped_back,
    a_fault_of_the_senders_own_spends_no_retry,
    an_attempt_keeps_the_url_that_it_dialled_without_its_login,
    a_resend_is_one_more_attempt,
    the_summary_always_agrees_with_the_attempt_log,
);

async fn a_failure_is_tried_ten_times_in_three_days_and_signed_afresh(place: Place) {
    let world = World::new(place).await;
    world.sink.answer("/a", 410, None);
    let endpoint = world.shop.add_endpoint(&world.sink.url("/a"), json!({})).await;
    let (event, webhook) = (world.shop.publish("a.b").await, Webhook::new(text(&endpoint["secret"])).unwrap());
    world.after(0).await;
    for (index, wait) in [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400].into_iter().enumerate() {
        world.after(wait - 1).await;
        assert_eq!(world.sink.count("/a"), index + 1, "too early");
        world.after(wait / 10 + 2).await;
        let sent = world.sink.at("/a");
        assert_eq!((sent.len(), &sent[index + 1].body), (index + 2, &sent[0].body));
        webhook.verify(&sent[index + 1].body, &sent[index + 1].headers, world.sender.now()).unwrap();
    }
    world.after(365 * 86_400).await;
    assert_eq!((world.sink.count("/a"), world.summary(&event).await), (10, vec!["failed 410".into()]));
    assert_eq!(world.shop.list("/v1/webhook-attempts", "response_body").await, ["resposta \0\u{fffd}"; 10]);
}

async fn only_2xx_succeeds_and_redirects_are_not_followed(place: Place) {
    let world = World::new(place).await;
    for status in [204, 299, 302, 307, 404] {
        world.sink.answer(&format!("/{status}"), status, None);
        world.endpoint(&format!("/{status}")).await;
    }
    let event = world.shop.publish("a.b").await;
    world.after(0).await;
    assert_eq!(
        world.summary(&event).await,
        ["delivered 204", "delivered 299", "failed 302", "failed 307", "failed 404"]
    );
    assert_eq!(world.sink.count("/elsewhere"), 0);
}

async fn retry_after_postpones_by_up_to_a_day(place: Place) {
    let world = World::with(place, |settings| settings.retry = "1m".parse().unwrap()).await;
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(7200));
    for (path, asked) in [("/less", "1"), ("/hour", "3600"), ("/date", &date), ("/huge", "99999999999999999999999")] {
        world.sink.answer(path, 503, Some(asked));
        world.endpoint(path).await;
    }
    world.shop.publish("a.b").await;
    let mut counts = Vec::new();
    for wait in [0, 59, 3540, 2, 3500, 200, 79_000, 100] {
        world.after(wait).await;
        counts.push(world.sink.count("/"));
    }
    assert_eq!(counts, [4, 4, 5, 6, 6, 7, 7, 8]);
}

async fn overload_slows_the_whole_endpoint(place: Place) {
    let world = World::with(place, |settings| settings.retry = "none".parse().unwrap()).await;
    for status in [429, 502, 504, 500] {
        world.sink.answer(&format!("/{status}"), status, None);
        world.endpoint(&format!("/{status}")).await;
    }
    let counts = || ["/429", "/502", "/504", "/500"].map(|path| world.sink.count(path));
    world.shop.publish("a.b").await;
    world.after(0).await;
    for _ in 0..5 {
        world.shop.publish("a.b").await;
    }
    world.after(0).await;
    assert_eq!(counts(), [1, 1, 1, 6]);
    world.sink.answer("/429", 200, None);
    world.after(1).await;
    assert_eq!(counts(), [6, 2, 2, 6]);
}

async fn a_response_costs_at_most_the_timeout_and_4_kib(place: Place) {
    let world = World::with(place, |settings| settings.timeout = Duration::from_millis(800)).await;
    let mut endpoints = Vec::new();
    for path in ["/endless", "/trickle", "/hang"] {
        endpoints.push(world.endpoint(path).await);
    }
    let (event, began) = (world.shop.publish("a.b").await, Instant::now());
    world.after(0).await;
    assert!(began.elapsed() < Duration::from_secs(5));
    assert_eq!(world.summary(&event).await, ["delivered 200", "delivered 200", "failed null"]);
    let attempt = async |index: usize| {
        world.shop.get(&format!("/v1/webhook-attempts?webhook_endpoint={}", id_in(&endpoints[index]))).await["data"][0]
            .take()
    };
    assert_eq!(text(&attempt(0).await["response_body"]).len(), 4096);
    let timed_out = attempt(2).await;
    assert!(
        timed_out["failure"]["type"] == "timeout"
            && timed_out["duration_ms"].as_u64() >= Some(800)
            && timed_out["attempted_at"] == world.time()
    );
}

async fn a_resend_is_one_more_attempt(place: Place) {
    let world = World::new(place).await;
    let endpoint = world.endpoint("/a").await;
    let (event, target) = (world.shop.publish("a.b").await, json!({ "webhook_endpoint": id_in(&endpoint) }));
    let (resend, merchant) = (route(&event) + "/resend", world.client(Some("org_a"), Mode::Test).await);
    assert_eq!(merchant.refused("POST", &resend, &target).await, "400 delivery_pending webhook_endpoint");
    world.sink.answer("/a", 500, None);
    world.after(0).await;
    merchant.post(&resend, target.clone()).await;
    world.after(6).await;
    assert_eq!(world.sink.count("/a"), 3, "a failed resend leaves the schedule alone");

    world.sink.answer("/a", 201, None);
    assert_eq!(merchant.post(&resend, target.clone()).await["webhook_deliveries"][0]["status"], "delivered");
    world.sink.answer("/a", 500, None);
    let current = json!({ "webhook_endpoint": id_in(&endpoint), "data": { "object": { "id": "inv_now" } } });
    assert_eq!(merchant.refused("POST", &resend, &current).await, "403 permission_denied data");
    assert_eq!(world.shop.post(&resend, current).await["data"], event["data"]);
    world.after(86_400).await;
    let sent = world.sink.at("/a");
    let rebuilt: Value = serde_json::from_slice(&sent[4].body).unwrap();
    assert_eq!((sent.len(), &rebuilt["id"], text(&rebuilt["data"]["object"]["id"])), (5, &event["id"], "inv_now"));
    assert_eq!(world.summary(&event).await, ["delivered 201"]);

    let later = json!({ "webhook_endpoint": id_in(&world.endpoint("/b").await) });
    assert_eq!(world.shop.refused("POST", &resend, later).await, "404 resource_missing webhook_endpoint");
    world.shop.post(&endpoint, json!({ "status": "paused" })).await;
    assert_eq!(world.shop.refused("POST", &resend, &target).await, "400 endpoint_ineligible webhook_endpoint");
    world.shop.ok("DELETE", &endpoint, "").await;
    assert_eq!(world.shop.refused("POST", &resend, &target).await, "404 resource_missing webhook_endpoint");
}

async fn the_summary_always_agrees_with_the_attempt_log(place: Place) {
    let world = World::with(place, |settings| settings.retry = "2x1m".parse().unwrap()).await;
    let (endpoint, since, mut events) =
        (world.endpoint("/a").await, world.time(), vec![world.shop.publish("a.b").await]);
    let mut random = rand::rngs::StdRng::seed_from_u64(1789);
    for _ in 0..150 {
        world.sink.answer("/a", [200, 404, 500, 503][random.random_range(0..4)], None);
        let picked = route(&events[random.random_range(0..events.len())]);
        match random.random_range(0..8) {
            0 => events.push(world.shop.publish("a.b").await),
            1 => {
                _ = world
                    .shop
                    .post(&endpoint, json!({ "status": if random.random_bool(0.4) { "paused" } else { "active" } }))
                    .await
            }
            2 => _ = world.shop.send("POST", &format!("{endpoint}/recover"), json!({ "since": since })).await,
            3 | 4 => {
                _ = world
                    .shop
                    .send("POST", &format!("{picked}/resend"), json!({ "webhook_endpoint": id_in(&endpoint) }))
                    .await
            }
            _ => world.after(random.random_range(1..100)).await,
        }
        for event in &events[events.len().saturating_sub(3)..] {
            let summary = world.shop.get(&route(event)).await["webhook_deliveries"][0].clone();
            let log =
                world.shop.get(&format!("/v1/webhook-attempts?limit=100&event={}", text(&event["id"]))).await["data"]
                    .take();
            let success = log.as_array().unwrap().iter().find(|attempt| attempt["status"] == "delivered");
            let deciding = success.unwrap_or(&log[0]);
            assert_eq!(
                (&summary["http_code"], &summary["attempted_at"]),
                (&deciding["http_code"], &deciding["attempted_at"])
            );
            assert!(
                summary["status"] == deciding["status"] || (summary["status"] == "discarded" && success.is_none()),
                "{summary} {log}"
            );
        }
    }
    assert!(events.len() > 10 && world.sink.count("/a") > 30);
}

async fn a_200_with_untidy_headers_is_a_success(place: Place) {
    let world = World::new(place).await;
    for header in ["X-Frame-Options : DENY", "X-Folded: one\r\n two", "no colon", "X-\u{e9}: 1"] {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        world.shop.add_endpoint(&format!("http://{}", listener.local_addr().unwrap()), json!({})).await;
        tokio::spawn(async move {
            let (mut stream, _) = listener.accept().await.unwrap();
            _ = stream.read(&mut [0; 4096]).await;
            _ = stream.write_all(format!("HTTP/1.1 200 OK\r\n{header}\r\ncontent-length: 0\r\n\r\n").as_bytes()).await;
            _ = stream.read_to_end(&mut Vec::new()).await;
        });
    }
    let event = world.shop.publish("a.b").await;
    world.after(0).await;
    assert_eq!(world.summary(&event).await, ["delivered 200"; 4]);
}

async fn a_first_attempt_does_not_wait_for_a_clock_that_stepped_back(place: Place) {
    let world = World::new(place).await;
    world.endpoint("/a").await;
    world.shop.publish("a.b").await;
    world.move_clock(90);
    assert!(world.metrics().await.contains("\nlacre_oldest_due_delivery_age_seconds 90.0\n"));
    world.move_clock(-3600);
    world.after(0).await;
    assert_eq!(world.sink.count("/a"), 1);
}

async fn a_fault_of_the_senders_own_spends_no_retry(place: Place) {
    let is_short_of_files = Arc::new(AtomicBool::new(true));
    let world = World::with(place, |settings| {
        let is_short_of_files = is_short_of_files.clone();
        settings.retry = "none".parse().unwrap();
        settings.resolver = Arc::new(move |_| {
            let no_file = is_short_of_files.load(Ordering::SeqCst).then(|| std::io::Error::from_raw_os_error(24));
            Box::pin(async { no_file.map_or(Ok(vec![[127, 0, 0, 1].into()]), Err) })
        });
    })
    .await;
    world.shop.add_endpoint(&world.sink.url("/a").replace("127.0.0.1", "localhost"), json!({})).await;
    let event = world.shop.publish("a.b").await;
    world.after(0).await;
    assert!(
        world.summary(&event).await.is_empty()
            && world.metrics().await.contains("\nlacre_attempts_postponed_total 1\n")
    );
    is_short_of_files.store(false, Ordering::SeqCst);
    world.after(1).await;
    assert_eq!(world.shop.list("/v1/webhook-attempts", "status").await, ["delivered"]);
}

async fn an_attempt_keeps_the_url_that_it_dialled_without_its_login(place: Place) {
    let world = World::new(place).await;
    world.sink.answer("/old", 500, None);
    let endpoint = world.shop.add_endpoint(&world.sink.url("/old").replace("://", "://loja:s%40l@"), json!({})).await;
    world.shop.publish("a.b").await;
    world.after(0).await;
    world.shop.post(&route(&endpoint), json!({ "url": world.sink.url("/new") })).await;
    world.after(6).await;
    assert_eq!(world.sink.at("/old")[0].headers["authorization"], "Basic bG9qYTpzQGw=");
    assert_eq!(world.shop.list("/v1/webhook-attempts", "url").await, ["/new", "/old"].map(|path| world.sink.url(path)));
    for (list, start) in [("attempts", "wa_"), ("endpoints", "we_")] {
        let page = world.shop.page(&format!("/v1/webhook-{list}")).await;
        let (_, first) = page.split_once(&format!(r#"[{{"id":"{start}"#)).unwrap();
        assert!(first.split(',').nth(1).unwrap().starts_with(r#""object":"webhook_"#), "{page}");
    }
}
