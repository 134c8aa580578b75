//! The workers that send what is in the lanes, and the results that they leave for the loop to record.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use bytes::Bytes;
use lacre::UnixTime;
use lacre::send::{Outcome, Verdict};
use tokio::sync::Notify;

use super::budget::Ticket;
use super::destination::Destination;
use super::fault::Fault;
use super::lanes::{Claimed, Lanes};
use super::transport::{Exchange, Transport};
use crate::lock::lock;
use crate::metrics::Metrics;
use crate::model::lease::Lease;
use crate::routing::{Routes, Target};
use crate::vault::Vault;
use crate::{Error, Result, Settings, ids};

/// The most results that one transaction records.
pub(crate) const MAX_RECORDED: usize = 1024;

/// A claimed delivery.
pub(crate) struct Job {
    pub lease: Lease,
    pub event_id: String,
    pub created_at: UnixTime,
    /// It holds the payload.
    pub ticket: Ticket,
    pub target: Arc<Target>,
    /// The routes of the event's organization, by which it was found eligible.
    pub source: Arc<Routes>,
    /// How many attempts of the schedule it has had.
    pub tries: i64,
    pub is_notice: bool,
}

/// An attempt to be recorded.
pub(crate) struct Finished {
    pub event: i64,
    pub target: Arc<Target>,
    pub tag: String,
    pub exchange: Exchange,
    /// `None` for a resend, which is outside the retry schedule.
    pub lease: Option<Lease>,
    pub tries: i64,
    pub retry_at: Option<UnixTime>,
}

/// By endpoint, the attempts that its health has yet to hear of.
#[derive(Default)]
pub(crate) struct Outcomes(pub HashMap<i64, Vec<Outcome>>);

pub(crate) struct State {
    pub lanes: Lanes<Job>,
    pub finished: Vec<Finished>,
    pub outcomes: Outcomes,
}

pub(crate) struct Dispatcher {
    /// Told when there is something for the loop to do.
    pub wake: Notify,
    state: Mutex<State>,
    transport: Transport,
    settings: Arc<Settings>,
    vault: Arc<Vault>,
    metrics: Arc<Metrics>,
    /// The second in which a fault of our own was last logged.
    complained_at: AtomicU64,
}

impl Claimed for Job {
    fn lease(&self) -> Lease {
        self.lease
    }

    fn is_stale(&self) -> bool {
        self.target.freshness.is_stale() || self.source.freshness.is_stale()
    }
}

impl State {
    /// Whether the loop should go on with no wait.
    pub fn needs_turn(&self) -> bool {
        self.finished.len() >= MAX_RECORDED || self.lanes.needs_turn()
    }
}

impl Finished {
    pub fn unscheduled(event: i64, target: Arc<Target>, exchange: Exchange) -> Self {
        Self { event, target, tag: ids::random("", 8), exchange, lease: None, tries: 0, retry_at: None }
    }

    pub fn url(&self) -> &str {
        self.target.destination.get().and_then(|built| built.as_ref().ok()).map_or("", |destination| &destination.url)
    }
}

impl Outcomes {
    pub fn add(&mut self, finished: &Finished, event_created_at: UnixTime) {
        let Finished { event, target, exchange: Exchange { began, response, .. }, .. } = finished;
        let outcomes = self.0.entry(target.endpoint.seq).or_default();
        // Of successes in a row, only the latest matters.
        let is_superseded = |last: &mut Outcome| response.is_success() && last.response.is_success();
        let began = outcomes.pop_if(is_superseded).map_or(*began, |last| last.began.max(*began));
        outcomes.push(Outcome { began, response: *response, event: *event, event_created_at });
    }

    /// Puts back those that could not be recorded, in front of any that came since.
    pub fn restore(&mut self, earlier: Self) {
        earlier
            .0
            .into_iter()
            .for_each(|(endpoint, outcomes)| drop(self.0.entry(endpoint).or_default().splice(..0, outcomes)));
    }
}

