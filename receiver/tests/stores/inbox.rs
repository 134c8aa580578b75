//! The inbox: the cases that every host runs, and what takes several workers to show.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use futures_util::future::{join_all, pending};
use lacre::inbox::{Operation, Watched, watch_input};
use lacre_receiver::{Counts, Delivery, Filter, InboxOptions, Latest, Outcome, Receiver, Status, Store};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc};
use tokio::time::{sleep, timeout};

use crate::{builder, on_each_store, webhook};

on_each_store!(
    passes_the_vectors,
    workers_never_overlap_on_an_object,
    only_the_event_that_kills_its_worker_fails,
    a_slow_handler_keeps_its_object,
    one_worker_serves_every_tenant_and_finishes_what_is_running
);

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct Seen {
    fails: String,
    runs: Vec<String>,
    latest: Value,
    reports: Vec<&'static str>,
}

fn body_of(step: &Value) -> String {
    let data = json!({ "object": step["object"], "previous_attributes": step["previous"] });
    let (id, organization) = (&step["send"], step["organization"].as_str().unwrap_or("org_1"));
    let (event_type, at) =
        (step["type"].as_str().unwrap_or("a.b"), step["at"].as_str().unwrap_or("2026-01-01T00:00:00Z"));
    json!({ "id": id, "object": "event", "type": event_type, "created_at": at, "livemode": false, "organization": organization, "data": data })
        .to_string()
}

async fn send(receiver: &Receiver, id: &str, object: &str) {
    let body = body_of(&json!({ "send": id, "object": { "id": object } }));
    assert_eq!(receiver.dispatch(body, None).await.unwrap(), Outcome::Queued);
}

fn json_of(latest: &Latest) -> Value {
    json!({ "object": latest.object::<Value>().unwrap(), "certain": latest.certain })
}

fn filter_of(filter: &Value) -> Filter<'_> {
    let [id, status, event_type, object, cursor] =
        ["id", "status", "type", "object", "cursor"].map(|name| filter[name].as_str());
    Filter {
        id,
        status: status.map(|name| name.parse().unwrap()),
        event_type,
        object,
        cursor,
        limit: filter["limit"].as_u64(),
    }
}

fn receiver_of(store: impl Store, namespace: &str, given: &Value, seen: &Arc<Mutex<Seen>>) -> Receiver {
    let (ran, heard) = (seen.clone(), seen.clone());
    let handler = move |delivery: Delivery| {
        let mut seen = ran.lock().unwrap();
        seen.runs.push(delivery.id().into());
        seen.latest = delivery.latest().map(|latest| json_of(&latest)).unwrap_or_default();
        std::future::ready(if seen.fails == delivery.id() { Err("thrown".into()) } else { Ok(()) })
    };
    let builder = builder(store).namespace(namespace).on(given["on"].as_str().unwrap_or("*"), handler);
    let builder = builder.on_error(move |failure| heard.lock().unwrap().reports.push(failure.code.as_str()));
    let options = InboxOptions {
        retry: given["retry"].as_str().map(String::from),
        concurrency: given["concurrency"].as_u64().map(|count| count as u32),
        retention: given["retention"].as_f64().map(Duration::from_secs_f64),
    };
    if given["inbox"] == false { builder } else { builder.inbox(options) }.build().unwrap()
}

