//! Decides what a worker takes, runs, renews and records, with no I/O and no clock of its own.

mod action;
mod answers;
mod duty;
mod lane;
mod pace;
mod queries;
mod results;
mod starting;

use alloc::string::String;
use alloc::vec::Vec;

pub use self::action::{Action, Counts, Ending, Run};
pub use self::duty::{Duty, Route};
use self::lane::{Crash, Lane};
use self::pace::Pace;
use self::results::{Event, Results};
use super::options::invalid;
use super::{Latest, Operation, Options, sqlite_statements};
use crate::Error;

/// An event that has waited this long behind slow handlers is given back, for another worker to take.
const START_WITHIN_MILLIS: u64 = 1000;

/// Results wait this long for others to share their commit.
const RECORD_WITHIN_MILLIS: u64 = 25;

const PASSED_OVER_MILLIS: u64 = 60 * 60_000;

/// After this many failures in a row, a worker that was told to stop leaves its events to their leases.
const MAX_FINAL_FAILURES: u32 = 3;

/// What a handler is taken to cost from a budget of queries: a write, and the statement that records its id.
const HANDLER_QUERIES: u64 = 2;
const RECORD_QUERIES: u64 = sqlite_statements(Operation::Record);

/// How far an event that may have killed a worker is on its way to running alone.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Isolation {
    None,
    /// It is being marked in the store, so that the next worker can tell if it caused a crash.
    Recording,
    Recorded,
    /// Nothing else starts until its result is recorded, or another's crash would count against it.
    Running,
}

/// Runs an inbox's events.
///
/// Call [`next`](Self::next) and do what it says, until it says to wait. Call it again after the wait, and after each
/// call of [`answer`](Self::answer), [`finish`](Self::finish), [`wake`](Self::wake) or [`stop`](Self::stop). Times are
/// milliseconds on any steady clock.
pub struct Worker {
    options: Options,
    duty: Duty,
    lanes: Vec<Lane>,
    /// Taken, and not yet loaded.
    loading: Vec<Lane>,
    results: Results,
    pace: Pace,
    isolation: Isolation,
    /// The query in flight or, with `is_asking` false, the last one.
    query: Operation,
    is_asking: bool,
    asked_at: u64,
    /// Numbers both takes and jobs.
    serial: u32,
    take_token: String,
    /// Whether the last take found nothing, and nothing has happened since.
    is_dry: bool,
    is_listening: bool,
    is_stopping: bool,
    is_unavailable: bool,
    failures: u32,
    chores: Vec<(Operation, String)>,
    deadline: Option<u64>,
    resume_at: u64,
    poll_at: u64,
    retry_at: u64,
    renew_at: u64,
    record_at: u64,
    chores_at: u64,
}

impl Worker {
    /// It does nothing until [`next`](Self::next) is called.
    pub fn new(options: Options, duty: Duty) -> Result<Self, Error> {
        if duty.seconds.is_some_and(|seconds| !(0.001..).contains(&seconds)) {
            return Err(invalid("seconds must be a number above 0."));
        }
        if duty.routes.is_empty() {
            return Err(invalid(
                "this receiver has no handlers, so its worker would pass over every event. Add them first.",
            ));
        }
        Ok(Self {
            chores_at: if duty.does_chores { 0 } else { u64::MAX },
            options,
            duty,
            lanes: Vec::new(),
            loading: Vec::new(),
            results: Results::default(),
            pace: Pace::default(),
            isolation: Isolation::None,
            query: Operation::Peek,
            is_asking: false,
            asked_at: 0,
            serial: 0,
            take_token: String::new(),
            is_dry: false,
            is_listening: false,
            is_stopping: false,
            is_unavailable: false,
            failures: 0,
            chores: Vec::new(),
            deadline: None,
            resume_at: 0,
            poll_at: 0,
            retry_at: u64::MAX,
            renew_at: u64::MAX,
            record_at: u64::MAX,
        })
    }

