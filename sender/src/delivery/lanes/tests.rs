use std::cell::Cell;
use std::rc::Rc;

use lacre::UnixTime;
use lacre::send::Response;

use super::{Claimed, Demand, Lanes, Lease, Ticket};
use crate::model::lease::Place;

struct Job {
    lease: Lease,
    is_stale: Rc<Cell<bool>>,
    _ticket: Ticket,
}

impl Claimed for Job {
    fn lease(&self) -> Lease {
        self.lease
    }

    fn is_stale(&self) -> bool {
        self.is_stale.get()
    }
}

/// One endpoint's lane, with the jobs that are in flight.
struct Road {
    lanes: Lanes<Job>,
    flying: Vec<Job>,
    is_stale: Rc<Cell<bool>>,
    now: u64,
}

const fn demand(endpoint: i64, event: i64) -> Demand {
    Demand { owner: 1, endpoint, event, bytes: 100 }
}

impl Road {
    fn new(concurrency: usize) -> Self {
        let mut lanes = Lanes::new(concurrency, 65_536);
        lanes.open();
        Self { lanes, flying: Vec::new(), is_stale: Rc::default(), now: 10_000 }
    }

    fn time(&self) -> UnixTime {
        UnixTime::from_seconds(self.now)
    }

    /// False if there was no room.
    fn claim(&mut self, event: i64, token: i64) -> bool {
        let Some(_ticket) = self.lanes.reserve(demand(1, event)) else { return false };
        let lease = Lease { event, endpoint: 1, token, place: Place(event) };
        let job = Job { lease, is_stale: self.is_stale.clone(), _ticket };
        self.flying.extend(self.lanes.admit(vec![job], self.time()));
        true
    }

    fn answer(&mut self, status: Option<u16>) -> Lease {
        let lease = self.flying.remove(0).lease;
        self.flying.extend(self.lanes.finish(1, &Response { status, retry_after: None }, self.time(), self.time()));
        lease
    }

    fn tick_at(&mut self, now: u64) -> Vec<i64> {
        self.now = now;
        self.flying.extend(self.lanes.tick(self.time()));
        self.flying.iter().map(|job| job.lease.event).collect()
    }

    fn released(&self) -> Vec<(i64, i64)> {
        self.lanes.released.iter().map(|lease| (lease.event, lease.token)).collect()
    }
}

#[test]
fn each_answer_earns_a_claim_in_advance_and_silence_loses_them() {
    let mut road = Road::new(2);
    assert_eq!([1, 2, 3].map(|event| road.claim(event, 0)), [true, true, false]);
    road.answer(Some(500));
    assert_eq!([3, 4, 5].map(|event| road.claim(event, 0)), [true, true, false]);
    assert_eq!(road.tick_at(road.now), [2, 3]);
    road.answer(None);
    assert!(!road.claim(5, 0));
}

#[test]
fn a_new_event_waits_behind_a_backlog_and_backlogs_take_turns() {
    let mut lanes = Road::new(200).lanes;
    lanes.note_backlogs([1, 2, 3]);
    assert!(lanes.reserve_new(demand(1, 9)).is_none() && lanes.reserve_new(demand(4, 9)).is_some());
    assert_eq!(lanes.take_wanted(), [(1, 200), (2, 56)]);
    lanes.note_backlogs([1, 2]);
    assert_eq!(lanes.take_wanted(), [(3, 200), (1, 56)]);
}

#[test]
fn a_backlog_that_the_budget_refused_asks_for_no_turn_until_there_is_room() {
    let mut lanes = Road::new(1000).lanes;
    let tickets: Vec<_> =
        (0..).map_while(|event| lanes.reserve(Demand { bytes: 1 << 20, ..demand(1, event) })).collect();
    lanes.note_backlogs([1]);
    assert!(!lanes.needs_turn() && lanes.take_wanted().is_empty());
    drop(tickets);
    assert!(lanes.needs_turn());
}

#[test]
fn an_overload_pauses_the_lane_for_its_length_even_if_the_clock_steps_back() {
    let mut road = Road::new(4);
    road.claim(1, 0);
    road.answer(Some(429));
    assert_eq!([2, 3].map(|event| road.claim(event, 0)), [true, false]);
    assert_eq!([road.tick_at(6400), road.tick_at(6401)], [vec![], vec![2]]);
}

#[test]
fn what_waits_goes_back_when_it_is_stale_or_the_lanes_close() {
    for is_closing in [false, true] {
        let mut road = Road::new(1);
        road.claim(1, 0);
        road.answer(Some(200));
        assert!(road.claim(2, 0) && road.claim(3, 0));
        if is_closing {
            road.lanes.close()
        } else {
            road.is_stale.set(true)
        }
        assert_eq!((road.tick_at(road.now), road.released()), (vec![2], vec![(3, 0)]));
        assert_eq!(road.lanes.released[0].place, Place(3));
    }
}

#[test]
fn two_claims_on_one_delivery_never_run_together() {
    let mut road = Road::new(4);
    assert!(road.claim(1, 10) && road.claim(1, 11));
    assert_eq!((road.flying.len(), road.lanes.held()[0].token), (1, 11));
    let lease = road.answer(Some(500));
    assert_eq!(road.released(), []);
    road.lanes.forget([lease].into_iter());
    assert_eq!((road.released(), road.lanes.held().len()), (vec![(1, 11)], 0));
}

#[test]
fn a_postponed_job_starts_again_after_a_second() {
    let mut road = Road::new(4);
    road.claim(1, 0);
    road.lanes.postpone(road.flying.remove(0), road.time());
    assert!(road.lanes.is_quiet());
    assert_eq!([road.tick_at(10_000), road.tick_at(10_001)], [vec![], vec![1]]);
}
