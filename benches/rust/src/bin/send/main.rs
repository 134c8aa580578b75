//! send INPUTS LACRE POSTGRES_URL [ROW…]: prints the sender's figures.

mod sink;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

use futures_util::future::try_join_all;
use lacre::Webhook;
use lacre_sender::{Actor, AttemptFilter, EventFilter, Mode, NewEndpoint, Paging, Publication, Sender, Settings};
use serde_json::{Value, json};

use crate::sink::Sink;

const PUBLISHERS: usize = 64;
const EVENTS: usize = 50_000;
const ROUNDS: usize = 5;

static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| std::env::args().collect());
static INPUTS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&std::fs::read(&ARGUMENTS[1]).unwrap()).unwrap());
static BODIES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    INPUTS["sizes"]["0.6 KB"].as_array().unwrap().iter().map(|each| each["body"].as_str().unwrap()).collect()
});
static OBJECTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    BODIES.iter().map(|body| serde_json::from_str::<Value>(body).unwrap()["data"]["object"].to_string()).collect()
});
static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| reqwest::Client::builder().no_proxy().build().unwrap());

/// An invoice with an id of its own, since that is indexed.
fn object(index: usize) -> String {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let scattered = SERIAL.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9e37_79b9) as u32;
    OBJECTS[index % OBJECTS.len()].replacen("inv_", &format!("inv_{scattered:08x}"), 1)
}

/// Events a second, from the first call of 64 publishers to the last arrival.
async fn rate<Work: Future + Send>(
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

async fn median_of(rounds: usize, mut measure: impl AsyncFnMut() -> f64) -> f64 {
    let mut figures = Vec::new();
    for _ in 0..rounds {
        figures.push(measure().await);
    }
    figures.sort_by(f64::total_cmp);
    figures[rounds / 2]
}

/// A rate and the one that it is set against, taken in turn, since a shared machine's speed drifts.
/// Gives the round whose ratio is the median.
async fn beside(mut ours: impl AsyncFnMut() -> f64, mut baseline: impl AsyncFnMut() -> f64) -> Value {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let (baseline, rate) = (baseline().await, ours().await);
        rounds.push((rate / baseline, rate, baseline));
    }
    rounds.sort_by(|left, right| left.0.total_cmp(&right.0));
    let (_, rate, baseline) = rounds[ROUNDS / 2];
    json!({ "rate": rate, "baseline": baseline })
}

async fn bare_rate(sink: &Sink) -> f64 {
    let url = sink.url.clone();
    rate(Some(sink), EVENTS, move |index| post_signed(url.clone(), index)).await
}

async fn millis(work: impl Future) -> f64 {
    let start = Instant::now();
    work.await;
    start.elapsed().as_secs_f64() * 1000.0
}

async fn post_signed(url: String, index: usize) {
    static WEBHOOK: LazyLock<Webhook> = LazyLock::new(|| Webhook::new(INPUTS["secret"].as_str().unwrap()).unwrap());
    let body = BODIES[index % BODIES.len()];
    let request = CLIENT.post(url).headers(WEBHOOK.headers("evt_1", SystemTime::now(), body).unwrap());
    request.header("content-type", "application/json").body(body).send().await.unwrap().error_for_status().unwrap();
}

async fn publish(actor: Actor, event_type: &str, index: usize) {
    let object = serde_json::value::RawValue::from_string(object(index)).unwrap();
    actor.publish(Publication::new(event_type, &object).unwrap()).await.unwrap();
}

/// A running sender on SQLite, with one endpoint for each organization.
struct Ledger {
    actors: &'static [Actor],
    running: tokio::task::JoinHandle<()>,
    _folder: tempfile::TempDir,
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.running.abort();
    }
}

impl Ledger {
    async fn start(sink: &Sink, organizations: usize) -> Self {
        let (folder, mut settings, mut actors) = (tempfile::tempdir().unwrap(), Settings::default(), Vec::new());
        settings.addresses.allow_loopback = true;
        let sender = Sender::open(folder.path().join("lacre.db").to_str().unwrap(), settings).await.unwrap();
        for index in 0..organizations {
            actors.push(sender.operator(Mode::Test).acting_for(&format!("org_{index}")).unwrap());
            actors[index].create_endpoint(NewEndpoint::new(&sink.url, ["invoice.*"])).await.unwrap();
        }
        Self {
            actors: actors.leak(),
            running: tokio::spawn(async move { sender.run(std::future::pending::<()>()).await }),
            _folder: folder,
        }
    }

    async fn rate(&self, sink: &Sink, count: usize) -> f64 {
        let actors = self.actors;
        rate(Some(sink), count, move |index| publish(actors[index % actors.len()].clone(), "invoice.paid", index)).await
    }

