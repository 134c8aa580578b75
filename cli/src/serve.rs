use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use ipnet::IpNet;
use lacre::send::{Schedule, parse_duration};
use lacre::unquote;
use lacre_sender::{AddressPolicy, EventIds, Sender, Settings};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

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
    #[arg(long, default_value = "forever", value_parser = parse_period)]
    payload_retention: Period,
    /// How long events with no open delivery are kept, such as 90d
    #[arg(long, default_value = "forever", value_parser = parse_period)]
    event_retention: Period,
    /// Disable an endpoint that has only failed for this long; or `never`
    #[arg(long, default_value = "5d", value_parser = parse_period)]
    disable_after: Period,
    /// Publish events of this organization when an endpoint is failing, disabled or recovered
    #[arg(long, value_name = "ORGANIZATION")]
    notify: Option<String>,
    /// How many endpoints an organization may have in each mode
    #[arg(long, default_value_t = Settings::default().max_endpoints)]
    max_endpoints: usize,
    /// Requests a second for an organization's keys and sessions; or `none`
    #[arg(long, default_value = "100", value_parser = parse_rate)]
    rate_limit: Rate,
    /// Where merchants reach the dashboard, for portal links
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// Seal secrets with this key from `lacre secret`. Of a list, the first seals and any opens
    #[arg(long, value_name = "KEY")]
    encryption_key: Vec<String>,
    /// The least that is logged: error, warn, info or debug
    #[arg(long, default_value = "info", value_parser = |text: &str| unquote(text).parse::<LevelFilter>())]
    log_level: LevelFilter,
    /// How each line of the log is written
    #[arg(long, default_value = "text", ignore_case = true)]
    log_format: LogFormat,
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

#[derive(Clone, PartialEq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Clone)]
struct Period(Option<Duration>);

#[derive(Clone)]
struct Rate(Option<u32>);

fn parse_period(text: &str) -> Result<Period> {
    let has_no_end = ["forever", "never"].iter().any(|word| unquote(text).eq_ignore_ascii_case(word));
    Ok(Period(if has_no_end { None } else { Some(parse_duration(text)?) }))
}

fn parse_rate(text: &str) -> Result<Rate> {
    let text = unquote(text);
    Ok(Rate(if text.eq_ignore_ascii_case("none") {
        None
    } else {
        Some(text.parse().context("give a whole number, or none")?)
    }))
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
        let listed = self.encryption_key.iter().flat_map(|list| list.split([',', ' ', '\n'])).map(unquote);
        let encryption_keys: Vec<_> = listed.filter(|key| !key.is_empty()).map(str::to_owned).collect();
        anyhow::ensure!(encryption_keys.len() >= self.encryption_key.len(), "--encryption-key is empty");
        Ok(Settings {
            retry: self.retry.clone(),
            event_ids: if matches!(self.event_ids, Ids::Shared) { EventIds::Shared } else { EventIds::PerEndpoint },
            payload_retention: self.payload_retention.0,
            event_retention: self.event_retention.0,
            disable_after: self.disable_after.0,
            notify: self.notify.as_deref().map(|name| unquote(name).to_owned()),
            max_endpoints: self.max_endpoints,
            rate_limit: self.rate_limit.0,
            public_url: self.public_url.as_deref().map(|url| unquote(url).to_owned()),
            encryption_keys,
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
    start_logging(&options);
    // Each request in flight is a socket, and the usual soft limit is spent by 32 endpoints that hang.
    rlimit::increase_nofile_limit(65_536).context("cannot raise the limit on open files")?;
    let stopping = stop_signal()?;
    let sender = Sender::open(options.database.as_str(), options.settings()?).await?;
    let tell =
        |text: &str| if options.log_format == LogFormat::Json { tracing::info!("{text}") } else { complain(text) };
    let listener = listen(&options.listen, tell).await?;
    if sender.keys().await?.is_empty() {
        let database = if options.database == DEFAULT_DATABASE { "" } else { ", with the same --database" };
        tell(&format!("There is no API key yet. Make one with `lacre keys create --operator`{database}."));
    }

    let stopped = || {
        let mut stopping = stopping.clone();
        async move { _ = stopping.wait_for(|is_stopping| *is_stopping).await }
    };
    tokio::join!(sender.run(stopped()), sender.serve(listener, stopped()));
    Ok(())
}

/// Only lacre's own lines go below warnings, since a library's could quote a URL or a statement.
fn start_logging(options: &Options) {
    let wanted =
        Targets::new().with_default(options.log_level.min(LevelFilter::WARN)).with_target("lacre", options.log_level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).log_internal_errors(false);
    let lines =
        if options.log_format == LogFormat::Json { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    tracing_subscriber::registry().with(lines).with(wanted).init();
}

pub async fn bind(address: &str) -> Result<TcpListener> {
    listen(address, complain).await
}

async fn listen(address: &str, tell: impl Fn(&str)) -> Result<TcpListener> {
    let address = unquote(address);
    let with_host =
        address.trim_start_matches(':').parse::<u16>().map_or(address.to_owned(), |port| format!("127.0.0.1:{port}"));
    let listener = TcpListener::bind(&with_host).await.with_context(|| format!("cannot listen on {with_host}"))?;
    tell(&format!("Listening on http://{}", listener.local_addr()?));
    Ok(listener)
}

/// Turns true on SIGTERM or Ctrl-C.
pub fn stop_signal() -> Result<watch::Receiver<bool>> {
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
