use core::time::Duration;

use super::Response;
use crate::UnixTime;

const FAILING_AFTER: Duration = Duration::from_secs(5 * 60);
const GONE_AFTER: Duration = Duration::from_secs(60 * 60);

/// What an endpoint's attempts say of it. [`note`](Self::note) each one, and act on
/// [`next_change`](Self::next_change) when its time comes.
///
/// ```
/// use lacre::UnixTime;
/// use lacre::send::{Change, Health, Outcome, Response};
///
/// let (mut health, began) = (Health::default(), UnixTime::from_seconds(1000));
/// health.note(&Outcome { began, response: Response::default(), event: 1, event_created_at: began });
/// assert_eq!(health.next_change(None), Some((UnixTime::from_seconds(1300), Change::Failing)));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Health {
    /// When the last attempt that succeeded began.
    pub last_success_at: Option<UnixTime>,
    /// When the last attempt that failed began.
    pub last_failure_at: Option<UnixTime>,
    /// The first failure since the last success.
    pub failing_since: Option<UnixTime>,
    /// The first of those that count toward disabling.
    pub counted_since: Option<UnixTime>,
    /// Since when every answer has been 410.
    pub gone_since: Option<UnixTime>,
    /// The event of the first failure that counts.
    pub first_refused: Option<i64>,
    /// Whether another event has failed too. One alone may be the fault of its payload.
    pub has_refused_another: bool,
    /// When the oldest event that failed since the last success was published.
    pub oldest_refused_at: Option<UnixTime>,
    /// Whether the last notice said that it is failing or disabled.
    pub is_announced: bool,
}

/// One attempt, as far as health goes.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// When it began.
    pub began: UnixTime,
    /// What it was answered.
    pub response: Response,
    /// Any number that tells its event from others.
    pub event: i64,
    /// When that event was published.
    pub event_created_at: UnixTime,
}

/// What there is to tell of an endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It has only failed for five minutes.
    Failing,
    /// It is to be sent nothing more.
    Disabled,
    /// It has succeeded, after either of those.
    Recovered,
}

impl Health {
    /// Takes attempts in the order in which they ended.
    pub fn note(&mut self, outcome: &Outcome) {
        let Outcome { began, response, event, event_created_at } = *outcome;
        if response.is_success() {
            *self = Self {
                last_success_at: self.last_success_at.max(Some(began)),
                last_failure_at: self.last_failure_at,
                is_announced: self.is_announced,
                ..Self::default()
            };
            return;
        }
        self.last_failure_at = self.last_failure_at.max(Some(began));
        // A slow failure says nothing new once a later attempt has succeeded.
        if self.last_success_at > Some(began) {
            return;
        }
        self.failing_since.get_or_insert(began);
        self.counted_since.get_or_insert(began);
        self.gone_since = (response.status == Some(410)).then(|| self.gone_since.unwrap_or(began));
        self.has_refused_another |= *self.first_refused.get_or_insert(event) != event;
        self.oldest_refused_at = Some(self.oldest_refused_at.unwrap_or(event_created_at).min(event_created_at));
    }

    /// Starts the count toward disabling again, for an endpoint that was made active or given a new URL.
    pub fn forgive(&mut self) {
        (self.counted_since, self.gone_since, self.first_refused, self.has_refused_another) = (None, None, None, false);
    }

    /// The next change, and from when it holds. With no `disable_after`, an endpoint is never disabled.
    pub fn next_change(&self, disable_after: Option<Duration>) -> Option<(UnixTime, Change)> {
        let at_once = UnixTime::from_millis(0);
        let Some(failing_since) = self.failing_since else {
            return self.is_announced.then_some((at_once, Change::Recovered));
        };
        // Measured to the last failure, not to now: days with nothing to send prove nothing.
        let has_lasted =
            |since: Option<UnixTime>, length| since.is_some_and(|since| self.last_failure_at >= Some(since + length));
        let is_dead = |limit| has_lasted(self.counted_since, limit) || has_lasted(self.gone_since, GONE_AFTER);
        if self.has_refused_another && disable_after.is_some_and(is_dead) {
            return Some((at_once, Change::Disabled));
        }
        (!self.is_announced).then_some((failing_since + FAILING_AFTER, Change::Failing))
    }
}
