//! The inputs, and the ways of timing them.

use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Instant, SystemTime};

use futures_util::future::try_join_all;
use lacre::Webhook;
use serde_json::{Value, json};

use crate::sink::Sink;

const PUBLISHERS: usize = 64;
pub const ROUNDS: usize = 3;
const EVENTS: usize = 50_000;

pub static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| std::env::args().collect());
pub static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| reqwest::Client::builder().no_proxy().build().unwrap());
static INPUTS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&std::fs::read(&ARGUMENTS[1]).unwrap()).unwrap());
static BODIES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    INPUTS["sizes"]["0.6 KB"].as_array().unwrap().iter().map(|each| each["body"].as_str().unwrap()).collect()
});
static OBJECTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    BODIES.iter().map(|body| serde_json::from_str::<Value>(body).unwrap()["data"]["object"].to_string()).collect()
});

/// `SHRINK=100` makes every count a hundredth, to try the rows out in a debug build.
pub fn sized(count: usize) -> usize {
    count.div_ceil(std::env::var("SHRINK").map_or(1, |divisor| divisor.parse().unwrap()))
}

/// How many events one round has.
pub fn events() -> usize {
    sized(EVENTS)
}

/// An invoice with an id of its own, since that is indexed.
pub fn object(index: usize) -> String {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let scattered = SERIAL.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9e37_79b9) as u32;
    OBJECTS[index % OBJECTS.len()].replacen("inv_", &format!("inv_{scattered:08x}"), 1)
}

pub fn object_of_size(bytes: usize) -> String {
    format!(r#"{{"text":"{}"}}"#, "x".repeat(bytes))
}

/// Calls a second, from the first call of 64 publishers to the last arrival.
pub async fn rate<Work: Future + Send>(
    sink: Option<&Sink>,
    count: usize,
    call: impl Fn(usize) -> Work + Clone + Send + 'static,
) -> f64 {
    let start = Instant::now();
    let publishers = (0..PUBLISHERS).map(|first| {
        let call = call.clone();
        tokio::spawn(async move {
            for index in (first..count).step_by(PUBLISHERS) {
                call(index).await;
            }
        })
    });
    try_join_all(publishers).await.unwrap();
    if let Some(sink) = sink {
        sink.wait_for(count).await;
    }
    count as f64 / start.elapsed().as_secs_f64()
}

pub async fn median_of(rounds: usize, mut measure: impl AsyncFnMut() -> f64) -> f64 {
    let mut figures = Vec::new();
    for _ in 0..rounds {
        figures.push(measure().await);
    }
    figures.sort_by(f64::total_cmp);
    figures[rounds / 2]
}

/// A rate and the one that it is set against, taken in turn, since a shared machine's speed drifts.
/// Gives the round whose ratio is the median.
pub async fn beside(mut ours: impl AsyncFnMut() -> f64, mut baseline: impl AsyncFnMut() -> f64) -> Value {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let (baseline, rate) = (baseline().await, ours().await);
        rounds.push((rate / baseline, rate, baseline));
    }
    rounds.sort_by(|left, right| left.0.total_cmp(&right.0));
    let (_, rate, baseline) = rounds[ROUNDS / 2];
    json!({ "rate": rate, "baseline": baseline })
}

pub async fn bare_rate(sink: &Sink) -> f64 {
    let url = sink.url.clone();
    rate(Some(sink), events(), move |index| post_signed(url.clone(), index)).await
}

/// The bare loop and its sink on one core. On two, its rate flips between a slow and a fast state.
pub async fn pinned_rate() -> f64 {
    let mut pinned = Command::new("taskset");
    let output = pinned.args(["--cpu-list", "0"]).args(&ARGUMENTS[..4]).arg("bare").output().unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["bare"].as_f64().unwrap()
}

pub async fn millis(work: impl Future) -> f64 {
    let start = Instant::now();
    work.await;
    start.elapsed().as_secs_f64() * 1000.0
}

pub async fn post_signed(url: String, index: usize) {
    static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| Webhook::new(INPUTS["secret"].as_str().unwrap()).unwrap());
    let body = BODIES[index % BODIES.len()];
    let request = CLIENT.post(url).headers(WEBHOOK.headers("evt_1", SystemTime::now(), body).unwrap());
    request.header("content-type", "application/json").body(body).send().await.unwrap().error_for_status().unwrap();
}
