//! What this process holds for each endpoint. It does no I/O, and takes the time as an argument.
//!
//! A delivery goes through it in this order:
//!
//! 1. [`reserve`](Lanes::reserve) room for it, and claim it in the database.
//! 2. [`admit`](Lanes::admit) it. That, `finish` and [`tick`](Lanes::tick) each give the jobs to start now.
//! 3. [`finish`](Lanes::finish) it when its attempt ends, or [`postpone`](Lanes::postpone) it.
//! 4. [`forget`](Lanes::forget) its lease once the database has the result, or has it back from `released`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use lacre::UnixTime;
use lacre::send::Response;

use super::budget::{Budget, Demand, Ticket};
use crate::model::lease::Lease;

/// Results pile up while the database is down. Past this many leases, nothing more is taken on.
const MAX_LEASES: usize = 16_384;

/// How many claims an endpoint may earn beyond those in flight, at one for each answer.
const MAX_AHEAD: usize = 512;

/// The most that one transaction claims.
const MAX_CLAIMED: usize = 256;

const POSTPONEMENT: Duration = Duration::from_secs(1);

/// A claimed delivery, as far as a lane cares.
pub(crate) trait Claimed {
    fn lease(&self) -> Lease;
    /// Whether its endpoint or its route has changed since it was claimed.
    fn is_stale(&self) -> bool;
}

pub(crate) struct Lanes<J> {
    concurrency: usize,
    budget: Budget,
    lanes: HashMap<i64, Lane<J>>,
    /// By event and endpoint, each lease whose end is not in the database yet.
    held: HashMap<(i64, i64), Held>,
    /// Endpoints that may have due deliveries in the database, each with the last one that found no room.
    backlogged: BTreeMap<i64, Option<Demand>>,
    /// The endpoint that was claimed for last, so that each has its turn.
    last_served: i64,
    is_open: bool,
    /// Leases to give back.
    pub released: Vec<Lease>,
}

struct Lane<J> {
    waiting: VecDeque<J>,
    in_flight: usize,
    ahead: usize,
    /// After an overload: the last pause, and when it ends. Until another answer comes, one request
    /// goes at a time.
    pause: Option<(Duration, UnixTime)>,
}

struct Held {
    lease: Lease,
    /// A newer claim on the same delivery, made after a recovery or an outage. It goes back once this
    /// one is forgotten, so that the two never run together.
    successor: Option<Lease>,
}

impl<J> Default for Lane<J> {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), in_flight: 0, ahead: 0, pause: None }
    }
}

impl<J: Claimed> Lanes<J> {
    /// They start closed.
    pub fn new(concurrency: usize, sockets: usize) -> Self {
        Self {
            concurrency,
            budget: Budget::new(sockets),
            lanes: HashMap::new(),
            held: HashMap::new(),
            backlogged: BTreeMap::new(),
            last_served: 0,
            is_open: false,
            released: Vec::new(),
        }
    }

    pub fn open(&mut self) {
        self.is_open = true;
    }

    /// Takes on nothing more, and gives back what has not started.
    pub fn close(&mut self) {
        self.is_open = false;
        for lane in self.lanes.values_mut() {
            self.released.extend(lane.waiting.drain(..).map(|job| job.lease()));
        }
    }

    /// For a delivery that is due in the database. If there is no room, its endpoint is backlogged until there is.
    pub fn reserve(&mut self, demand: Demand) -> Option<Ticket> {
        let ticket = self.take_ticket(demand);
        if ticket.is_none() {
            self.backlogged.insert(demand.endpoint, Some(demand));
        }
        ticket
    }

    /// For a delivery that is being published. There is no room behind a backlog, which it must not starve.
    pub fn reserve_new(&self, demand: Demand) -> Option<Ticket> {
        if self.backlogged.contains_key(&demand.endpoint) { None } else { self.take_ticket(demand) }
    }

    fn take_ticket(&self, demand: Demand) -> Option<Ticket> {
        if self.room(demand.endpoint) > 0 { self.budget.take(demand) } else { None }
    }

    fn room(&self, endpoint: i64) -> usize {
        let limit = match self.lanes.get(&endpoint) {
            _ if !self.is_open || self.held.len() >= MAX_LEASES => 0,
            Some(Lane { pause: Some(_), .. }) => 1,
            lane => self.concurrency + lane.map_or(0, |lane| lane.ahead),
        };
        limit.saturating_sub(self.budget.deliveries_held(endpoint))
    }

    fn room_for_backlog(&self, endpoint: i64, refused: Option<&Demand>) -> usize {
        if refused.is_none_or(|demand| self.budget.has_room(demand)) { self.room(endpoint) } else { 0 }
    }

    pub fn note_backlogs(&mut self, endpoints: impl IntoIterator<Item = i64>) {
        if self.is_open {
            endpoints.into_iter().for_each(|endpoint| _ = self.backlogged.entry(endpoint).or_default());
        }
    }

