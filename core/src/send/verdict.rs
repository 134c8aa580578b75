use core::time::Duration;

use super::Schedule;
use crate::UnixTime;

const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_JITTER: f64 = 0.1;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(10);
const MAX_ASKED_PAUSE: Duration = Duration::from_secs(60);

/// What an endpoint answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Response {
    /// `None` if no answer came.
    pub status: Option<u16>,
    /// From `Retry-After`.
    pub retry_after: Option<Duration>,
}

/// What becomes of a delivery after an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It arrived.
    Delivered,
    /// It failed, and is tried again then.
    RetryAt(UnixTime),
    /// It failed for the last time.
    Exhausted,
}

impl Response {
    /// Only 2xx. Even 410 is a failure like any other: one bad deploy must not discard a backlog.
    pub fn is_success(&self) -> bool {
        matches!(self.status, Some(200..=299))
    }

    /// How long to leave the whole endpoint alone, if it says that it is overloaded. The pause
    /// doubles from the `last` one, which is zero after any other answer.
    pub fn pause(&self, last: Duration) -> Option<Duration> {
        let asked = self.retry_after.unwrap_or_default().min(MAX_ASKED_PAUSE);
        matches!(self.status, Some(429 | 502 | 504))
            .then(|| last.saturating_mul(2).clamp(FIRST_PAUSE, MAX_PAUSE).max(asked))
    }
}

impl Schedule {
    /// Judges an attempt. `earlier` is how many came before it, and `chance` is random, from 0 to 1.
    /// Jitter and `Retry-After` only ever postpone.
    pub fn judge(&self, response: &Response, earlier: usize, now: UnixTime, chance: f64) -> Verdict {
        if response.is_success() {
            return Verdict::Delivered;
        }
        self.waits().get(earlier).map_or(Verdict::Exhausted, |wait| {
            let jitter = Duration::from_millis((wait.as_millis() as f64 * MAX_JITTER * chance.clamp(0.0, 1.0)) as u64);
            Verdict::RetryAt(now + (*wait + jitter).max(response.retry_after.unwrap_or_default().min(MAX_RETRY_AFTER)))
        })
    }
}
