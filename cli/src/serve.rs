use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use clap::ValueEnum;
use ipnet::IpNet;
use lacre::send::{Schedule, parse_duration};
use lacre::unquote;
use lacre_sender::{AddressPolicy, EventIds, Sender, Settings};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::input::read_file;
use crate::terminal::complain;

#[derive(clap::Args)]
pub struct Options {
    /// The address of the API and the dashboard
    #[arg(long, default_value = "127.0.0.1:8400")]
    listen: String,
    /// A SQLite file, or a postgres:// URL
    #[arg(long, default_value = DEFAULT_DATABASE)]
    database: String,
    /// The waits between attempts, such as 9x1m; or `none`
    #[arg(long, default_value = Schedule::DEFAULT)]
    retry: Schedule,
    /// Whether endpoints share an event, or each gets its own
    #[arg(long, default_value = "shared", ignore_case = true)]
    event_ids: Ids,
    /// How long payloads are kept, such as 30d
    #[arg(long, default_value = "forever", value_parser = parse_retention)]
    payload_retention: Retention,
    /// The User-Agent of each attempt
    #[arg(long, default_value_t = Settings::default().user_agent)]
    user_agent: String,
    /// For an attempt's whole exchange
    #[arg(long, default_value = format!("{:?}", Settings::default().timeout), value_parser = parse_duration)]
    timeout: Duration,
    /// How many requests may be in flight to one endpoint
    #[arg(long, default_value_t = Settings::default().endpoint_concurrency)]
    endpoint_concurrency: usize,
    /// How long a dead process keeps the deliveries that it had claimed
    #[arg(long, default_value = format!("{:?}", Settings::default().lease), value_parser = parse_duration)]
    lease: Duration,
    /// Admit endpoints in this private range, plain HTTP included; may be repeated
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = parse_network)]
    allow_network: Vec<IpNet>,
    /// Admit endpoints on this machine, plain HTTP included
    #[arg(long)]
    allow_loopback: bool,
    /// Also trust the certificates in this PEM file
    #[arg(long)]
    ca_file: Option<PathBuf>,
}

pub const DEFAULT_DATABASE: &str = "lacre.db";

#[derive(Clone, ValueEnum)]
enum Ids {
    Shared,
    PerEndpoint,
}

#[derive(Clone)]
struct Retention(Option<Duration>);

fn parse_retention(text: &str) -> Result<Retention> {
    Ok(Retention(if unquote(text).eq_ignore_ascii_case("forever") { None } else { Some(parse_duration(text)?) }))
}

fn parse_network(text: &str) -> Result<IpNet> {
    let text = unquote(text);
    text.parse()
        .or_else(|_| text.parse::<std::net::IpAddr>().map(IpNet::from))
        .context("give a range such as 10.0.0.0/8, or one address")
}

impl Options {
    fn settings(&self) -> Result<Settings> {
        let extra_roots = self.ca_file.as_deref().map(read_file).transpose()?;
        anyhow::ensure!(extra_roots.as_ref().is_none_or(|pem| !pem.is_empty()), "--ca-file is empty");
        Ok(Settings {
            retry: self.retry.clone(),
            event_ids: if matches!(self.event_ids, Ids::Shared) { EventIds::Shared } else { EventIds::PerEndpoint },
            payload_retention: self.payload_retention.0,
            user_agent: self.user_agent.trim().to_owned(),
            timeout: self.timeout,
            endpoint_concurrency: self.endpoint_concurrency,
            lease: self.lease,
            addresses: AddressPolicy {
                allow_loopback: self.allow_loopback,
                allow_networks: self.allow_network.clone(),
            },
            extra_roots: extra_roots.unwrap_or_default(),
            ..Settings::default()
        })
    }
}

pub async fn run(options: Options) -> Result<()> {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .with_max_level(tracing::Level::WARN)
        .init();
    // Each request in flight is a socket, and the usual soft limit is spent by 32 endpoints that hang.
    rlimit::increase_nofile_limit(65_536).context("cannot raise the limit on open files")?;
    let stopping = stop_signal()?;
    let sender = Sender::open(options.database.as_str(), options.settings()?).await?;
    let listener = bind(&options.listen).await?;
    if sender.keys().await?.is_empty() {
        let database = if options.database == DEFAULT_DATABASE { "" } else { ", with the same --database" };
        complain(&format!("There is no API key yet. Make one with `lacre keys create --operator`{database}."));
    }

    let stopped = || {
        let mut stopping = stopping.clone();
        async move { _ = stopping.wait_for(|is_stopping| *is_stopping).await }
    };
    let delivering = tokio::spawn({
        let (sender, stopped) = (sender.clone(), stopped());
        async move { sender.run(stopped).await }
    });
    let serving = axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), sender.router())
        .with_graceful_shutdown(stopped());
    let serving = tokio::spawn(serving.into_future());
    stopped().await;
    // A client that never finishes its request must not keep the process alive.
    _ = tokio::time::timeout(options.timeout + Duration::from_secs(1), serving).await;
    Ok(delivering.await?)
}

pub async fn bind(address: &str) -> Result<TcpListener> {
    let address = unquote(address);
    let with_host =
        address.trim_start_matches(':').parse::<u16>().map_or(address.to_owned(), |port| format!("127.0.0.1:{port}"));
    let listener = TcpListener::bind(&with_host).await.with_context(|| format!("cannot listen on {with_host}"))?;
    complain(&format!("Listening on http://{}", listener.local_addr()?));
    Ok(listener)
}

/// Turns true on SIGTERM or Ctrl-C.
fn stop_signal() -> Result<watch::Receiver<bool>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close()?;
    let (stop, stopping) = watch::channel(false);
    tokio::spawn(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
        stop.send_replace(true);
    });
    Ok(stopping)
}