/// What a step did, and what it should have.
async fn perform(receiver: &Receiver, step: &Value, seen: &Mutex<Seen>) -> (Value, Value) {
    let (inbox, text) = (receiver.inbox().unwrap(), |name: &str| step[name].as_str().unwrap_or_default());
    let found = if let Some(id) = step["send"].as_str() {
        let body = body_of(step);
        let headers = webhook().headers(id, SystemTime::now(), &body).unwrap();
        let outcome = match step["dispatch"].as_bool() {
            Some(true) => receiver.dispatch(body, None).await.unwrap(),
            _ => receiver.handle(body, &headers).await.outcome,
        };
        return (json!([outcome.as_str(), seen.lock().unwrap().reports]), json!([step["outcome"], []]));
    } else if step["drain"].is_object() {
        *seen.lock().unwrap() = Seen { fails: text("fails").into(), ..Seen::default() };
        let Counts { done, failed, unhandled, pending } = receiver.drain(None).await.unwrap();
        let counts = ["done", "failed", "unhandled", "pending"].map(|name| step["drain"][name].as_u64().unwrap_or(0));
        let Seen { runs, latest, reports, .. } = std::mem::take(&mut *seen.lock().unwrap());
        let latest = step.get("latest").map(|_| latest);
        return (
            json!([[done, failed, unhandled, pending], runs.join(" "), latest, reports.join(" ")]),
            json!([counts, text("runs"), step["latest"], text("reports")]),
        );
    } else if step["list"].is_object() {
        let entries = inbox.list(filter_of(&step["list"])).await.unwrap();
        let shown = entries.iter().enumerate().map(|(index, entry)| {
            let entry: Value = serde_json::from_str(&entry.to_json()).unwrap();
            let wanted = step["gives"][index].as_object().into_iter().flatten();
            let field = |name: &String, like: &Value| {
                if like.is_boolean() { json!(entry[name].is_string()) } else { entry[name].clone() }
            };
            wanted.map(|(name, like)| (name, field(name, like))).collect::<Value>()
        });
        shown.collect()
    } else if step["retry"].is_object() {
        json!(inbox.retry(filter_of(&step["retry"])).await.unwrap())
    } else if let Some(object) = step["erase"].as_str() {
        let erased = inbox.erase(object).await.unwrap();
        json!({ "erased": erased.erased, "skipped": erased.skipped })
    } else if let Some(object) = step["latest"].as_str() {
        json!(inbox.latest(object).await.unwrap().as_ref().map(json_of))
    } else if let Some(id) = step["forget"].as_str() {
        json!(receiver.forget(id).await.unwrap())
    } else {
        json!(sleep(Duration::from_millis(step["wait"].as_u64().unwrap())).await)
    };
    (found, step["gives"].clone())
}

async fn passes_the_vectors(store: impl Store + Clone) {
    let vectors: Value = serde_json::from_str(include_str!("../../../tests/vectors/inbox.json")).unwrap();
    for (name, steps) in vectors["cases"].as_object().unwrap() {
        let seen = Arc::default();
        let mut receiver = receiver_of(store.clone(), name, &json!({}), &seen);
        for step in steps.as_array().unwrap() {
            if let Some(given) = step.get("receiver") {
                receiver = receiver_of(store.clone(), name, given, &seen);
            } else {
                let (found, expected) = perform(&receiver, step, &seen).await;
                assert_eq!(found, expected, "{name}: {step}");
            }
        }
    }
}

#[tokio::test]
async fn memory_needs_no_namespace() {
    let receiver = receiver_of(lacre_receiver::MemoryStore::default(), "", &json!({}), &Arc::default());
    send(&receiver, "a", "a").await;
    assert_eq!(receiver.drain(None).await.unwrap().done, 1);
}

async fn workers_never_overlap_on_an_object(store: impl Store) {
    let (busy, runs) = (Arc::new(Mutex::new(HashSet::new())), Arc::new(Mutex::new(Vec::new())));
    let ran = runs.clone();
    let handler = move |delivery: Delivery| {
        let (busy, ran) = (busy.clone(), ran.clone());
        async move {
            let object = delivery.event()?.object::<Value>()?["id"].to_string();
            assert!(busy.lock().unwrap().insert(object.clone()));
            sleep(Duration::from_millis(fastrand::u64(..3))).await;
            busy.lock().unwrap().remove(&object);
            ran.lock().unwrap().push(delivery.id().to_owned());
            Ok(())
        }
    };
    let options = InboxOptions { retry: Some("none".into()), ..InboxOptions::default() };
    let receiver = builder(store).inbox(options).on("*", handler).build().unwrap();
    let all_ran = async || {
        while runs.lock().unwrap().len() < 600 {
            sleep(Duration::from_millis(20)).await;
        }
    };
    let sending = async {
        for wave in 0..10 {
            join_all((0..60).map(async |n| send(&receiver, &format!("{wave}-{n}"), &format!("o{}", n % 25)).await))
                .await;
        }
    };
    let working = timeout(PATIENCE, join_all((0..4).map(|_| receiver.work(all_ran()))));
    assert!(tokio::join!(sending, working).1.unwrap().iter().all(Result::is_ok));
    let listed = receiver.inbox().unwrap().list(Filter { limit: Some(1000), ..Filter::default() }).await.unwrap();
    assert_eq!(listed.iter().filter(|entry| entry.status == Status::Done && entry.attempts == 1).count(), 600);
    assert_eq!(runs.lock().unwrap().len(), 600);
}

