//! Which endpoints an event goes to, and what signs it.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use lacre::receive::best_match;
use lacre::{UnixTime, Webhook};

use url::Url;

use crate::{AddressPolicy, Endpoint, EndpointStatus};

/// An endpoint, with its secrets.
pub(crate) struct Target {
    pub endpoint: Endpoint,
    /// Each with the end of its overlap, the current one first.
    pub secrets: Vec<(String, Option<u64>)>,
    url: OnceLock<Result<Url, String>>,
    sole_signer: OnceLock<Result<Webhook, lacre::Error>>,
}

/// The endpoints that may hear from one organization in one mode: its own, and those of the
/// platforms that it is connected to.
pub(crate) struct Audience(pub Vec<Arc<Target>>);

impl Audience {
    /// Paused endpoints too, since what they miss is recorded. The organization's own come first.
    pub fn subscribers<'a>(&'a self, event_type: &'a str) -> impl Iterator<Item = &'a Arc<Target>> {
        self.0.iter().filter(move |target| target.subscribes_to(event_type))
    }

    /// The endpoint, if such an event may be sent to it now.
    pub fn eligible(&self, endpoint: i64, event_type: &str) -> Option<&Arc<Target>> {
        let target = self.0.iter().find(|target| target.endpoint.seq == endpoint)?;
        (target.is_active() && target.subscribes_to(event_type)).then_some(target)
    }
}

impl Target {
    pub fn new(endpoint: Endpoint, secrets: Vec<(String, Option<u64>)>) -> Self {
        Self { endpoint, secrets, url: OnceLock::new(), sole_signer: OnceLock::new() }
    }

    pub fn is_active(&self) -> bool {
        self.endpoint.status == EndpointStatus::Active
    }

    fn subscribes_to(&self, event_type: &str) -> bool {
        best_match(self.endpoint.events.iter().map(String::as_str), event_type).is_some()
    }

    /// The secrets that sign at this time.
    pub fn live_secrets(&self, now: UnixTime) -> impl Iterator<Item = &(String, Option<u64>)> {
        self.secrets.iter().filter(move |(_, until)| until.is_none_or(|until| now.millis() < until))
    }

    pub fn signer(&self, now: UnixTime) -> Result<Cow<'_, Webhook>, lacre::Error> {
        let build = || Webhook::builder().build(self.live_secrets(now).map(|(secret, _)| secret));
        if self.live_secrets(now).count() > 1 {
            return build().map(Cow::Owned);
        }
        self.sole_signer.get_or_init(build).as_ref().map(Cow::Borrowed).map_err(Clone::clone)
    }

    /// Checked again, since this process's policy may not be the one that admitted it.
    pub fn url(&self, policy: &AddressPolicy) -> Result<Url, String> {
        self.url.get_or_init(|| policy.check_url(&self.endpoint.url)).clone()
    }
}
