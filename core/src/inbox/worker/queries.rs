//! What a worker asks of the store, and when.

use alloc::format;
use alloc::string::String;

use super::lane::{self, Crash};
use super::{HANDLER_QUERIES, Isolation, PASSED_OVER_MILLIS, RECORD_QUERIES, Worker};
use crate::inbox::order::MAX_STATES;
use crate::inbox::wire::{Object, WHOLE, array};
use crate::inbox::{Operation, sqlite_statements};

/// The statements have the same bound.
const MAX_TAKE_EVENTS: usize = 256;
const MAX_TAKE_BYTES: u64 = 4 << 20;
const MAX_HELD_BYTES: usize = 16 << 20;

const LOCAL_POLL_MILLIS: u64 = 40;
const POLL_MILLIS: u64 = 200;
const LISTENING_POLL_MILLIS: u64 = 1000;
const CHORES_EVERY_MILLIS: u64 = 60_000;

impl Worker {
    pub(super) fn choose_query(&mut self, now: u64) -> Option<(Operation, String)> {
        if now >= self.renew_at && !self.lanes.is_empty() && self.can_afford(sqlite_statements(Operation::Renew)) {
            let lanes = array(&mut self.lanes.iter().map(|lane| lane.hold.lane_json().end()));
            let jobs = self.lanes.iter().flat_map(|lane| lane.jobs().map(|job| lane.hold.job_json(job).end()));
            let mut input = Object::new();
            input.number("lease", self.duty.lease_millis).raw("lanes", &lanes);
            // Renewing for ever, on a store slower than the lease, would record nothing.
            if self.query != Operation::Renew || self.results.is_empty() {
                return Some((Operation::Renew, input.raw("events", &array(&mut { jobs })).end()));
            }
        }
        if !self.loading.is_empty() {
            return Some((Operation::Load, lane::load_input(&self.loading, MAX_STATES)));
        }
        let wanted = self.wanted(now);
        // Recording before a take frees lanes for it. On a budget, one record serves all that were taken.
        let is_time = now >= self.record_at || wanted > 0 && self.query != Operation::Record;
        // A result's own lease is not renewed, so it may not wait past a renewal.
        let can_spare =
            self.duty.queries.is_none() || self.query == Operation::Renew && self.can_afford(RECORD_QUERIES);
        if !self.results.is_empty() && (self.running() == 0 || is_time && can_spare) {
            self.record_at = u64::MAX;
            return Some((Operation::Record, self.results.input(self.duty.keep_millis)));
        }
        if self.is_stopping {
            return None;
        }
        if now >= self.chores_at {
            self.chores_at = now + CHORES_EVERY_MILLIS;
            self.chores.clear();
            self.plan_sweep();
            self.chores.push((Operation::PassedOver, self.served().number("within", PASSED_OVER_MILLIS).end()));
        }
        // A long sweep takes turns with the events.
        let is_chore_time = wanted == 0 || !matches!(self.query, Operation::Sweep | Operation::Record);
        if is_chore_time
            && self.can_afford(sqlite_statements(Operation::Sweep))
            && let Some(chore) = self.chores.pop()
        {
            return Some(chore);
        }
        let poll = if self.duty.is_local {
            LOCAL_POLL_MILLIS
        } else if self.is_listening {
            LISTENING_POLL_MILLIS
        } else {
            POLL_MILLIS
        };
        if wanted > 0 {
            (self.is_dry, self.poll_at) = (true, now + poll);
            return Some((Operation::Take, self.take_input(wanted)));
        }
        if self.is_dry && !self.duty.drains && now >= self.poll_at.min(self.retry_at) {
            self.poll_at = now + poll;
            self.retry_at = if now >= self.retry_at { u64::MAX } else { self.retry_at };
            return Some((Operation::Peek, self.served().end()));
        }
        None
    }

    /// How many events to take now.
    fn wanted(&mut self, now: u64) -> usize {
        if self.is_dry
            || self.is_stopping
            || self.isolation != Isolation::None
            || self.lane_headed_by(Crash::Suspect).is_some()
        {
            return 0;
        }
        if let Some(left) = self.duty.queries {
            let affordable = left.saturating_sub(
                sqlite_statements(Operation::Take) + sqlite_statements(Operation::Load) + RECORD_QUERIES,
            ) / HANDLER_QUERIES;
            return if self.lanes.is_empty() { (affordable as usize).min(MAX_TAKE_EVENTS) } else { 0 };
        }
        let waiting = self.lanes.iter().flat_map(|lane| &lane.waiting);
        let (count, bytes) = waiting.fold((0, 0), |(count, bytes), job| (count + 1, bytes + job.body.len()));
        let ahead = self.pace.ahead(now);
        let to_stay_ahead = if count <= ahead / 2 { ahead - count } else { 0 };
        let to_fill_slots = self.options.concurrency.saturating_sub(self.lanes.len());
        if bytes < MAX_HELD_BYTES { to_stay_ahead.max(to_fill_slots).min(MAX_TAKE_EVENTS) } else { 0 }
    }

    fn served(&self) -> Object {
        let reach = if self.duty.is_prefix { self.duty.namespace.chars().count() as u64 } else { WHOLE };
        let mut input = Object::new();
        input.text("namespace", &self.duty.namespace).number("reach", reach);
        input
    }

    pub(super) fn plan_sweep(&mut self) {
        let input = self.served().number_or_null("retention", self.options.retention_millis).end();
        self.chores.push((Operation::Sweep, input));
    }

    /// Several events of a lane come at once while that leaves a lane for each handler. A store goes deeper if the
    /// oldest events are in fewer lanes.
    fn take_input(&mut self, events: usize) -> String {
        self.serial = self.serial.wrapping_add(1);
        self.take_token = format!("{}-{}", self.duty.token, u64::from(self.serial));
        let mut input = self.served();
        input.text("token", &self.take_token).number("lease", self.duty.lease_millis).number("events", events as u64);
        let depth = if self.duty.queries.is_some() { events } else { (events / self.options.concurrency).max(1) };
        input.number("depth", depth as u64).number("bytes", MAX_TAKE_BYTES).end()
    }
}
