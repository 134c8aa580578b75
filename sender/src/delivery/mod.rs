//! Getting due deliveries to their endpoints.
//!
//! Claimed deliveries wait in a [lane](lanes) for each endpoint, where workers send them. One loop
//! does all of the database's part: it records results, renews leases and claims more, in batches.

pub(crate) mod failure;
mod guard;
mod lanes;
mod run;
mod transport;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bytes::Bytes;
use lacre::UnixTime;
use lacre::send::Verdict;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

use self::lanes::Lanes;
use self::transport::{Exchange, Transport};
use crate::ledger::queue::Lease;
use crate::routing::Target;
use crate::{Result, Sender, Settings, ids};

/// A claimed delivery.
pub(crate) struct Job {
    pub lease: Lease,
    pub event_id: String,
    pub payload: Bytes,
    pub target: Arc<Target>,
    /// How many attempts of the schedule it has had.
    pub tries: i64,
    /// The routing version under which it was found eligible.
    pub version: i64,
}

/// An attempt to be recorded.
pub(crate) struct Finished {
    pub event: i64,
    pub target: Arc<Target>,
    pub tag: String,
    pub exchange: Exchange,
    /// Of the lease that it ran under.
    pub token: Option<i64>,
    pub tries: i64,
    pub retry_at: Option<UnixTime>,
}

impl Finished {
    fn lease(&self) -> Option<Lease> {
        self.token.map(|token| Lease { event: self.event, endpoint: self.target.endpoint.seq, token })
    }

    /// An attempt outside the retry schedule.
    pub fn unscheduled(event: i64, target: Arc<Target>, exchange: Exchange) -> Self {
        Self { event, target, tag: ids::random("", 8), exchange, token: None, tries: 0, retry_at: None }
    }
}

pub(crate) struct Engine {
    /// Attempts that failed, and that succeeded.
    pub attempts: [AtomicU64; 2],
    transport: Transport,
    lanes: Mutex<Lanes>,
    wake: Notify,
    running: tokio::sync::Mutex<()>,
    last_turn: Mutex<Option<Instant>>,
    resends: Mutex<HashMap<i64, Arc<Semaphore>>>,
    concurrency: usize,
}

impl Engine {
    pub fn new(settings: &Settings) -> Result<Self> {
        Ok(Self {
            attempts: Default::default(),
            transport: Transport::new(settings)?,
            lanes: Mutex::new(Lanes::new(settings.endpoint_concurrency)),
            wake: Notify::new(),
            running: Default::default(),
            last_turn: Mutex::default(),
            resends: Mutex::default(),
            concurrency: settings.endpoint_concurrency,
        })
    }

    /// How many new deliveries for this endpoint could skip the queue in the database.
    pub fn room_for_new(&self, endpoint: i64) -> usize {
        self.lanes().room_for_new(endpoint)
    }

    /// From now on, nothing is sent that was found eligible under an older version.
    pub fn note_routing(&self, version: i64) {
        self.lanes().note_routing(version);
        self.wake.notify_one();
    }

    pub fn permit_resend(&self, endpoint: i64) -> Option<OwnedSemaphorePermit> {
        let mut resends = lock(&self.resends);
        resends.retain(|_, permits| Arc::strong_count(permits) > 1);
        resends
            .entry(endpoint)
            .or_insert_with(|| Arc::new(Semaphore::new(self.concurrency)))
            .clone()
            .try_acquire_owned()
            .ok()
    }

    fn is_resending(&self) -> bool {
        lock(&self.resends).values().any(|permits| Arc::strong_count(permits) > 1)
    }

    pub async fn send(&self, target: &Target, event_id: &str, payload: Bytes, now: UnixTime) -> Exchange {
        let exchange = self.transport.send(target, event_id, payload, now).await;
        self.attempts[usize::from(exchange.response.is_success())].fetch_add(1, Ordering::Relaxed);
        exchange
    }

    fn lanes(&self) -> MutexGuard<'_, Lanes> {
        lock(&self.lanes)
    }
}

impl Sender {
    /// Takes deliveries that were claimed, and word of endpoints with more in the database.
    pub(crate) fn hand_over(&self, jobs: Vec<Job>, backlogged: Vec<i64>) {
        let engine = &self.0.engine;
        let (starting, needs_loop) = {
            let mut lanes = engine.lanes();
            lanes.note_backlogs(&backlogged);
            (lanes.admit(jobs, self.now()), lanes.needs_turn())
        };
        self.start(starting);
        if needs_loop {
            engine.wake.notify_one();
        }
    }

    fn start(&self, jobs: Vec<Job>) {
        jobs.into_iter().for_each(|job| drop(tokio::spawn(self.clone().work(job))));
    }

    /// Sends one job, then its lane's next for as long as there is one.
    async fn work(self, first: Job) {
        let (engine, mut next) = (&self.0.engine, Some(first));
        while let Some(Job { lease, event_id, payload, target, tries, .. }) = next {
            let exchange = engine.send(&target, &event_id, payload, self.now()).await;
            let now = self.now();
            let retry_at = match self.0.settings.retry.judge(&exchange.response, tries as usize, now, rand::random()) {
                Verdict::RetryAt(time) => Some(time),
                Verdict::Delivered | Verdict::Exhausted => None,
            };
            let finished = Finished {
                token: Some(lease.token),
                tries: tries + 1,
                retry_at,
                ..Finished::unscheduled(lease.event, target, exchange)
            };
            let mut starting = engine.lanes().finish(finished, now);
            engine.wake.notify_one();
            next = starting.pop();
            self.start(starting);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
