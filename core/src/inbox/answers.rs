//! Reads a store's answers to `list`, `erase`, `latest` and `watch`.

use alloc::string::String;
use alloc::vec::Vec;

use super::intake::object_of;
use super::wire::{Object, fields, lines, number};
use super::{Latest, State, Status};
use crate::{Code, Error, UnixTime};

/// Events that stay due for this long have no worker, or too few.
const STALL_MILLIS: u64 = 5 * 60_000;

/// One process reports a stall, and none does again for this long.
const STALL_QUIET_MILLIS: u64 = 60_000;

/// The least time between watches of a namespace, unless one's answer says otherwise.
pub const WATCH_EVERY_MILLIS: u64 = 10_000;

/// A receiver without the inbox records that events up to this far ahead may bypass it, and repeats that as more come.
const DIRECT_MILLIS: u64 = 1000;

/// An event in an inbox.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// The `webhook-id`. As a filter's cursor, it gives the entries after this one.
    pub id: String,
    /// Such as `invoice.paid`.
    pub event_type: String,
    /// The id of `data.object`.
    pub object: Option<String>,
    /// Where it stands.
    pub status: Status,
    /// How many times its handler has run.
    pub attempts: u64,
    /// Of the last attempt, until it is done.
    pub error: Option<String>,
    /// When it was stored.
    pub received_at: UnixTime,
    /// When it runs next, if it is pending.
    pub due_at: Option<UnixTime>,
    /// As it was signed, until it is erased or its retention ends.
    pub body: Option<String>,
}

impl Entry {
    /// From the answer to a list.
    pub fn read(answer: &str) -> impl Iterator<Item = Self> {
        lines(answer).map(fields).map(|[id, event_type, lane, status, attempts, received_at, due_at, error, body]| {
            Self {
                id: id.into(),
                event_type: event_type.into(),
                object: object_of(lane).map(String::from),
                status: status.parse().unwrap_or(Status::Pending),
                attempts: number(attempts),
                error: (!error.is_empty()).then(|| error.into()),
                received_at: UnixTime::from_millis(number(received_at)),
                due_at: due_at.parse().ok().map(UnixTime::from_millis),
                body: body.strip_prefix('=').map(String::from),
            }
        })
    }

    /// With its times in milliseconds since 1970.
    pub fn to_json(&self) -> String {
        let mut json = Object::new();
        json.text("id", &self.id).text("type", &self.event_type).text_or_null("object", self.object.as_deref());
        json.text("status", self.status.as_str()).number("attempts", self.attempts);
        json.text_or_null("error", self.error.as_deref()).number("received_at", self.received_at.millis());
        json.number_or_null("due_at", self.due_at.map(UnixTime::millis))
            .text_or_null("body", self.body.as_deref())
            .end()
    }
}

impl core::fmt::Debug for Entry {
    fn fmt(&self, formatter: &mut core::fmt::Formatter) -> core::fmt::Result {
        formatter.debug_struct("Entry").field("id", &self.id).field("status", &self.status).finish_non_exhaustive()
    }
}

/// What became of an object's bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Erased {
    /// How many were dropped.
    pub erased: u64,
    /// How many were kept, as their events are pending or failed.
    pub skipped: u64,
}

impl Erased {
    /// From the answer to an erase.
    pub fn read(answer: &str) -> Self {
        let count = |wanted| lines(answer).filter(|line| *line == wanted).count() as u64;
        Self { erased: count("erased"), skipped: count("skipped") }
    }
}

/// From the answer to a latest. An id that two organizations or modes share is uncertain.
pub fn latest(answer: &str) -> Option<Latest> {
    let rows: Vec<_> = lines(answer).map(fields).collect();
    let [lane, _, _, direct_until, ..] = *rows.iter().max_by_key(|[_, _, rank, ..]| number(rank))?;
    let of_lane = rows.iter().filter(|[other, ..]| *other == lane);
    let mut states: Vec<_> = of_lane
        .map(|&[_, arrival, rank, _, _, body, ..]| State { rank: number(rank), arrival: number(arrival), body })
        .collect();
    let direct_until = if states.len() < rows.len() { u64::MAX } else { number(direct_until) };
    // Only the two newest ranks count. With older ones left in, a full page would look like a tie that was cut short.
    let below = |states: &[State], bound| states.iter().map(|state| state.rank).filter(|&rank| rank < bound).max();
    let readable = states.iter().filter(|state| !state.body.is_empty()).map(|state| state.rank).max()?;
    let floor = below(&states, readable).unwrap_or(0);
    states.retain(|state| state.rank >= floor);
    Latest::of(&states, direct_until)
}

/// The input of a watch. `is_direct` says that this receiver handles events without the inbox.
pub fn watch_input(namespace: &str, is_direct: bool) -> String {
    let mut input = Object::new();
    input.text("namespace", namespace).number_or_null("direct", is_direct.then_some(DIRECT_MILLIS));
    input.number("stall", STALL_MILLIS).number("quiet", STALL_QUIET_MILLIS).end()
}

/// What a watch found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watched {
    /// The first event that comes after this long starts the next watch.
    pub again_millis: u64,
    /// To be reported.
    pub stalled: Option<Error>,
}

impl Watched {
    /// From the answer to a watch.
    pub fn read(answer: &str) -> Self {
        let [direct, finding, ..] = fields(answer);
        let message = "events in the inbox have been due for over five minutes. \
                       Run work() in a process, or drain() on a schedule, with this namespace.";
        Self {
            again_millis: if number(direct) > 0 { number(direct) } else { WATCH_EVERY_MILLIS },
            stalled: (finding == "stalled").then(|| Error::new(Code::InboxStalled, message)),
        }
    }
}
