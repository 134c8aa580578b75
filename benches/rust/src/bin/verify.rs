//! verify INPUTS: prints the times in Rust.

use std::hint::black_box;
use std::time::{Duration, Instant, SystemTime};

use http::HeaderMap;
use lacre::Webhook;
use lacre_receiver::{MemoryStore, Outcome, Receiver};
use serde_json::Value;
use sha2::{Digest, Sha256};

const ROUNDS: usize = 25;
const ROUND: Duration = Duration::from_millis(10);

type Request = (&'static [u8], HeaderMap);
type Case<'a> = (&'static str, Box<dyn Fn(usize) + 'a>);

fn repeating<'a, T>(
    name: &'static str,
    requests: &'a [Request],
    call: impl Fn(&'a [u8], &'a HeaderMap) -> T + 'a,
) -> Case<'a> {
    (
        name,
        Box::new(move |times| {
            requests
                .iter()
                .cycle()
                .take(times)
                .for_each(|(body, headers)| _ = black_box(call(black_box(body), headers)))
        }),
    )
}

/// Nanoseconds for one run of each case, in each round. A round takes the cases in turn.
fn time_cases(cases: &[Case]) -> Value {
    let time = |(_, run): &Case, times| {
        let start = Instant::now();
        run(times);
        start.elapsed()
    };
    let counts: Vec<usize> = cases
        .iter()
        .map(|case| (0..).map(|power| 1 << power).find(|&times| time(case, times) >= ROUND).unwrap())
        .collect();
    let mut rounds = vec![Vec::new(); cases.len()];
    for index in (0..cases.len()).cycle().take(ROUNDS * cases.len()) {
        rounds[index].push(time(&cases[index], counts[index]).as_nanos() as f64 / counts[index] as f64);
    }
    cases.iter().map(|(name, _)| *name).zip(rounds).collect()
}

async fn receive(webhook: &Webhook, requests: &[Request], times: usize) {
    for start in (0..times).step_by(requests.len()) {
        // A new store for each pass, so that no event is a duplicate.
        let receiver = Receiver::builder(webhook.clone(), MemoryStore::default())
            .on("invoice.paid", async |_| Ok(()))
            .build()
            .unwrap();
        for (body, headers) in requests.iter().take(times - start) {
            assert_eq!(receiver.handle(*body, headers).await.outcome, Outcome::Handled);
        }
        // As a server does. Otherwise the receiver's background task never runs, and keeps each pass's store alive.
        tokio::task::yield_now().await;
    }
}

fn read_request(request: &'static Value) -> Request {
    let headers = request["headers"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| (name.parse().unwrap(), value.as_str().unwrap().parse().unwrap()));
    (request["body"].as_str().unwrap().as_bytes(), headers.collect())
}

fn main() {
    let file = std::fs::read(std::env::args().nth(1).unwrap()).unwrap();
    let inputs: &Value = Box::leak(serde_json::from_slice(&file).unwrap());
    let (secret, now) = (inputs["secret"].as_str().unwrap(), SystemTime::now);
    let (ours, peer) = (Webhook::new(secret).unwrap(), standardwebhooks::Webhook::new(secret).unwrap());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let results = inputs["sizes"].as_object().unwrap().iter().map(|(size, listed)| {
        let requests: &[Request] = &listed.as_array().unwrap().iter().map(read_request).collect::<Vec<_>>();
        let cases = [
            repeating("no parsing", requests, |body, headers| ours.verify(body, headers, now()).unwrap()),
            repeating("peer no parsing", requests, |body, headers| peer.verify(body, headers).unwrap()),
            repeating("sha256", requests, |body, _| Sha256::digest(body)),
            repeating("event", requests, |body, headers| ours.verify(body, headers, now()).unwrap().event().unwrap()),
            repeating("fresh", requests, |body, headers| {
                Webhook::new(secret).unwrap().verify(body, headers, now()).unwrap()
            }),
            repeating("peer fresh", requests, |body, headers| {
                standardwebhooks::Webhook::new(secret).unwrap().verify(body, headers).unwrap()
            }),
            repeating("sign", requests, |body, _| ours.sign("evt_1", now(), body).unwrap()),
            repeating("peer sign", requests, |body, _| peer.sign("evt_1", 1_800_000_000, body).unwrap()),
            ("receiver", Box::new(|times| runtime.block_on(receive(&ours, requests, times)))),
        ];
        (size.clone(), time_cases(&cases))
    });
    println!("{}", Value::from_iter(results));
}
