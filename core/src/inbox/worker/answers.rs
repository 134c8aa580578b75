//! What a worker makes of the store's answers.

use core::mem;

use super::lane::{self, Crash, Hold, Job, Lane};
use super::results::Event;
use super::{Action, Isolation, PASSED_OVER_MILLIS, START_WITHIN_MILLIS, Worker};
use crate::inbox::filter::type_filter;
use crate::inbox::wire::{fields, lines, number};
use crate::inbox::{Operation, queued_line};
use crate::receive::{best_match, renewal_interval};

/// A sweep that answers this many lines has more to do.
const FULL_SWEEP: usize = 500;

impl Worker {
    /// The store's answer to the query in flight; `None` if it failed, which the host has reported.
    pub fn answer(&mut self, answer: Option<&str>, now: u64) {
        if !mem::take(&mut self.is_asking) {
            return;
        }
        let Some(answer) = answer else { return self.back_off(now) };
        self.failures = 0;
        match self.query {
            Operation::Peek => self.is_dry &= answer.is_empty(),
            Operation::Take => self.read_taken(answer),
            Operation::Load => self.read_loaded(answer, now),
            Operation::Renew => {
                self.renew_at = self.next_renewal();
                for lane in &mut self.lanes {
                    let name = queued_line(&lane.hold.namespace, &lane.hold.lane);
                    if !lines(answer).any(|renewed| renewed == name) {
                        lane.start_by = 0;
                    }
                }
            }
            Operation::Record => self.read_recorded(answer, now),
            Operation::PassedOver => {
                for [namespace, event_type, ..] in lines(answer).map(fields) {
                    if self.route(event_type).is_some() {
                        let mut input = type_filter(namespace, if event_type.is_empty() { "*" } else { event_type });
                        input.text("status", "unhandled").number("within", PASSED_OVER_MILLIS);
                        self.chores.push((Operation::Retry, input.end()));
                    }
                }
            }
            Operation::Sweep if lines(answer).count() >= FULL_SWEEP && self.duty.queries.is_none() => self.plan_sweep(),
            Operation::Retry => self.wake(),
            _ => {}
        }
    }

    /// For the leases that the query in flight took or renewed.
    fn next_renewal(&self) -> u64 {
        self.asked_at + renewal_interval(self.duty.lease_millis)
    }

    fn route(&self, event_type: &str) -> Option<usize> {
        best_match(self.duty.routes.iter().map(|route| route.pattern.as_str()), event_type)
    }

    fn read_taken(&mut self, answer: &str) {
        for [state, seq, place, namespace, id, lane, ..] in lines(answer).map(fields) {
            self.is_dry &= state == "busy";
            if state == "contended" {
                continue;
            }
            let known =
                self.loading.iter().rposition(|known| known.hold.lane == lane && known.hold.namespace == namespace);
            let index = known.unwrap_or_else(|| {
                let mut new = Lane::default();
                new.hold = Hold { namespace: namespace.into(), lane: lane.into(), token: self.take_token.clone() };
                self.loading.push(new);
                self.loading.len() - 1
            });
            let (lane, job) = (
                &mut self.loading[index],
                Job { seq: number(seq), place: number(place), id: id.into(), ..Job::default() },
            );
            lane.is_busy |= state == "busy";
            if state == "held" {
                let at =
                    lane.waiting.iter().take_while(|other| (other.place, other.seq) < (job.place, job.seq)).count();
                lane.waiting.insert(at, job);
            } else {
                self.results.push(&lane.hold, &job, Event::GivenBack, &self.options.schedule);
            }
        }
        // With nothing to start, taking again would only find the same.
        self.is_dry |= !self.loading.is_empty() && self.loading.iter().all(|lane| lane.is_busy);
        self.renew_at = self.renew_at.min(self.next_renewal());
    }

    fn read_loaded(&mut self, answer: &str, now: u64) {
        let mut lanes = mem::take(&mut self.loading);
        let unhandled = lane::load(&mut lanes, answer, &|event_type| self.route(event_type));
        // The process that stored such an event may have a handler for it, and then did not log its type.
        self.results.reports.extend(unhandled.into_iter().map(|event_type| Action::Unhandled(event_type.into())));
        for mut lane in lanes {
            lane.waiting.retain(|job| {
                let event = match job {
                    _ if !job.is_loaded || lane.is_busy => Event::GivenBack,
                    Job { crash: Crash::Alone, .. } => Event::Crashed,
                    Job { route: None, .. } => Event::Unhandled,
                    _ => return true,
                };
                self.results.push(&lane.hold, job, event, &self.options.schedule);
                self.pace.note(now);
                false
            });
            lane.start_by = now + START_WITHIN_MILLIS;
            self.lanes.push(lane);
        }
    }

    fn read_recorded(&mut self, answer: &str, now: u64) {
        let recorded = self.results.read(answer, self.duty.drains);
        self.is_dry &= !recorded.made_way;
        if let Some(wait) = recorded.shortest_wait {
            self.retry_at = self.retry_at.min(now + wait + 1);
        }
        match self.isolation {
            Isolation::Recording if recorded.is_isolated => self.isolation = Isolation::Recorded,
            Isolation::Recording | Isolation::Running if self.results.is_empty() && self.running() == 0 => {
                // If the suspect is still waiting, the store no longer holds it for this worker, so it is given back.
                if let Some(index) = self.lane_headed_by(Crash::Alone) {
                    self.lanes[index].start_by = 0;
                }
                self.isolation = Isolation::None;
            }
            _ => {}
        }
    }

    fn back_off(&mut self, now: u64) {
        self.failures += 1;
        self.resume_at = now + (50 << self.failures.min(5));
        match self.query {
            Operation::Record => self.record_at = now,
            Operation::Renew => {}
            query => {
                if query == Operation::Load {
                    self.read_loaded("", now);
                }
                self.is_dry = false;
                self.is_stopping |= self.duty.drains;
                self.is_unavailable |= self.duty.drains;
            }
        }
    }
}
