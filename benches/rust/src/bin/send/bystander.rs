//! The longest that another organization waits while one does its worst.

use std::sync::mpsc::{self, TryRecvError};
use std::time::Duration;

use futures_util::future::join_all;
use http::Method;
use serde_json::{Value, json};

use crate::load::{millis, object, object_of_size, sized};
use crate::pages;
use crate::served::{Place, Served};
use crate::sink::Sink;

const LARGEST: usize = 1024 * 1024 - 100;

/// A ledger with the bystander's endpoint, and one of `org_big` that hangs and has so many failed events.
async fn prepare(database: &str, sink: &Sink, events: usize) -> (Place, String) {
    let place = Place::new(database).await;
    let served = place.serve("");
    served.api.add_endpoint("org_by", &format!("{}bystander", sink.url)).await;
    let route = served.api.add_endpoint("org_big", &format!("{}hang", sink.url)).await;
    drop(served);
    place.seed(sized(events)).await;
    (place, route)
}

/// Publishes every 50 ms until the work ends. Gives the longest publish and delivery, and how it all went.
///
/// It has a thread and a client of its own, so that the work's client cannot be what it waits for.
async fn beside(served: &Served, sink: &Sink, work: impl Future) -> Value {
    let (api, arrivals, (stop, stopped)) = (served.api.apart(), sink.bystander.clone(), mpsc::channel::<()>());
    let rounds = async move {
        let (mut worst, mut is_healthy) = ([0.0_f64; 2], true);
        while stopped.try_recv() == Err(TryRecvError::Empty) {
            let pause = tokio::time::sleep(Duration::from_millis(50));
            worst[0] = worst[0].max(millis(api.publish("org_by", &object(0))).await);
            worst[1] = worst[1].max(millis(async { arrivals.acquire().await.unwrap().forget() }).await);
            is_healthy &= api.is_healthy().await;
            pause.await;
        }
        (worst, is_healthy)
    };
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let bystander = tokio::task::spawn_blocking(move || runtime().block_on(rounds));
    let seconds = millis(work).await / 1000.0;
    drop(stop);
    let ([publish, delivery], is_healthy) = bystander.await.unwrap();
    json!({ "publish": publish, "delivery": delivery, "healthy": is_healthy, "seconds": seconds, "mib": served.peak_mib() })
}

async fn until_empty(place: &Place, table: &str) {
    while place.run(format!("SELECT count(*) FROM {table}")).await > 0 {
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

pub async fn measure_small(database: &str, sink: &Sink) -> Value {
    let ((place, route), mut rows) = (prepare(database, sink, 300_000).await, json!({}));
    let rest = || tokio::time::sleep(Duration::from_secs(3));

    let served = place.serve("--payload-retention 1d");
    rows["retention"] = beside(&served, sink, rest()).await;
    let list = || served.api.list("org_big", "/v1/events?delivery_success=true");
    rows["slow lists"] =
        beside(&served, sink, tokio::time::timeout(Duration::from_secs(5), join_all((0..32).map(|_| list())))).await;
    drop(served);

    let served = place.serve("");
    let sweeping = async {
        served.api.post("org_big", &route, json!({ "status": "paused" })).await;
        until_empty(&place, "lacre_sweeps").await;
        served.api.post("org_big", &route, json!({ "status": "active" })).await;
        served.api.post("org_big", &format!("{route}/recover"), json!({ "since": "2000-01-01T00:00:00Z" })).await;
        until_empty(&place, "lacre_sweeps").await;
        served.api.call(Method::DELETE, "org_big", &route, String::new()).await;
        until_empty(&place, "lacre_sweeps").await;
    };
    rows["sweeps"] = beside(&served, sink, sweeping).await;
    drop(served);

    let (served, heavy) = (place.serve(""), object_of_size(LARGEST));
    let publishing = async {
        let publish = |_| tokio::spawn(served.api.publish("org_heavy", &heavy));
        join_all((0..sized(300)).map(publish)).await.into_iter().for_each(|answer| drop(answer.unwrap()));
        join_all((0..8).map(|_| served.api.list("org_heavy", "/v1/events?limit=100"))).await;
    };
    rows["large publishes"] = beside(&served, sink, publishing).await;
    drop(served);

    let fan_outs = [
        ("fan-out", "", 100, "uncounted", 50, &object(0)),
        ("per-endpoint", "--event-ids per-endpoint", 100, "uncounted", 10, &heavy),
        ("hanging", "--max-endpoints 1500", 1500, "hang", 1, &heavy),
    ];
    for (row, flags, endpoints, path, events, object) in fan_outs {
        let served = place.serve(flags);
        for _ in 0..sized(endpoints) {
            served.api.add_endpoint(row, &format!("{}{path}", sink.url)).await;
        }
        let delivered = async {
            join_all((0..events).map(|_| served.api.publish(row, object))).await;
            if path != "hang" {
                until_empty(&place, &format!("lacre_deliveries WHERE due_at IS NOT NULL AND owner = '{row}'")).await;
            }
        };
        let work = async { tokio::join!(delivered, rest()) };
        rows[row] = beside(&served, sink, work).await;
    }
    rows
}

/// Each page's time, for each kind of key. Then the organization is erased.
pub async fn measure_million(database: &str, sink: &Sink) -> Value {
    let (place, route) = prepare(database, sink, 1_000_000).await;
    let served = place.serve("--rate-limit none");
    let pages = pages::measure(&place, &served.api, &route, &sink.url).await;
    let erasing = async {
        served.api.call(Method::DELETE, "", "/v1/organizations/org_big", String::new()).await;
        until_empty(&place, "lacre_erasures").await;
    };
    json!({ "pages": pages, "erasure": beside(&served, sink, erasing).await })
}
