use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use lacre::UnixTime;
use lacre::send::Schedule;

use crate::{AddressPolicy, Error, Result, ids};

/// Gives a host name's addresses.
pub type Resolver = Arc<dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> + Send + Sync>;

/// Whether endpoints share an event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EventIds {
    /// One event, with a delivery for each endpoint.
    #[default]
    Shared,
    /// An event of its own for each endpoint.
    PerEndpoint,
}

/// How a [`Sender`](crate::Sender) behaves. Set what you need, and take the rest from `Default`.
#[derive(Clone)]
pub struct Settings {
    /// The waits between attempts.
    pub retry: Schedule,
    /// Whether endpoints share an event.
    pub event_ids: EventIds,
    /// After this long a payload is emptied, and its metadata stays. `None` is for good.
    pub payload_retention: Option<Duration>,
    /// After this long an event with no open delivery is deleted, with its attempts. `None` is for good.
    pub event_retention: Option<Duration>,
    /// An endpoint that has only failed for this long is disabled. With `None`, none ever is.
    pub disable_after: Option<Duration>,
    /// The organization whose events tell of endpoints that are failing, disabled or recovered.
    pub notify: Option<String>,
    /// How many endpoints an organization may have in each mode.
    pub max_endpoints: usize,
    /// Requests a second for an organization's keys and sessions, in bursts of five times as many.
    pub rate_limit: Option<u32>,
    /// Where merchants reach the dashboard, for portal links.
    pub public_url: Option<String>,
    /// Each as `lacre secret` makes it. The first seals signing secrets and headers' values, and any opens them.
    pub encryption_keys: Vec<String>,
    /// How long [`serve`](crate::Sender::serve) waits for a request's headers.
    pub header_timeout: Duration,
    /// How long it keeps a connection on which nothing moves.
    pub idle_timeout: Duration,
    /// How many files the sender may have open. A quarter are for the API's connections, and half for attempts.
    pub open_files: usize,
    /// The `User-Agent` of each attempt.
    pub user_agent: String,
    /// For an attempt's whole exchange.
    pub timeout: Duration,
    /// How many requests this process may have in flight to one endpoint.
    pub endpoint_concurrency: usize,
    /// How long a dead process keeps the deliveries that it had claimed.
    pub lease: Duration,
    /// Which addresses may be dialled beside the public ones.
    pub addresses: AddressPolicy,
    /// Certificates to trust beside the system's, as PEM.
    pub extra_roots: Vec<u8>,
    /// The time. A test may drive it, and call [`run_until_idle`](crate::Sender::run_until_idle).
    pub clock: Arc<dyn Fn() -> UnixTime + Send + Sync>,
    /// DNS. Whatever it answers is checked against [`addresses`](Self::addresses).
    pub resolver: Resolver,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            retry: Schedule::default(),
            event_ids: EventIds::default(),
            payload_retention: None,
            event_retention: None,
            disable_after: Some(Duration::from_secs(5 * 24 * 60 * 60)),
            notify: None,
            max_endpoints: 100,
            rate_limit: Some(100),
            public_url: None,
            encryption_keys: Vec::new(),
            header_timeout: Duration::from_secs(10),
            idle_timeout: Duration::from_secs(75),
            open_files: open_file_limit(),
            user_agent: concat!("lacre/", env!("CARGO_PKG_VERSION")).to_owned(),
            timeout: Duration::from_secs(20),
            endpoint_concurrency: 32,
            lease: Duration::from_secs(30),
            addresses: AddressPolicy::default(),
            extra_roots: Vec::new(),
            clock: Arc::new(|| SystemTime::now().into()),
            resolver: Arc::new(|host| {
                Box::pin(
                    async move { Ok(tokio::net::lookup_host((host, 0)).await?.map(|address| address.ip()).collect()) },
                )
            }),
        }
    }
}

impl Settings {
    pub(crate) fn check(&self) -> Result<()> {
        let rules = [
            (!self.timeout.is_zero(), "the timeout must be above zero"),
            ((1..=1024).contains(&self.endpoint_concurrency), "the endpoint concurrency must be from 1 to 1024"),
            (self.lease >= Duration::from_secs(1), "the lease must be at least 1s"),
            (self.payload_retention != Some(Duration::ZERO), "the payload retention must be above zero, or forever"),
            (self.event_retention != Some(Duration::ZERO), "the event retention must be above zero, or forever"),
            (self.disable_after != Some(Duration::ZERO), "the time to disable after must be above zero, or never"),
            (
                self.notify.as_deref().is_none_or(ids::is_name),
                "the organization to notify must be an id, with no spaces",
            ),
            (self.max_endpoints > 0, "an organization must be allowed at least one endpoint"),
            (self.rate_limit != Some(0), "the rate limit must be above zero, or none"),
            (
                self.public_url.as_deref().is_none_or(is_base_url),
                "the public URL must be such as https://hooks.example.com",
            ),
            (self.open_files >= 64, "the limit on open files must be at least 64"),
            (http::HeaderValue::from_str(&self.user_agent).is_ok(), "the user agent must be one line of text"),
        ];
        rules.into_iter().try_for_each(|(holds, rule)| if holds { Ok(()) } else { Err(Error::Setup(rule.into())) })
    }
}

/// The process's own limit, up to as many as the sender could use.
fn open_file_limit() -> usize {
    const ENOUGH: u64 = 65_536;
    // Asked to raise it to zero, this only reads it. Windows has no such limit, and gives zero back.
    rlimit::increase_nofile_limit(0).ok().filter(|limit| *limit > 0).unwrap_or(ENOUGH).min(ENOUGH) as usize
}

fn is_base_url(text: &str) -> bool {
    url::Url::parse(text)
        .is_ok_and(|url| matches!(url.scheme(), "https" | "http") && !text.contains(['?', '#', '@', ' ']))
}
