//! Which missed event runs next, and when a run stops.

use alloc::string::String;
use alloc::vec::Vec;

use super::Listed;
use crate::{Code, UnixTime};

/// What a catch-up did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CatchUpResult {
    /// The events that the API listed, missed or not.
    pub scanned: u32,
    /// Their handlers ran.
    pub handled: u32,
    /// They went into the inbox.
    pub queued: u32,
    /// They were done before.
    pub duplicate: u32,
    /// No pattern matches their type.
    pub unhandled: u32,
    /// Missed events that the run stopped short of, at its limit or because the store failed.
    pub remaining: u32,
    /// Running again retries these.
    pub failed_ids: Vec<String>,
}

/// Missed events. While there is a [`current`](Self::current) one, dispatch it and
/// [`record`](Self::record) what came of it.
pub struct Backlog {
    /// Newest first, so the next is the last.
    waiting: Vec<Missed>,
    limit: u32,
    attempts: u32,
    failures: u32,
    began: UnixTime,
    result: CatchUpResult,
}

struct Missed {
    id: String,
    payload: String,
    is_archived: bool,
}

/// The default limit on D1, whose free plan refuses an invocation's 51st query. Were that the one that
/// records an event, its handler would run again. `sweeps` is whether the store has a retention.
pub const fn events_per_d1_invocation(sweeps: bool) -> u32 {
    const QUERIES: u32 = 50;
    const TO_FIND_DONE_IDS_AND_MAKE_THE_TABLE: u32 = 4;
    const TO_CLAIM_AND_RECORD: u32 = 2;
    const LEFT_FOR_THE_HANDLER: u32 = 4;
    (QUERIES - TO_FIND_DONE_IDS_AND_MAKE_THE_TABLE) / (TO_CLAIM_AND_RECORD + sweeps as u32 + LEFT_FOR_THE_HANDLER)
}

impl Backlog {
    pub(super) fn new(limit: Option<u32>, began: UnixTime) -> Self {
        let limit = limit.unwrap_or(u32::MAX);
        Self { waiting: Vec::new(), limit, attempts: 0, failures: 0, began, result: CatchUpResult::default() }
    }

    pub(super) fn scan(&mut self, event: Listed, is_missed: bool) {
        self.result.scanned += 1;
        if is_missed {
            self.waiting.push(Missed {
                id: event.text("id"),
                payload: event.payload(),
                is_archived: event.is_archived(),
            });
            self.result.remaining += 1;
        }
    }

    /// The ids that are waiting, for a store that can say at once which are done.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.waiting.iter().map(|event| event.id.as_str())
    }

    /// The id and the payload to dispatch, oldest first; none when the run is over.
    pub fn current(&self) -> Option<[&str; 2]> {
        self.waiting.last().filter(|_| self.attempts < self.limit).map(|event| [event.id.as_str(), &event.payload])
    }

    /// Takes the name of the dispatch's outcome, or its error's code.
    pub fn record(&mut self, outcome: &str) {
        if let Some(event) = self.waiting.pop() {
            self.count(event, outcome);
        }
        if self.failures >= self.limit.div_ceil(2) {
            self.pick_any_next();
        }
    }

    /// The counts so far.
    pub fn result(&self) -> &CatchUpResult {
        &self.result
    }

    fn count(&mut self, event: Missed, outcome: &str) {
        let result = &mut self.result;
        result.remaining -= 1;
        let (count, attempts) = match outcome {
            "handled" => (&mut result.handled, 1),
            "queued" => (&mut result.queued, 1),
            "duplicate" => (&mut result.duplicate, 0),
            "unhandled" => (&mut result.unhandled, 0),
            _ => return self.fail(event, outcome),
        };
        *count += 1;
        self.attempts += attempts;
    }

    fn fail(&mut self, event: Missed, code: &str) {
        self.result.failed_ids.push(event.id);
        if code == Code::StoreUnavailable.as_str() {
            self.attempts = self.limit;
        } else if !event.is_archived {
            self.attempts += 1;
            self.failures += 1;
        }
    }

    /// Events that always fail would use up every run's limit, and nothing remembers them. So once they
    /// have had half of it, the rest goes to events that the clock picks.
    fn pick_any_next(&mut self) {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let scattered =
            ((self.began.millis() + u64::from(self.result.remaining)).wrapping_mul(GOLDEN_RATIO) >> 32) as usize;
        if let Some(last) = self.waiting.len().checked_sub(1) {
            self.waiting.swap(last, scattered % (last + 1));
        }
    }
}
