//! Catching up against a stand-in for the events API.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use axum::extract::Request;
use http::StatusCode;
use lacre::{Code, Webhook};
use lacre_receiver::testing::sample_event;
use lacre_receiver::{CatchUpOptions, Delivery, MemoryStore, Receiver};
use serde_json::json;

fn page(events: [(&str, &str); 2], has_more: bool) -> (StatusCode, String) {
    let listed = events.map(|(id, status)| {
        let mut event = sample_event("invoice.paid").unwrap();
        event["id"] = json!(id);
        event["webhook_deliveries"] = json!([{ "webhook_endpoint": "we_1", "status": status }]);
        event
    });
    (StatusCode::OK, json!({ "data": listed, "has_more": has_more }).to_string())
}

/// Two pages for `org_1`, with one 500 between them.
async fn start_api() -> String {
    let has_stumbled = Arc::new(Mutex::new(false));
    let list = async move |request: Request| {
        let is_second = request.uri().query().unwrap().contains("starting_after=evt_3");
        if request.headers().get("organization").is_none_or(|id| id != "org_1") {
            (StatusCode::FORBIDDEN, json!({ "error": { "message": "Name the organization." } }).to_string())
        } else if !is_second {
            page([("evt_4", "failed"), ("evt_3", "delivered")], true)
        } else if std::mem::replace(&mut *has_stumbled.lock().unwrap(), true) {
            page([("evt_2", "discarded"), ("evt_1", "failed")], false)
        } else {
            (StatusCode::INTERNAL_SERVER_ERROR, String::new())
        }
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().route("/v1/events", axum::routing::get(list))).into_future(),
    );
    url
}

#[tokio::test]
async fn missed_events_run_once_and_oldest_first() {
    let ran = Arc::new(Mutex::new(Vec::new()));
    let log = ran.clone();
    let handler = move |delivery: Delivery| {
        log.lock().unwrap().push(delivery.id().to_owned());
        async move { if delivery.id() == "evt_2" { Err("no stock".into()) } else { Ok(()) } }
    };
    let webhook = Webhook::new("whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=").unwrap();
    let receiver = Receiver::builder(webhook, MemoryStore::default()).on("*", handler).build().unwrap();
    let url = start_api().await;
    let days_ago =
        |days: u64| CatchUpOptions::new(&url, "key", "we_1", SystemTime::now() - Duration::from_secs(days * 86_400));

    assert!(receiver.catch_up(days_ago(36)).await.unwrap_err().message().contains("older than the store remembers"));
    let refusal = receiver.catch_up(days_ago(1)).await.unwrap_err();
    assert_eq!(
        (refusal.code(), refusal.message()),
        (Code::ApiFailed, "the events API answered 403. Name the organization.")
    );

    let options = CatchUpOptions { organization: Some("org_1"), ..days_ago(1) };
    let (first, second) = (receiver.catch_up(options).await.unwrap(), receiver.catch_up(options).await.unwrap());
    assert_eq!((first.scanned, first.handled, first.failed_ids), (4, 2, vec!["evt_2".to_owned()]));
    assert_eq!((second.handled, second.duplicate), (0, 2));
    assert_eq!(*ran.lock().unwrap(), ["evt_1", "evt_2", "evt_4", "evt_2"]);
}
