//! What a worker and its host tell each other.

use alloc::string::String;

use crate::Error;
use crate::inbox::Operation;

/// What the host does next.
pub enum Action {
    /// Start this operation, and give its answer to [`Worker::answer`](super::Worker::answer). Only one is ever in flight.
    Query(Operation, String),
    /// Start a handler, and tell [`Worker::finish`](super::Worker::finish) how it ended.
    Run(Run),
    /// Tell the app's owner.
    Report {
        /// The event's.
        namespace: String,
        /// The event's.
        id: String,
        /// What happened to it.
        error: Error,
    },
    /// Log this type, unless it was before: its events stay in the inbox, unhandled.
    Unhandled(String),
    /// Sleep, until this has passed or there is something to tell the worker.
    Wait {
        /// At least 1.
        millis: u64,
    },
    /// Drop the worker.
    End {
        /// What became of the events that it took.
        counts: Counts,
        /// Whether it ended because the store failed.
        is_unavailable: bool,
    },
}

/// An event whose id is claimed. The worker renews the claim, and then completes or releases it.
pub struct Run {
    /// Its name in calls to the worker.
    pub job: u32,
    /// The index of its handler.
    pub route: usize,
    /// The claim's.
    pub namespace: String,
    /// The claim's.
    pub id: String,
    /// The claim's.
    pub token: String,
    /// 1 for the first.
    pub attempt: u64,
    /// As it was signed.
    pub body: String,
}

/// How a handler ended.
#[derive(Clone, Copy, Debug)]
pub enum Ending<'a> {
    /// It returned.
    Returned,
    /// It ran in a transaction of lacre's, which committed with the id.
    Committed,
    /// It returned, having put the claim's completion in a transaction.
    Enlisted,
    /// Its transaction could not begin, so it never ran. This spends no retry.
    NotRun,
    /// It threw this, which the host has reported.
    Failed(&'a str),
}

/// How many events a worker left in each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Handled.
    pub done: u64,
    /// Out of retries.
    pub failed: u64,
    /// With no handler.
    pub unhandled: u64,
    /// Waiting for a retry.
    pub pending: u64,
}