    /// How many to claim for which endpoints. They count as caught up until told otherwise.
    pub fn take_wanted(&mut self) -> Vec<(i64, usize)> {
        let (mut wanted, mut left) = (Vec::new(), MAX_CLAIMED);
        let in_turn = self.backlogged.range(self.last_served + 1..).chain(self.backlogged.range(..=self.last_served));
        for (&endpoint, refused) in in_turn {
            let count = self.room_for_backlog(endpoint, refused.as_ref()).min(left);
            wanted.extend((count > 0).then_some((endpoint, count)));
            left -= count;
            if left == 0 {
                break;
            }
        }
        for &(endpoint, _) in &wanted {
            self.backlogged.remove(&endpoint);
            self.last_served = endpoint;
        }
        wanted
    }

    pub fn admit(&mut self, jobs: Vec<J>, now: UnixTime) -> Vec<J> {
        let mut starting = Vec::new();
        for job in jobs {
            let lease = job.lease();
            match self.held.entry((lease.event, lease.endpoint)) {
                Entry::Occupied(mut held) => held.get_mut().successor = Some(lease),
                Entry::Vacant(place) => {
                    place.insert(Held { lease, successor: None });
                    self.lanes.entry(lease.endpoint).or_default().waiting.push_back(job);
                    self.advance(lease.endpoint, now, &mut starting);
                }
            }
        }
        starting
    }

    /// Takes the answer to an attempt that `began` then.
    pub fn finish(&mut self, endpoint: i64, response: &Response, began: UnixTime, now: UnixTime) -> Vec<J> {
        let lane = self.lanes.entry(endpoint).or_default();
        lane.in_flight -= 1;
        lane.ahead = if response.status.is_some() { (lane.ahead + 1).min(MAX_AHEAD) } else { 0 };
        // A request that was already in flight when the pause began says nothing new.
        if lane.pause.is_none_or(|(_, end)| began >= end) {
            let last = lane.pause.map_or(Duration::ZERO, |(length, _)| length);
            lane.pause = response.pause(last).map(|length| (length, now + length));
        }
        let mut starting = Vec::new();
        self.advance(endpoint, now, &mut starting);
        starting
    }

    /// Takes back a job that could not be attempted. It is first in its lane again after a second.
    pub fn postpone(&mut self, job: J, now: UnixTime) {
        let endpoint = job.lease().endpoint;
        let lane = self.lanes.entry(endpoint).or_default();
        lane.in_flight -= 1;
        lane.pause = Some((POSTPONEMENT, now + POSTPONEMENT));
        lane.waiting.push_front(job);
        self.advance(endpoint, now, &mut Vec::new());
    }

    /// Starts the jobs whose pause has ended, gives back the stale ones, and drops idle lanes.
    pub fn tick(&mut self, now: UnixTime) -> Vec<J> {
        let mut starting = Vec::new();
        for endpoint in self.lanes.keys().copied().collect::<Vec<_>>() {
            self.advance(endpoint, now, &mut starting);
        }
        let is_remembered = |lane: &Lane<J>| lane.pause.is_some_and(|(length, end)| now < end + length);
        self.lanes.retain(|_, lane| lane.in_flight > 0 || !lane.waiting.is_empty() || is_remembered(lane));
        starting
    }

    fn advance(&mut self, endpoint: i64, now: UnixTime, starting: &mut Vec<J>) {
        let Some(lane) = self.lanes.get_mut(&endpoint) else { return };
        // If the clock has stepped back, a pause must still not outlast its length.
        lane.pause = lane.pause.map(|(length, end)| (length, end.min(now + length)));
        let limit = lane.pause.map_or(self.concurrency, |(_, end)| usize::from(now >= end));
        loop {
            // A stale job goes back, to be claimed again and so checked again.
            if let Some(job) = lane.waiting.pop_front_if(|job| !self.is_open || job.is_stale()) {
                self.released.push(job.lease());
            } else if let Some(job) = lane.waiting.pop_front_if(|_| lane.in_flight < limit) {
                lane.in_flight += 1;
                starting.push(job);
            } else {
                return;
            }
        }
    }

    pub fn forget(&mut self, leases: impl Iterator<Item = Lease>) {
        for lease in leases {
            if let Entry::Occupied(held) = self.held.entry((lease.event, lease.endpoint))
                && held.get().lease == lease
            {
                self.released.extend(held.remove().successor);
            }
        }
    }

    /// The leases to renew.
    pub fn held(&self) -> Vec<Lease> {
        self.held.values().map(|held| held.successor.unwrap_or(held.lease)).collect()
    }

    pub fn waiting(&self) -> impl Iterator<Item = &J> {
        self.lanes.values().flat_map(|lane| &lane.waiting)
    }

    /// Whether there is something to claim or to give back.
    pub fn needs_turn(&self) -> bool {
        let has_room = |(&endpoint, refused): (_, &Option<_>)| self.room_for_backlog(endpoint, refused.as_ref()) > 0;
        !self.released.is_empty() || self.backlogged.iter().any(has_room)
    }

    /// Whether all that is left, if anything, waits for a pause to end.
    pub fn is_quiet(&self) -> bool {
        !self.needs_turn() && self.lanes.values().all(|lane| lane.in_flight == 0)
    }
}

#[cfg(test)]
mod tests;
