//! Which of the events that a worker holds may start, and which it lets go.

use core::mem;

use super::lane::{Crash, Job, Running};
use super::results::Event;
use super::{Action, HANDLER_QUERIES, Isolation, Run, Worker};
use crate::receive::{MAX_HOLD_MILLIS, renewal_interval};
use crate::{Code, Error};

/// The connections that transactional handlers leave for intake and for the worker's own queries.
const SPARE_CONNECTIONS: u64 = 2;
const DEFAULT_CONNECTIONS: u64 = 10;

impl Worker {
    /// Gives back what should no longer start here, gives up on handlers that hang, and frees empty lanes.
    pub(super) fn tidy(&mut self, now: u64) {
        let lease = self.duty.lease_millis;
        let has_lapsed = now >= self.renew_at.saturating_add(lease - renewal_interval(lease));
        let is_promised = matches!(self.isolation, Isolation::Recording | Isolation::Recorded);
        let (is_stopping, results, schedule) = (self.is_stopping, &mut self.results, &self.options.schedule);
        self.lanes.retain_mut(|lane| {
            if let Some(hung) = lane.running.take_if(|running| now >= running.started_at + MAX_HOLD_MILLIS) {
                let error = Error::new(Code::HandlerFailed, "the handler was still running after 15 minutes.");
                results.push_with(&lane.hold, &hung.job, Event::Failed, error.message(), schedule);
                results.reports.push(Action::Report { namespace: lane.hold.namespace.clone(), id: hung.job.id, error });
            }
            if is_stopping || has_lapsed || now >= lane.start_by {
                let is_kept = is_promised && lane.head().is_some_and(|job| job.crash == Crash::Alone);
                for job in lane.waiting.drain(usize::from(is_kept)..) {
                    results.push(&lane.hold, &job, Event::GivenBack, schedule);
                }
            }
            let is_empty = lane.running.is_none() && lane.waiting.is_empty();
            if is_empty {
                results.free(&lane.hold);
            }
            !is_empty
        });
        if self.lanes.is_empty() && self.loading.is_empty() {
            self.renew_at = u64::MAX;
        }
    }

    pub(super) fn start(&mut self, now: u64) -> Option<Run> {
        let index = match self.isolation {
            Isolation::None => self.choose_lane()?,
            Isolation::Recorded => {
                self.isolation = Isolation::Running;
                self.lane_headed_by(Crash::Alone)?
            }
            _ => return None,
        };
        self.spend(HANDLER_QUERIES);
        self.serial = self.serial.wrapping_add(1);
        let lane = &mut self.lanes[index];
        let mut job = lane.waiting.remove(0);
        let run = Run {
            job: self.serial,
            route: job.route.unwrap_or(0),
            namespace: lane.hold.namespace.clone(),
            id: job.id.clone(),
            token: lane.hold.token.clone(),
            attempt: job.attempts + 1,
            body: mem::take(&mut job.body),
        };
        lane.running = Some(Running { job, number: self.serial, started_at: now });
        Some(run)
    }

    /// The first lane whose event may start. A suspect holds up the others, until it can run alone.
    fn choose_lane(&mut self) -> Option<usize> {
        let running = self.running();
        if running >= self.options.concurrency {
            return None;
        }
        if let Some(index) = self.lane_headed_by(Crash::Suspect) {
            if running == 0 {
                let lane = &mut self.lanes[index];
                lane.waiting[0].crash = Crash::Alone;
                self.results.push(&lane.hold, &lane.waiting[0], Event::Isolated, &self.options.schedule);
                self.isolation = Isolation::Recording;
            }
            return None;
        }
        let routes = &self.duty.routes;
        let is_transactional = |job: &Job| job.route.is_some_and(|route| routes[route].is_transactional);
        let in_use =
            self.lanes.iter().filter(|lane| lane.running.as_ref().is_some_and(|run| is_transactional(&run.job)));
        let allowed = self.duty.connections.unwrap_or(DEFAULT_CONNECTIONS).saturating_sub(SPARE_CONNECTIONS).max(1);
        let has_connection = (in_use.count() as u64) < allowed;
        self.lanes.iter().position(|lane| lane.head().is_some_and(|job| has_connection || !is_transactional(job)))
    }
}
