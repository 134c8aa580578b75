//! Finding the events that an endpoint missed. An empty result that may come from a wrong key or id is an error.

use alloc::string::String;

use super::api::token;
use super::listed::text_of;
use super::{Answer, Backlog, EventsApi, Listed, Listing, Read};
use crate::{Code, Error, UnixTime, rfc3339};

const DAY_MILLIS: u64 = 86_400_000;

/// Chargefy unlists older events without a word. `lacre serve` lists them for good.
const LISTED_MILLIS: u64 = 30 * DAY_MILLIS;

/// A `since` of exactly 30 days ago is a moment older by the time it is checked.
const GRACE_MILLIS: u64 = 60_000;

/// Where to look, and for what.
#[derive(Clone, Copy)]
pub struct CatchUpOptions<'a> {
    /// The API's address, with or without `/v1`.
    pub url: &'a str,
    /// A key of the endpoint's mode.
    pub api_key: &'a str,
    /// The receiver's endpoint, `we_…`.
    pub endpoint: &'a str,
    /// Events created from then on are looked at.
    pub since: UnixTime,
    /// Whose events to read, with a platform's or an operator's key.
    pub organization: Option<&'a str>,
    /// The most handlers to run.
    pub limit: Option<u32>,
}

impl<'a> CatchUpOptions<'a> {
    /// With the key's own organization, and no limit.
    pub fn new(url: &'a str, api_key: &'a str, endpoint: &'a str, since: impl Into<UnixTime>) -> Self {
        Self { url, api_key, endpoint, since: since.into(), organization: None, limit: None }
    }
}

/// While there is a [`url`](Self::url), get it with the [`api`](Self::api)'s headers, give the answer to
/// [`read`](Self::read), and wait as long as that says. Then dispatch the [`backlog`](Self::backlog).
pub struct CatchUp {
    /// The missed events.
    pub backlog: Backlog,
    listing: Listing,
    stage: Stage,
    endpoint: String,
    since: UnixTime,
    /// Chargefy lists nothing older than this.
    horizon: u64,
    /// Whether the key is known to see the endpoint.
    has_endpoint: bool,
    /// Whether the list is known to reach back to `since`.
    reaches_since: bool,
}

/// The last two stages run only if the list has not shown that the endpoint exists and that the API reaches `since`.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Window,
    /// One page of the events before `since`.
    Earlier,
    /// The endpoint's own record. It comes last, as not every key may read it.
    Endpoint,
    Done,
}

impl CatchUp {
    /// `retention_millis` is how long the receiver's store keeps a done id, unless that is for good.
    pub fn new(options: CatchUpOptions, retention_millis: Option<u64>, now: UnixTime) -> Result<Self, Error> {
        let api = EventsApi::new(options.url, options.api_key, options.organization)?;
        let (endpoint, since) = (token(options.endpoint, "endpoint")?, options.since);
        let age = now.millis().saturating_sub(since.millis());
        if endpoint.as_bytes().contains(&b'/') {
            return Err(invalid("endpoint is the endpoint's id, which is not its URL."));
        }
        if retention_millis.is_some_and(|retention| age > retention) {
            return Err(invalid(
                "since is older than the store remembers, so events could run twice. Pick a later one, or a longer retention.",
            ));
        }
        if options.limit.is_some_and(|limit| limit < 2) {
            return Err(invalid("limit must be 2 or more, so that an event that always fails cannot use it all."));
        }
        Ok(Self {
            backlog: Backlog::new(options.limit, now),
            listing: Listing::since(api, since),
            stage: Stage::Window,
            endpoint: endpoint.into(),
            since,
            horizon: now.millis().saturating_sub(LISTED_MILLIS),
            has_endpoint: false,
            reaches_since: age <= LISTED_MILLIS + GRACE_MILLIS,
        })
    }

    /// For its headers.
    pub fn api(&self) -> &EventsApi {
        &self.listing.api
    }

    /// What to get next; none once the backlog is whole.
    pub fn url(&self) -> Option<String> {
        match self.stage {
            Stage::Window | Stage::Earlier => self.listing.url(),
            Stage::Endpoint => Some(self.api().endpoint_url(&self.endpoint)),
            Stage::Done => None,
        }
    }

    /// Gives the milliseconds to wait before the next request.
    pub fn read(&mut self, answer: &Answer) -> Result<u32, Error> {
        if self.stage == Stage::Endpoint {
            return self.read_endpoint(answer);
        }
        match self.listing.read(answer)? {
            Read::Wait(millis) => return Ok(millis),
            Read::Page(events) if events.iter().fold(events.is_empty(), |any, &event| self.note(event) | any) => {}
            Read::Page(_) => {
                let cause = "Its events have no webhook_deliveries, so what the endpoint missed is unknown.";
                return Err(self.api().failure(answer, cause));
            }
        }
        self.stage = match self.stage {
            Stage::Window if self.listing.url().is_some() => Stage::Window,
            _ if self.has_endpoint && self.reaches_since => Stage::Done,
            Stage::Window => {
                self.listing = Listing::before(self.api().clone(), self.since);
                Stage::Earlier
            }
            _ => Stage::Endpoint,
        };
        Ok(0)
    }

    /// False if the event does not say where it was sent.
    fn note(&mut self, event: Listed) -> bool {
        // The day's margin covers any zone, so times can be compared as text.
        let created_at = event.text("created_at");
        self.reaches_since |= !created_at.is_empty() && created_at < text(self.horizon.saturating_sub(DAY_MILLIS));
        let deliveries = event.deliveries();
        let ours = deliveries.iter().flatten().find(|(endpoint, _)| *endpoint == self.endpoint);
        self.has_endpoint |= ours.is_some();
        if self.stage == Stage::Window {
            self.backlog.scan(event, matches!(ours, Some((_, true))));
        }
        deliveries.is_some()
    }

    fn read_endpoint(&mut self, answer: &Answer) -> Result<u32, Error> {
        if let Some(millis) = self.listing.api.wait_after(answer)? {
            return Ok(millis);
        }
        let record = if answer.status == 200 { answer.text() } else { "" };
        if !self.has_endpoint && text_of(record, "id") != self.endpoint {
            return Err(invalid(
                "this key finds no such endpoint, and no event that was sent to it. \
                 Check the endpoint's id, the key's mode (live or test) and the organization.",
            ));
        }
        // An endpoint cannot have missed what is older than itself.
        if !self.reaches_since && text_of(record, "created_at") < text(self.horizon + DAY_MILLIS) {
            return Err(invalid("since is older than the API lists, which is 30 days. Pick a later one."));
        }
        self.stage = Stage::Done;
        Ok(0)
    }
}

fn text(millis: u64) -> String {
    rfc3339::format(UnixTime::from_millis(millis))
}

fn invalid(message: &'static str) -> Error {
    Error::new(Code::OptionInvalid, message)
}