impl Dispatcher {
    pub fn new(settings: Arc<Settings>, vault: Arc<Vault>, metrics: Arc<Metrics>) -> Result<Self> {
        let lanes = Lanes::new(settings.endpoint_concurrency, settings.open_files / 2);
        Ok(Self {
            wake: Notify::new(),
            state: Mutex::new(State { lanes, finished: Vec::new(), outcomes: Outcomes::default() }),
            transport: Transport::new(&settings)?,
            settings,
            vault,
            metrics,
            complained_at: AtomicU64::new(0),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Takes deliveries whose claims have committed, and word of endpoints with more in the database.
    pub fn hand_over(self: &Arc<Self>, jobs: Vec<Job>, backlogged: Vec<i64>) {
        let (starting, needs_loop) = {
            let (lanes, has_backlog) = (&mut self.state().lanes, !backlogged.is_empty());
            lanes.note_backlogs(backlogged);
            (lanes.admit(jobs, (self.settings.clock)()), has_backlog || !lanes.released.is_empty())
        };
        self.start(starting);
        if needs_loop {
            self.wake.notify_one();
        }
    }

    pub fn tick(self: &Arc<Self>) {
        let starting = self.state().lanes.tick((self.settings.clock)());
        self.start(starting);
    }

    /// One attempt. It fails only by a fault of the sender's own, which is logged.
    pub async fn send(&self, target: &Target, event_id: &str, payload: Bytes) -> Result<Exchange> {
        let (Target { endpoint, sealed, .. }, now) = (target, (self.settings.clock)());
        let destination = target.destination.get_or_init(|| match self.vault.open(&endpoint.id, sealed) {
            Ok(secrets) => Ok(Destination::new(endpoint, &secrets, &self.settings)),
            Err(error) => Err(Fault::Ours(error.to_string())),
        });
        let sent = match destination {
            Ok(destination) => self.transport.send(destination, event_id, payload, now).await,
            Err(fault) => Err(fault.to_string()),
        };
        match &sent {
            Ok(Exchange { response, failure, duration, .. }) => {
                self.metrics.note_attempt(
                    response.is_success(),
                    failure.as_ref().map(|(failure, _)| *failure),
                    *duration,
                );
            }
            Err(reason) => {
                self.metrics.postponed.inc();
                if self.complained_at.swap(now.seconds(), Ordering::Relaxed) != now.seconds() {
                    tracing::error!(
                        endpoint = endpoint.id,
                        reason,
                        "the sender cannot make attempts, and postpones them"
                    );
                }
            }
        }
        sent.map_err(Error::Setup)
    }

    fn start(self: &Arc<Self>, jobs: Vec<Job>) {
        jobs.into_iter().for_each(|job| drop(tokio::spawn(self.clone().work(job))));
    }

    /// Sends one job, then its lane's next for as long as there is one.
    async fn work(self: Arc<Self>, mut job: Job) {
        loop {
            let payload = job.ticket.payload.get().expect("a job is made with its payload").clone();
            let mut starting = match self.send(&job.target, &job.event_id, payload).await {
                Ok(exchange) => self.finish(job, exchange),
                Err(_) => {
                    self.state().lanes.postpone(job, (self.settings.clock)());
                    Vec::new()
                }
            };
            self.wake.notify_one();
            let Some(next) = starting.pop() else { return };
            self.start(starting);
            job = next;
        }
    }

    fn finish(&self, job: Job, exchange: Exchange) -> Vec<Job> {
        let (Job { lease, event_id, created_at, ticket, target, tries, is_notice, .. }, now) =
            (job, (self.settings.clock)());
        drop(ticket);
        let retry_at = match self.settings.retry.judge(&exchange.response, tries as usize, now, rand::random()) {
            Verdict::RetryAt(time) => Some(time),
            Verdict::Delivered => None,
            Verdict::Exhausted => {
                self.metrics.exhausted.inc();
                tracing::debug!(event = event_id, endpoint = target.endpoint.id, "a delivery failed for the last time");
                None
            }
        };
        let finished = Finished {
            lease: Some(lease),
            tries: tries + 1,
            retry_at,
            ..Finished::unscheduled(lease.event, target, exchange)
        };
        let mut state = self.state();
        let starting = state.lanes.finish(lease.endpoint, &finished.exchange.response, finished.exchange.began, now);
        if !is_notice {
            state.outcomes.add(&finished, created_at);
        }
        state.finished.push(finished);
        starting
    }
}
