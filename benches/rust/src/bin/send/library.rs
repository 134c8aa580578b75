//! Rates and times through the library, on SQLite.

use std::time::Duration;

use lacre_sender::{Actor, Mode, NewEndpoint, Publication, Sender, Settings};
use serde_json::{Value, json};

use crate::load::{beside, events, median_of, millis, object, pinned_rate, post_signed, rate, sized};
use crate::sink::Sink;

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

pub async fn measure(row: &str, sink: &Sink) -> Value {
    let fresh = async |organizations| Ledger::start(sink, organizations).await.rate(sink, events()).await;
    let steady =
        async |ledger: &Ledger| beside(async || ledger.rate(sink, events()).await, async || fresh(1).await).await;
    match row {
        "library" => beside(async || fresh(1).await, pinned_rate).await,
        "endpoints" => beside(async || fresh(1000).await, async || fresh(1).await).await,
        "latency" => latency(sink).await,
        "backlog" => {
            let ledger = Ledger::start(sink, 1).await;
            let actor = &ledger.actors[0];
            actor.create_endpoint(NewEndpoint::new(format!("{}hang", sink.url), ["stuck.*"])).await.unwrap();
            rate(None, sized(100_000), move |index| publish(actor.clone(), "stuck.event", index)).await;
            steady(&ledger).await
        }
        "million" => {
            let ledger = Ledger::start(sink, 1).await;
            ledger.rate(sink, sized(1_000_000)).await;
            steady(&ledger).await
        }
        _ => panic!("there is no row {row}"),
    }
}
