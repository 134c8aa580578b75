//! What this process holds for each endpoint. It does no I/O, and takes the time as an argument.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::mem::take;
use std::time::Duration;

use lacre::UnixTime;

use super::{Finished, Job};
use crate::ledger::queue::Lease;

/// Past either of these, an endpoint that has not answered gets one delivery at a time. Those that
/// answer go on until twice as much is held, so endpoints that hang cannot take it all from them.
const MAX_HELD: usize = 8192;
const MAX_HELD_BYTES: usize = 64 * 1024 * 1024;

/// How many claims an endpoint may earn beyond those in flight, at one for each answer.
const MAX_AHEAD: usize = 512;

/// The most that one transaction claims.
const MAX_CLAIMED: usize = 256;

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Job>,
    in_flight: usize,
    ahead: usize,
    /// After an overload: the last pause, and when it ends. Until another answer comes, one request
    /// goes at a time.
    pause: Option<(Duration, UnixTime)>,
}

struct Held {
    lease: Lease,
    bytes: usize,
    /// A newer claim on the same delivery, made after a recovery or an outage. It goes back once this
    /// one is settled, so that the two never run together.
    successor: Option<Lease>,
}

#[derive(Default)]
pub(super) struct Lanes {
    concurrency: usize,
    lanes: HashMap<i64, Lane>,
    /// By event and endpoint, each lease that has yet to be settled in the database.
    held: HashMap<(i64, i64), Held>,
    held_bytes: usize,
    /// Endpoints that may have due deliveries in the database.
    backlogged: BTreeSet<i64>,
    /// The endpoint that was claimed for last, so that each has its turn.
    last_served: i64,
    routing: i64,
    pub is_open: bool,
    pub finished: Vec<Finished>,
    /// Leases to give back.
    pub released: Vec<Lease>,
}

impl Lanes {
    pub fn new(concurrency: usize) -> Self {
        Self { concurrency, ..Self::default() }
    }

    /// None while there is a backlog, which new events must not starve.
    pub fn room_for_new(&self, endpoint: i64) -> usize {
        if self.backlogged.contains(&endpoint) { 0 } else { self.room(endpoint) }
    }

    fn room(&self, endpoint: i64) -> usize {
        let (busy, ahead, is_slowed) = self
            .lanes
            .get(&endpoint)
            .map_or((0, 0, false), |lane| (lane.waiting.len() + lane.in_flight, lane.ahead, lane.pause.is_some()));
        let limit = match (self.held.len() / MAX_HELD).max(self.held_bytes / MAX_HELD_BYTES) {
            0 if !is_slowed => self.concurrency + ahead,
            1 if !is_slowed && ahead > 0 => self.concurrency,
            _ => 1,
        };
        // Results pile up while the database is down, and then nothing more is taken on.
        if self.is_open && self.finished.len() < MAX_HELD { limit.saturating_sub(busy) } else { 0 }
    }

    pub fn note_backlogs(&mut self, endpoints: &[i64]) {
        if self.is_open {
            self.backlogged.extend(endpoints);
        }
    }

    /// How many to claim for which endpoints. They count as caught up until told otherwise.
    pub fn take_wanted(&mut self) -> Vec<(i64, usize)> {
        let (mut wanted, mut budget) = (Vec::new(), MAX_CLAIMED);
        for &endpoint in self.backlogged.range(self.last_served + 1..).chain(self.backlogged.range(..=self.last_served))
        {
            let count = self.room(endpoint).min(budget);
            wanted.extend((count > 0).then_some((endpoint, count)));
            budget -= count;
            if budget == 0 {
                break;
            }
        }
        for &(endpoint, _) in &wanted {
            self.backlogged.remove(&endpoint);
            self.last_served = endpoint;
        }
        wanted
    }

