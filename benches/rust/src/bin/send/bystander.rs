//! The longest that another organization waits while one does its worst, and the pages of a large ledger.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use http::Method;
use serde_json::{Value, json};

use crate::load::{CLIENT, median_of, millis, object, object_of_size, sized};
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
async fn beside(served: &Served, sink: &Sink, work: impl Future) -> Value {
    let (began, mut worst, mut is_healthy) = (Instant::now(), [0.0_f64; 2], true);
    let mut work = std::pin::pin!(futures_util::future::maybe_done(work));
    while work.as_mut().output_mut().is_none() {
        let round = async {
            let pause = tokio::time::sleep(Duration::from_millis(50));
            worst[0] = worst[0].max(millis(served.api.publish("org_by", &object(0))).await);
            worst[1] = worst[1].max(millis(async { sink.bystander.acquire().await.unwrap().forget() }).await);
            is_healthy &= CLIENT.get(format!("{}/healthz", served.api.address)).send().await.unwrap().status() == 200;
            pause.await;
        };
        tokio::select! {
            () = round => {}
            () = async { work.as_mut().await; std::future::pending().await } => {}
        }
    }
    let seconds = began.elapsed().as_secs_f64();
    json!({ "publish": worst[0], "delivery": worst[1], "healthy": is_healthy, "seconds": seconds, "mib": served.peak_mib() })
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

    let fan_outs = [("fan-out", 100, "uncounted", 50, object(0)), ("hanging", 1500, "hang", 1, heavy)];
    for (row, endpoints, path, events, object) in fan_outs {
        let served = place.serve("--max-endpoints 1500");
        for _ in 0..sized(endpoints) {
            served.api.add_endpoint(path, &format!("{}{path}", sink.url)).await;
        }
        let work = async { tokio::join!(join_all((0..events).map(|_| served.api.publish(path, &object))), rest()) };
        rows[row] = beside(&served, sink, work).await;
    }
    rows
}

/// Each list page's time, for an organization and for an operator. Then the organization is erased.
pub async fn measure_million(database: &str, sink: &Sink) -> Value {
    let ((place, route), mut pages) = (prepare(database, sink, 1_000_000).await, json!({}));
    let served = place.serve("");
    let of_endpoint = format!("webhook-attempts?webhook_endpoint={}", route.rsplit('/').next().unwrap());
    let lists = [
        "events",
        "events?type=invoice.t7",
        "events?type=invoice.*",
        "events?type=no.such",
        "events?object_type=none",
        "events?related_object=inv_7",
        "events?created_at[lt]=2023-11-14T22:13:21Z",
        "events?delivery_success=false",
        "events?delivery_success=true",
        "webhook-attempts",
        &of_endpoint,
    ];
    for (key, organization) in [("an organization", "org_big"), ("an operator", "")] {
        for list in lists {
            let page = async || millis(served.api.list(organization, &format!("/v1/{list}"))).await;
            let rounds = if page().await > 100.0 { 1 } else { 51 };
            pages[key][list.split("we_").next().unwrap()] = median_of(rounds, page).await.into();
        }
    }
    let erasing = async {
        served.api.call(Method::DELETE, "", "/v1/organizations/org_big", String::new()).await;
        until_empty(&place, "lacre_erasures").await;
    };
    json!({ "pages": pages, "erasure": beside(&served, sink, erasing).await })
}
