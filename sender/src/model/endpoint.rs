use std::fmt;

use lacre::UnixTime;
use lacre::receive::best_match;
use url::Url;

use super::tenant::Tenant;
use super::words::words;

/// Where events are sent.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub(crate) seq: i64,
    /// How often it has stopped being active. Open deliveries from before the last time are void.
    pub(crate) pauses: i64,
    /// Set when it is disabled: making it active recovers the events published since then.
    pub(crate) recover_since: Option<UnixTime>,
    /// `we_…`.
    pub id: String,
    /// Whose it is.
    pub organization: String,
    /// Whether it gets live or test events.
    pub livemode: bool,
    /// Where it is.
    pub url: String,
    /// What its owner calls it.
    pub description: Option<String>,
    /// The types that it subscribes to: exact, `prefix.*` or `*`.
    pub events: Vec<String>,
    /// The headers that are added to each request. Their values are never shown.
    pub header_names: Vec<String>,
    /// Whether it gets connected organizations' events, and not its own organization's.
    pub is_platform: bool,
    /// Whether it is being sent to.
    pub status: EndpointStatus,
    /// How its attempts have gone.
    pub health: EndpointHealth,
    /// After a rotation, when the last old secret stops signing. It may have passed.
    pub overlap_until: Option<UnixTime>,
    /// When it was made.
    pub created_at: UnixTime,
}

/// How an endpoint's attempts have gone. Tests and notices do not count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EndpointHealth {
    /// The first failure since the last success.
    pub failing_since: Option<UnixTime>,
    /// When the last attempt that succeeded began.
    pub last_success_at: Option<UnixTime>,
    /// When the last attempt that failed began.
    pub last_failure_at: Option<UnixTime>,
    /// How many deliveries have an attempt to come.
    pub open_deliveries: i64,
}

words! {
    /// Whether an endpoint is being sent to.
    pub enum EndpointStatus {
        /// It is.
        Active = "active",
        /// Its deliveries are discarded, to be recovered later.
        Paused = "paused",
        /// The sender gave up on it. Making it active recovers what it missed.
        Disabled = "disabled",
    }
}

/// An endpoint to make.
#[derive(Clone, Default)]
pub struct NewEndpoint {
    /// HTTPS, on a public address.
    pub url: String,
    /// Exact types, `prefix.*` or `*`.
    pub events: Vec<String>,
    /// To get connected organizations' events, in place of the organization's own.
    pub is_platform: bool,
    /// A secret to import. Without one, a new one is made.
    pub secret: Option<String>,
    /// What its owner calls it.
    pub description: Option<String>,
    /// Names and values to add to each request. The values are kept as secrets are.
    pub headers: Vec<(String, String)>,
}

/// What to change in an endpoint.
#[derive(Clone, Default)]
pub struct EndpointChange {
    /// Open deliveries go to the new one.
    pub url: Option<String>,
    /// Open deliveries of other types are discarded.
    pub events: Option<Vec<String>>,
    /// Active or paused. Pausing discards open deliveries.
    pub status: Option<EndpointStatus>,
    /// An empty one removes it.
    pub description: Option<String>,
    /// Replaces all the headers. One with no value keeps the value that it has.
    pub headers: Option<Vec<(String, Option<String>)>>,
}

/// Which endpoints to list. Every field that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct EndpointFilter {
    /// Part of the URL, the description or the id, in any letter case.
    pub text: Option<String>,
    /// In this status.
    pub status: Option<EndpointStatus>,
    /// Has only failed since its last success.
    pub is_failing: bool,
}

impl NewEndpoint {
    /// For the organization's own events, with a new secret.
    pub fn new(url: impl Into<String>, events: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { url: url.into(), events: events.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

impl Endpoint {
    pub(crate) fn tenant(&self) -> Tenant {
        Tenant::new(&self.organization, self.livemode)
    }

    pub(crate) fn is_active(&self) -> bool {
        self.status == EndpointStatus::Active
    }

    pub(crate) fn subscribes_to(&self, event_type: &str) -> bool {
        best_match(self.events.iter().map(String::as_str), event_type).is_some()
    }

    /// For attempts and notices, which must not hold a copy of a password.
    pub(crate) fn url_without_login(&self) -> String {
        let Ok(mut url) = Url::parse(&self.url) else { return self.url.clone() };
        _ = url.set_username("").and(url.set_password(None));
        url.into()
    }
}

impl fmt::Debug for EndpointChange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = formatter.debug_struct("EndpointChange");
        shown
            .field("url", &self.url)
            .field("events", &self.events)
            .field("status", &self.status)
            .finish_non_exhaustive()
    }
}