    /// Queues claimed jobs, and gives those to start now.
    pub fn admit(&mut self, jobs: Vec<Job>, now: UnixTime) -> Vec<Job> {
        let mut starting = Vec::new();
        for job in jobs {
            let lease @ Lease { event, endpoint, .. } = job.lease;
            self.note_routing(job.version);
            if let Some(held) = self.held.get_mut(&(event, endpoint)) {
                held.successor = Some(lease);
                continue;
            }
            self.held.insert((event, endpoint), Held { lease, bytes: job.payload.len(), successor: None });
            self.held_bytes += job.payload.len();
            if !self.is_open || job.version < self.routing {
                self.released.push(lease);
                continue;
            }
            self.lanes.entry(endpoint).or_default().waiting.push_back(job);
            self.advance(endpoint, now, &mut starting);
        }
        starting
    }

    /// Takes a result, and gives the jobs to start in its place.
    pub fn finish(&mut self, finished: Finished, now: UnixTime) -> Vec<Job> {
        let (endpoint, exchange) = (finished.target.endpoint.seq, &finished.exchange);
        let lane = self.lanes.entry(endpoint).or_default();
        lane.in_flight -= 1;
        lane.ahead = if exchange.response.status.is_some() { (lane.ahead + 1).min(MAX_AHEAD) } else { 0 };
        // A request that was already in flight when the pause began says nothing new.
        if lane.pause.is_none_or(|(_, end)| exchange.began >= end) {
            let last = lane.pause.map_or(Duration::ZERO, |(length, _)| length);
            lane.pause = exchange.response.pause(last).map(|length| (length, now + length));
        }
        self.finished.push(finished);
        let mut starting = Vec::new();
        self.advance(endpoint, now, &mut starting);
        starting
    }

    /// Gives the jobs whose pause has ended, and forgets idle lanes.
    pub fn tick(&mut self, now: UnixTime) -> Vec<Job> {
        let mut starting = Vec::new();
        for endpoint in self.lanes.keys().copied().collect::<Vec<_>>() {
            self.advance(endpoint, now, &mut starting);
        }
        let is_remembered = |lane: &Lane| lane.pause.is_some_and(|(length, end)| now < end + length);
        self.lanes.retain(|_, lane| lane.in_flight > 0 || !lane.waiting.is_empty() || is_remembered(lane));
        starting
    }

    fn advance(&mut self, endpoint: i64, now: UnixTime, starting: &mut Vec<Job>) {
        let Some(lane) = self.lanes.get_mut(&endpoint) else { return };
        let limit = lane.pause.map_or(self.concurrency, |(_, end)| usize::from(now >= end));
        let count = limit.saturating_sub(lane.in_flight).min(lane.waiting.len());
        lane.in_flight += count;
        starting.extend(lane.waiting.drain(..count));
    }

    /// What is waiting goes back, to be claimed again and so checked again.
    pub fn note_routing(&mut self, version: i64) {
        if version > self.routing {
            self.routing = version;
            self.release_waiting();
        }
    }

    pub fn release_waiting(&mut self) {
        for lane in self.lanes.values_mut() {
            self.released.extend(take(&mut lane.waiting).into_iter().map(|job| job.lease));
        }
    }

    /// The database has these leases' results, or has them back.
    pub fn settle(&mut self, leases: impl Iterator<Item = Lease>) {
        for lease in leases {
            if let Entry::Occupied(held) = self.held.entry((lease.event, lease.endpoint))
                && held.get().lease == lease
            {
                let held = held.remove();
                self.held_bytes -= held.bytes;
                self.released.extend(held.successor);
            }
        }
    }

    pub fn held(&self) -> Vec<Lease> {
        self.held.values().map(|held| held.successor.unwrap_or(held.lease)).collect()
    }

    /// Whether there is something for the loop to claim or to give back.
    pub fn needs_turn(&self) -> bool {
        !self.released.is_empty() || self.backlogged.iter().any(|&endpoint| self.room(endpoint) > 0)
    }

    /// Whether all that is left, if anything, waits for a pause to end.
    pub fn is_quiet(&self) -> bool {
        self.finished.is_empty() && !self.needs_turn() && self.lanes.values().all(|lane| lane.in_flight == 0)
    }
}