    /// The time of each kind of list page, once the ledger is at rest.
    async fn page_millis(&self) -> Value {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let (actor, paging, any) = (&self.actors[0], Paging::default(), EventFilter::default);
        let newest = actor.events(&any(), &paging).await.unwrap().data.remove(0);
        let object_id = lacre::Event::parse(newest.payload.as_ref().unwrap()).unwrap().object::<Value>().unwrap()["id"]
            .as_str()
            .map(str::to_owned);
        let filters = [
            ("all", any()),
            ("type", EventFilter { event_type: Some("invoice.paid".into()), ..any() }),
            ("absent type", EventFilter { event_type: Some("no.such".into()), ..any() }),
            ("absent object_type", EventFilter { object_type: Some("none".into()), ..any() }),
            ("related_object", EventFilter { related_object: object_id, ..any() }),
            ("created_at", EventFilter { before: Some(lacre::UnixTime::from_seconds(1)), ..any() }),
            ("delivery_success", EventFilter { delivery_success: Some(false), ..any() }),
        ];
        let mut times = json!({ "attempts": median_of(301, async || millis(actor.attempts(&AttemptFilter::default(), &paging)).await).await });
        for (name, filter) in filters {
            times[name] = median_of(301, async || millis(actor.events(&filter, &paging)).await).await.into();
        }
        times
    }
}

/// The rate through `lacre serve`, and its peak memory in MiB.
async fn through_api(sink: &Sink, database: &str) -> Value {
    let lacre = |arguments: &str| {
        let mut command = Command::new(&ARGUMENTS[2]);
        command.args(arguments.split(' ')).env("LACRE_DATABASE", database);
        command
    };
    let key = String::from_utf8(lacre("keys create --operator").output().unwrap().stdout).unwrap();
    let mut server = lacre("serve --listen 0 --allow-loopback").stderr(Stdio::piped()).spawn().unwrap();
    let greeting = BufReader::new(server.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let address = greeting.rsplit(' ').next().unwrap().to_owned();
    let post = move |path: &str, body: String| {
        let request =
            CLIENT.post(format!("{address}{path}")).bearer_auth(key.trim()).header("organization", "org_0").body(body);
        async { request.send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap() }
    };
    post("/v1/webhook-endpoints", json!({ "url": sink.url, "events": ["*"] }).to_string()).await;
    let publish =
        move |index| post("/v1/events", format!(r#"{{"type":"invoice.paid","data":{{"object":{}}}}}"#, object(index)));
    let ours = async || rate(Some(sink), EVENTS / 2, publish.clone()).await;
    let mut figures = beside(ours, async || bare_rate(sink).await).await;
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
    server.kill().and_then(|()| server.wait()).unwrap();
    figures["mib"] = peak.map(|kib| kib / 1024.0).into();
    figures
}

/// At 50 events a second: publish to arrival, and beside it one synced commit and one post.
async fn latency(sink: &Sink) -> Value {
    let (ledger, mut file) = (Ledger::start(sink, 1).await, tempfile::tempfile().unwrap());
    let paced = async |work: &mut dyn FnMut() -> futures_util::future::LocalBoxFuture<'static, ()>, arrivals| {
        median_of(151, async || {
            tokio::time::sleep(Duration::from_millis(20)).await;
            millis(async { tokio::join!(work(), sink.wait_for(arrivals)) }).await
        })
        .await
    };
    let mut commit = || {
        std::io::Write::write_all(&mut file, &[1; 4096]).and_then(|()| file.sync_all()).unwrap();
        Box::pin(async {}) as _
    };
    json!({
        "arrival": paced(&mut || Box::pin(publish(ledger.actors[0].clone(), "invoice.paid", 0)), 1).await,
        "commit": paced(&mut commit, 0).await,
        "post": paced(&mut || Box::pin(post_signed(sink.url.clone(), 0)), 1).await,
    })
}

async fn measure(row: &str, sink: &Sink) -> Value {
    let fresh = async |organizations| Ledger::start(sink, organizations).await.rate(sink, EVENTS).await;
    let steady =
        async |ledger: &Ledger| beside(async || ledger.rate(sink, EVENTS).await, async || fresh(1).await).await;
    match row {
        "library" => beside(async || fresh(1).await, async || bare_rate(sink).await).await,
        "endpoints" => beside(async || fresh(1000).await, async || fresh(1).await).await,
        "sqlite" => through_api(sink, tempfile::tempdir().unwrap().path().join("lacre.db").to_str().unwrap()).await,
        "postgres" => through_api(sink, &ARGUMENTS[3]).await,
        "latency" => latency(sink).await,
        "backlog" => {
            let ledger = Ledger::start(sink, 1).await;
            let actor = &ledger.actors[0];
            actor.create_endpoint(NewEndpoint::new(format!("{}hang", sink.url), ["stuck.*"])).await.unwrap();
            rate(None, 100_000, move |index| publish(actor.clone(), "stuck.event", index)).await;
            steady(&ledger).await
        }
        "million" => {
            let ledger = Ledger::start(sink, 1).await;
            ledger.rate(sink, 100).await;
            let small = ledger.page_millis().await;
            ledger.rate(sink, 1_000_000).await;
            let mut figures = steady(&ledger).await;
            (figures["small pages"], figures["pages"]) = (small, ledger.page_millis().await);
            figures
        }
        _ => panic!("there is no row {row}"),
    }
}

#[tokio::main]
async fn main() {
    rlimit::increase_nofile_limit(65_536).unwrap();
    let (sink, mut results) = (Sink::start().await, json!({}));
    for row in &ARGUMENTS[4..] {
        results[row] = measure(row, &sink).await;
    }
    println!("{results}");
}
