//! What a worker has yet to record, and what it makes of the store's answer.

use alloc::string::String;
use alloc::vec::Vec;

use super::lane::{Crash, Hold, Job};
use super::{Action, Counts};
use crate::inbox::Status;
use crate::inbox::wire::{Object, array, fields, lines, number, storable};
use crate::receive::Fault;
use crate::send::{Response, Schedule, Verdict};
use crate::{Code, Error, UnixTime};

const MAX_ERROR_BYTES: usize = 2000;

/// What happened to a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    /// It did not run here.
    GivenBack,
    /// It was to start, and could not.
    NotRun,
    /// It is about to run alone.
    Isolated,
    Unhandled,
    Returned,
    /// Its id is recorded already.
    Committed,
    /// It is done if the handler's transaction committed, and has failed if not.
    Enlisted,
    Failed,
    /// It killed the worker that ran it alone.
    Crashed,
}

struct Pending {
    json: String,
    seq: u64,
    namespace: String,
    id: String,
    event: Event,
    status: Option<Status>,
    wait: Option<u64>,
}

#[derive(Default)]
pub(super) struct Results {
    pending: Vec<Pending>,
    lanes: Vec<String>,
    /// How many of each are in the query that is in flight.
    sent: (usize, usize),
    /// Whether an event has left its lane since one was last freed.
    has_left_lane: bool,
    pub counts: Counts,
    /// The events that a drain has counted as pending, in order, so that none is counted twice.
    retried: Vec<u64>,
    pub reports: Vec<Action>,
}

/// What a record's answer means for the worker.
#[derive(Default)]
pub(super) struct Recorded {
    /// Whether a lane was freed after events had left it, so that the next may be taken.
    pub made_way: bool,
    pub shortest_wait: Option<u64>,
    /// Whether the event that is to run alone is still this worker's.
    pub is_isolated: bool,
}

impl Results {
    pub fn is_empty(&self) -> bool {
        self.pending.is_empty() && self.lanes.is_empty()
    }

    pub fn free(&mut self, hold: &Hold) {
        self.lanes.push(hold.lane_json().end());
    }

    pub fn push(&mut self, hold: &Hold, job: &Job, event: Event, schedule: &Schedule) {
        self.push_with(hold, job, event, "", schedule);
    }

    /// `thrown` is the error of a handler that failed.
    pub fn push_with(&mut self, hold: &Hold, job: &Job, event: Event, thrown: &str, schedule: &Schedule) {
        let not_committed = Error::from(Fault::NotCommitted);
        let error = match event {
            Event::Failed => Some(if thrown.is_empty() { "the handler failed." } else { thrown }),
            Event::Enlisted => Some(not_committed.message()),
            Event::Crashed => Some("the worker died, or lost its lease, while this event was the only one running."),
            _ => None,
        };
        // Jitter from a hash of the row's number, as the core has no randomness.
        let chance = f64::from((job.seq as u32).wrapping_mul(0x9e37_79b9)) / f64::from(u32::MAX);
        let (status, wait) = match event {
            Event::GivenBack | Event::NotRun | Event::Isolated => (None, None),
            Event::Unhandled => (Some(Status::Unhandled), None),
            Event::Returned | Event::Committed => (Some(Status::Done), None),
            _ => match schedule.judge(&Response::default(), job.spent as usize, UnixTime::from_millis(0), chance) {
                Verdict::RetryAt(time) => (Some(Status::Pending), Some(time.millis())),
                _ => (Some(Status::Failed), None),
            },
        };
        let crash = match event {
            Event::Isolated => Some(Crash::Alone),
            Event::Crashed => Some(Crash::Suspect),
            Event::NotRun if job.crash == Crash::Alone => Some(Crash::Suspect),
            Event::GivenBack => None,
            _ => Some(Crash::None),
        };
        let has_run = error.is_some() || status == Some(Status::Done);

        let mut json = hold.job_json(job);
        json.text_or_null("status", status.map(Status::as_str))
            .number_or_null("crash", crash.map(|crash| crash as u64));
        json.number("attempts", job.attempts + u64::from(has_run)).number("spent", job.spent + u64::from(has_run));
        json.text_or_null("error", error.map(|error| storable(error, MAX_ERROR_BYTES)).as_deref());
        let (json, namespace, id) = (json.number_or_null("wait", wait).end(), hold.namespace.clone(), job.id.clone());
        self.pending.push(Pending { json, seq: job.seq, namespace, id, event, status, wait });
    }

    pub fn input(&mut self, keep_millis: Option<u64>) -> String {
        self.sent = (self.pending.len(), self.lanes.len());
        let events = array(&mut self.pending.iter().map(|pending| pending.json.clone()));
        let lanes = array(&mut self.lanes.iter().cloned());
        Object::new().number_or_null("keep", keep_millis).raw("events", &events).raw("lanes", &lanes).end()
    }

    pub fn read(&mut self, answer: &str, is_counted: bool) -> Recorded {
        let fates: Vec<_> = lines(answer).map(fields).map(|[seq, fate, ..]| (number(seq), fate)).collect();
        let mut recorded = Recorded::default();
        self.lanes.drain(..self.sent.1);
        let unsent = self.pending.split_off(self.sent.0);
        for Pending { seq, namespace, id, event, status, wait, .. } in core::mem::replace(&mut self.pending, unsent) {
            let fate = fates.iter().find(|(other, _)| *other == seq).map_or("recorded", |(_, fate)| fate);
            let mut report =
                |error| self.reports.push(Action::Report { namespace: namespace.clone(), id: id.clone(), error });
            match (event, fate) {
                (Event::Returned, "lost" | "elsewhere") => report(Fault::LeaseLost.into()),
                (Event::Enlisted, "recorded") => report(Fault::NotCommitted.into()),
                (Event::Failed, "committed") => report(Fault::FailedAfterCommit.into()),
                (Event::Isolated, "recorded") => recorded.is_isolated = true,
                _ => {}
            }
            let status = match fate {
                "recorded" => status,
                "lost" if status != Some(Status::Done) => None,
                _ => Some(Status::Done),
            };
            if status == Some(Status::Failed) {
                let message = "the event's retries are spent. Fix the cause, which its entry has, and retry it.";
                report(Error::new(Code::EventFailed, message));
            }
            let Some(status) = status else { continue };
            self.has_left_lane = true;
            if let Some(wait) = wait.filter(|_| status == Status::Pending) {
                recorded.shortest_wait = Some(wait.min(recorded.shortest_wait.unwrap_or(wait)));
            }
            self.count(seq, status, is_counted);
        }
        // To look sooner would scan the whole backlog of an object that this worker still holds.
        recorded.made_way = self.sent.1 > 0 && core::mem::take(&mut self.has_left_lane);
        recorded
    }

    fn count(&mut self, seq: u64, status: Status, remembers: bool) {
        let counts = &mut self.counts;
        match self.retried.binary_search(&seq) {
            Ok(_) => counts.pending = counts.pending.saturating_sub(1),
            Err(index) if status == Status::Pending && remembers => self.retried.insert(index, seq),
            Err(_) => {}
        }
        *match status {
            Status::Pending => &mut counts.pending,
            Status::Done => &mut counts.done,
            Status::Failed => &mut counts.failed,
            Status::Unhandled => &mut counts.unhandled,
        } += 1;
    }
}
