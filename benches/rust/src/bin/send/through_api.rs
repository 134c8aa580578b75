//! Rates through `lacre serve`.

use std::sync::atomic::Ordering;
use std::time::Instant;

use serde_json::{Value, json};

use crate::load::{ROUNDS, beside, events, object, object_of_size, pinned_rate, rate, sized};
use crate::served::{Api, Place};
use crate::sink::Sink;

const ORGANIZATIONS: usize = 1000;

/// The rate of deliveries beside the pinned loop's, and the peak memory of one process.
pub async fn measure(row: &str, database: &str, sink: &Sink) -> Value {
    let place = Place::new(database).await;
    let ca_file = place.folder.path().join("sink.pem");
    std::fs::write(&ca_file, &sink.certificate).unwrap();
    let flags = format!("--ca-file {}", ca_file.display());
    let servers: Vec<_> = (0..if row == "two processes" { 2 } else { 1 }).map(|_| place.serve(&flags)).collect();
    let apis: &'static [Api] = servers.iter().map(|server| server.api.clone()).collect::<Vec<_>>().leak();
    let (organizations, endpoints, path) = match row {
        "platform" | "platform over TLS" | "two processes" => (sized(ORGANIZATIONS), 1, "slow"),
        "fan-out" => (1, 100, ""),
        "one endpoint" | "100 KB" | "drain" => (1, 1, ""),
        _ => panic!("there is no row {row}"),
    };
    let mut route = String::new();
    for index in 0..organizations * endpoints {
        let url = if row == "platform over TLS" { sink.start_tls() } else { sink.url.clone() } + path;
        route = apis[0].add_endpoint(&format!("org_{}", index % organizations), &url).await;
    }
    let is_heavy = row == "100 KB";
    let publish = move |index: usize| {
        let object = if is_heavy { object_of_size(100_000) } else { object(index) };
        apis[index % apis.len()].publish(&format!("org_{}", index % organizations), &object)
    };
    let events = if is_heavy { sized(1000) } else { events().div_ceil(endpoints) };
    let ours = async || {
        let mut start = Instant::now();
        if row == "drain" {
            apis[0].post("org_0", &route, json!({ "status": "paused" })).await;
            rate(None, events, publish).await;
            apis[0].post("org_0", &route, json!({ "status": "active" })).await;
            start = Instant::now();
            apis[0].post("org_0", &format!("{route}/recover"), json!({ "since": "2000-01-01T00:00:00Z" })).await;
        } else {
            rate(None, events, publish).await;
        }
        sink.wait_for(events * endpoints).await;
        (events * endpoints) as f64 / start.elapsed().as_secs_f64()
    };
    let mut figures = beside(ours, pinned_rate).await;
    figures["mib"] = servers[0].peak_mib().into();
    figures["handshakes"] = (sink.handshakes.load(Ordering::Relaxed) as f64 / (ROUNDS * events) as f64).into();
    figures
}