    /// What to do now.
    pub fn next(&mut self, now: u64) -> Action {
        let length = self.duty.seconds.map_or(u64::MAX, |seconds| (seconds * 1000.0) as u64);
        let deadline = *self.deadline.get_or_insert(now.saturating_add(length));
        self.is_stopping |= now >= deadline || !self.can_afford_a_start();
        self.tidy(now);
        if !self.results.reports.is_empty() {
            return self.results.reports.remove(0);
        }
        if let Some(run) = self.start(now) {
            return Action::Run(run);
        }
        if !self.results.is_empty() {
            self.record_at = self.record_at.min(now + RECORD_WITHIN_MILLIS);
        }
        if !self.is_asking {
            let has_given_up = self.is_stopping && self.failures >= MAX_FINAL_FAILURES && self.running() == 0;
            if !has_given_up
                && now >= self.resume_at
                && let Some((operation, input)) = self.choose_query(now)
            {
                self.spend(sqlite_statements(operation));
                (self.query, self.is_asking, self.asked_at) = (operation, true, now);
                return Action::Query(operation, input);
            }
            let is_idle = self.lanes.is_empty() && self.loading.is_empty() && self.results.is_empty();
            if has_given_up || is_idle && (self.is_stopping || self.duty.drains) {
                return Action::End {
                    counts: self.results.counts,
                    is_unavailable: self.is_unavailable || has_given_up,
                };
            }
        }
        let times = [self.resume_at, self.poll_at, self.retry_at, self.renew_at, self.record_at, deadline];
        let soonest = times.into_iter().filter(|&time| time > now).fold(now + START_WITHIN_MILLIS, u64::min);
        Action::Wait { millis: soonest - now }
    }

    /// A handler has ended. One that was given up on is ignored.
    pub fn finish(&mut self, job: u32, ending: Ending, now: u64) {
        let Some(index) = self.lane_running(job) else { return };
        let lane = &mut self.lanes[index];
        let Some(running) = lane.running.take() else { return };
        let (event, thrown) = match ending {
            Ending::Returned => (Event::Returned, ""),
            Ending::Committed => (Event::Committed, ""),
            Ending::NotRun => (Event::NotRun, ""),
            Ending::Enlisted => (Event::Enlisted, ""),
            Ending::Failed(thrown) => (Event::Failed, thrown),
        };
        self.results.push_with(&lane.hold, &running.job, event, thrown, &self.options.schedule);
        self.pace.note(now);
    }

    /// The newest state of a running event's object, as it was when the event was taken.
    pub fn latest(&self, job: u32) -> Result<Latest, Error> {
        let lane = self.lane_running(job).ok_or_else(|| invalid("latest() was called after its handler had ended."))?;
        self.lanes[lane].latest().ok_or_else(|| {
            invalid("this event has no object, so it has no latest state. It needs the envelope, and data.object.id.")
        })
    }

    /// An event may have fallen due.
    pub fn wake(&mut self) {
        self.is_dry = false;
    }

    /// Whether the host hears of each new event, so that polling may be rare.
    pub fn set_listening(&mut self, is_listening: bool) {
        self.is_listening = is_listening;
        self.wake();
    }

    /// Gives back what has not started, and ends once the rest is recorded.
    pub fn stop(&mut self) {
        // A store that has long been down still gets a last few tries.
        (self.is_stopping, self.failures, self.resume_at) = (true, 0, 0);
    }

    fn lane_running(&self, job: u32) -> Option<usize> {
        self.lanes.iter().position(|lane| lane.running.as_ref().is_some_and(|running| running.number == job))
    }

    fn running(&self) -> usize {
        self.lanes.iter().filter(|lane| lane.running.is_some()).count()
    }

    fn can_afford(&self, queries: u64) -> bool {
        self.duty.queries.is_none_or(|left| left >= queries + RECORD_QUERIES)
    }

    fn can_afford_a_start(&self) -> bool {
        let isolates = self.duty.queries.is_some() && self.lane_headed_by(Crash::Suspect).is_some();
        self.can_afford(HANDLER_QUERIES + if isolates { RECORD_QUERIES } else { 0 })
    }

    fn spend(&mut self, queries: u64) {
        self.duty.queries = self.duty.queries.map(|left| left.saturating_sub(queries));
    }

    fn lane_headed_by(&self, crash: Crash) -> Option<usize> {
        self.lanes.iter().position(|lane| lane.head().is_some_and(|job| job.crash == crash))
    }
}