/// To drop a worker's future is to kill it: nothing is recorded or given back.
async fn only_the_event_that_kills_its_worker_fails(store: impl Store) {
    let (death, reports) = (Arc::new(Notify::new()), Arc::new(Mutex::new(Vec::new())));
    let (kill, heard) = (death.clone(), reports.clone());
    let handler = move |delivery: Delivery| {
        let kill = kill.clone();
        async move {
            if delivery.id() == "killer" {
                kill.notify_one();
                pending::<()>().await;
            }
            sleep(Duration::from_millis(30)).await;
            Ok(())
        }
    };
    let receiver = builder(store)
        .inbox(InboxOptions { retry: Some("0s".into()), ..InboxOptions::default() })
        .lease(Duration::from_secs(1))
        .on("*", handler)
        .on_error(move |failure| heard.lock().unwrap().push(format!("{} {:?}", failure.code.as_str(), failure.id)))
        .build()
        .unwrap();
    for id in ["a", "killer", "b", "c"] {
        send(&receiver, id, id).await;
    }
    let (inbox, mut deaths) = (receiver.inbox().unwrap(), 0);
    let is_settled =
        async || inbox.list(Filter { status: Some(Status::Pending), ..Filter::default() }).await.unwrap().is_empty();
    let living = async {
        while !is_settled().await {
            tokio::select! {
                () = death.notified() => deaths += 1,
                counts = receiver.drain(None) => sleep(Duration::from_millis(counts.map(|_| 100).unwrap())).await,
            }
        }
    };
    timeout(PATIENCE, living).await.unwrap();
    let entries = inbox.list(Filter::default()).await.unwrap();
    let ends: Vec<_> = entries.iter().map(|entry| (entry.status.as_str(), entry.attempts)).collect();
    assert_eq!(ends, [("done", 1), ("done", 1), ("failed", 2), ("done", 1)]);
    assert!(entries[2].error.as_ref().unwrap().contains("the worker died"));
    assert_eq!((deaths, reports.lock().unwrap().join(",")), (3, r#"event_failed Some("killer")"#.into()));
}

async fn a_slow_handler_keeps_its_object(store: impl Store + Clone) {
    let (started, mut starts) = mpsc::unbounded_channel();
    let release = Arc::new(Notify::new());
    let released = release.clone();
    let handler = move |delivery: Delivery| {
        let (_, released) = (started.send(delivery.id().to_owned()), released.clone());
        async move {
            if delivery.id() == "slow" {
                released.notified().await;
            }
            Ok(())
        }
    };
    let builder = builder(store.clone()).inbox(InboxOptions::default()).lease(Duration::from_millis(1500));
    let receiver = builder.on("*", handler).build().unwrap();
    send(&receiver, "slow", "one").await;
    let is_stalled = async || {
        let at_once = watch_input("rust", false).replace("300000", "0");
        Watched::read(&store.inbox().unwrap().query(Operation::Watch, &at_once).await.unwrap()).stalled.is_some()
    };
    let meanwhile = async {
        starts.recv().await.unwrap();
        send(&receiver, "next", "one").await;
        sleep(Duration::from_millis(2500)).await;
        assert!(!is_stalled().await);
        send(&receiver, "other", "two").await;
        receiver.drain(None).await.unwrap();
        assert_eq!((starts.recv().await.unwrap().as_str(), starts.is_empty()), ("other", true));
        release.notify_one();
    };
    tokio::join!(receiver.drain(None), meanwhile).0.unwrap();
    assert_eq!(starts.recv().await.unwrap(), "next");

    send(&receiver, "waiting", "one").await;
    assert_eq!([is_stalled().await, is_stalled().await], [true, false]);
}

async fn one_worker_serves_every_tenant_and_finishes_what_is_running(store: impl Store + Clone) {
    let (started, mut starts) = mpsc::unbounded_channel();
    let receiver_for = |namespace: &str| {
        let started = started.clone();
        let handler = move |delivery: Delivery| {
            started.send(delivery.namespace().to_owned()).unwrap();
            sleep(Duration::from_millis(200)).map(Ok)
        };
        builder(store.clone()).namespace(namespace).inbox(InboxOptions::default()).on("*", handler).build().unwrap()
    };
    let receivers = ["shop:a", "shop:b", "mail"].map(receiver_for);
    let both_started = async {
        join_all(receivers.iter().map(|receiver| send(receiver, "same", "same"))).await;
        assert_ne!(starts.recv().await, starts.recv().await);
    };
    timeout(PATIENCE, receivers[0].work_for_prefix("shop:", both_started)).await.unwrap().unwrap();
    let status = async |receiver: &Receiver| receiver.inbox().unwrap().list(Filter::default()).await.unwrap()[0].status;
    assert_eq!(join_all(receivers.iter().map(status)).await, [Status::Done, Status::Done, Status::Pending]);
}
