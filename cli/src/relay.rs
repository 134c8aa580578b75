//! An inbox in front of an app in any language: the Rust receiver, with one handler that posts.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use lacre::send::{Schedule, parse_duration};
use lacre::{Webhook, unquote};
use lacre_receiver::{BoxError, Delivery, Failure, InboxOptions, Receiver};
use reqwest::{Client, Url};
use serde_json::{Value, json};

use crate::Terminal;
use crate::inbox::unboxed;
use crate::inbox_store::InboxStore;
use crate::input::{Keys, now, parse_url};
use crate::terminal::{complain, mark};

const STATE_HEADER: &str = "lacre-state";

/// A sender that never finishes its request must not keep the process alive.
const LAST_REQUESTS: Duration = Duration::from_secs(6);

#[derive(clap::Args)]
pub struct Options {
    /// The address to receive on; any path will do
    #[arg(long, default_value = "127.0.0.1:8402")]
    listen: String,
    /// The app's webhook URL
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    to: Url,
    /// A SQLite file, or a postgres:// URL
    #[arg(long)]
    database: String,
    /// Keeps this relay's events apart from others in the database
    #[arg(long, default_value = "relay")]
    namespace: String,
    #[command(flatten)]
    keys: Keys,
    /// The waits between attempts, such as 9x1m; or `none`
    #[arg(long, default_value = Schedule::DEFAULT)]
    retry: String,
    /// How many requests may be in flight to the app [default: 10]
    #[arg(long)]
    concurrency: Option<u32>,
    /// How long a delivered event keeps its body [default: 30d]
    #[arg(long, value_parser = parse_duration)]
    retention: Option<Duration>,
    /// How long the app may take over an event
    #[arg(long, default_value = "5m", value_parser = parse_duration)]
    timeout: Duration,
    /// How long a dead relay keeps the events that it had taken
    #[arg(long, default_value = "60s", value_parser = parse_duration)]
    lease: Duration,
    /// Refuse events of the other mode
    #[arg(long, value_name = "true|false", value_parser = clap::builder::BoolishValueParser::new())]
    expect_livemode: Option<bool>,
    /// Refuse events from other organizations
    #[arg(long, value_name = "ID")]
    expect_organization: Option<String>,
    /// Take any JSON, for senders other than Chargefy. Events then have no order
    #[arg(long)]
    no_envelope: bool,
}

struct App {
    client: Client,
    url: Url,
    webhook: Webhook,
    terminal: Terminal,
}

pub async fn run(options: Options, terminal: Terminal) -> Result<()> {
    let stopping = crate::serve::stop_signal()?;
    let stopped = || {
        let mut stopping = stopping.clone();
        async move { _ = stopping.wait_for(|is_stopping| *is_stopping).await }
    };
    let receiver = receiver(&options, terminal).await?;
    let listener = crate::serve::bind(&options.listen).await?;
    anyhow::ensure!(!is_own_address(&options.to, listener.local_addr()?), "--to is the relay's own address");

    let router = axum::Router::new().fallback_service(receiver.clone().axum());
    let serving = axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), router);
    let serving = tokio::spawn(serving.with_graceful_shutdown(stopped()).into_future());
    let worked = receiver.work(stopped()).await;
    _ = tokio::time::timeout(LAST_REQUESTS, serving).await;
    worked.map_err(unboxed)
}

/// A relay that posted to itself would take each event for a duplicate, and record it as delivered.
fn is_own_address(to: &Url, own: std::net::SocketAddr) -> bool {
    let is_ours = |address: &std::net::SocketAddr| {
        address.port() == own.port()
            && (address.ip() == own.ip() || own.ip().is_unspecified() && address.ip().is_loopback())
    };
    to.socket_addrs(|| None).is_ok_and(|addresses| addresses.iter().any(is_ours))
}

async fn receiver(options: &Options, terminal: Terminal) -> Result<Receiver> {
    let webhook = options.keys.webhook(None)?;
    webhook.sign("evt_1", now(), "").context("the relay signs each event afresh, so it needs the signing secret")?;
    anyhow::ensure!(!options.timeout.is_zero(), "--timeout must be above 0");
    // A proxy would not reach this machine's localhost.
    let client = crate::post::client().no_proxy().timeout(options.timeout).build()?;
    let app = Arc::new(App { client, url: options.to.clone(), webhook: options.keys.webhook(None)?, terminal });

    let mut builder = match InboxStore::open(&options.database, true).await? {
        InboxStore::Postgres(store) => Receiver::builder(webhook, store),
        InboxStore::Sqlite(store) => Receiver::builder(webhook, store),
    };
    if let Some(livemode) = options.expect_livemode {
        builder = builder.expect_livemode(livemode);
    }
    if let Some(organization) = &options.expect_organization {
        builder = builder.expect_organization(unquote(organization));
    }
    let (retry, concurrency, retention) = (Some(options.retry.clone()), options.concurrency, options.retention);
    Ok(builder
        .namespace(unquote(&options.namespace))
        .envelope(!options.no_envelope)
        .lease(options.lease)
        .inbox(InboxOptions { retry, concurrency, retention })
        .on("*", move |delivery| app.clone().deliver(delivery))
        .on_error(|Failure { id, error, .. }| complain(&format!("{} {}  {error}", mark(false), id.unwrap_or("-"))))
        .build()?)
}

impl App {
    async fn deliver(self: Arc<Self>, delivery: Delivery) -> Result<(), BoxError> {
        let (id, state) = (delivery.id(), state_of(&delivery));
        let headers: HeaderMap = self.webhook.headers(id, now(), delivery.body())?;
        let request = self.client.post(self.url.clone()).headers(headers).header(CONTENT_TYPE, "application/json");
        let sent = request.header(STATE_HEADER, state).body(delivery.body().clone()).send().await;
        let response =
            sent.map_err(|error| format!("the app did not answer: {}", crate::post::why_unanswered(error)))?;
        // The answer's body stays out of the error, as it may repeat the payload.
        let status = response.status();
        if !status.is_success() {
            return Err(format!("the app answered {status}").into());
        }
        let line = format!("{} {id}  {}  {state}", mark(true), status.as_u16());
        self.terminal.report(json!({ "ok": true, "id": id, "status": status.as_u16(), "state": state }), [line]);
        Ok(())
    }
}

/// Whether the event's own object is the newest that the inbox has seen.
fn state_of(delivery: &Delivery) -> &'static str {
    let own = delivery.event().and_then(|event| event.object::<Value>());
    match (own, delivery.latest()) {
        (Ok(own), Ok(latest)) if latest.certain => {
            if latest.object::<Value>().is_ok_and(|newest| newest == own) {
                "latest"
            } else {
                "superseded"
            }
        }
        _ => "uncertain",
    }
}
