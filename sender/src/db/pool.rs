//! Connections, kept apart by purpose so that a slow list never holds one that a publish needs.
//!
//! sqlx's pool pings each connection that comes back, with no time limit, so one whose peer has
//! gone silent would keep its place for good.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::lock::lock;
use crate::{Error, Result};

/// How long to wait for a connection, or for SQLite's write lock.
pub(super) const WAIT: Duration = Duration::from_secs(10);

/// What a connection is for. It decides the pool, the kind of transaction and the time limit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A transaction that publishers wait on.
    Publish,
    /// A transaction of the delivery loop. Its commit is not synced: if the power fails, an event is sent again.
    Deliver,
    /// Any other transaction.
    Change,
    /// A transaction with no time limit.
    Migrate,
    /// Quick reads that publishing or delivery waits on.
    Look,
    /// Reads that may be slow, from one snapshot.
    Read,
}

pub(super) struct Pool<C> {
    seats: Arc<Semaphore>,
    idle: Arc<Mutex<Vec<(C, Instant)>>>,
}

/// The right to have one connection open. Dropping it frees the place.
pub(super) struct Seat<C> {
    idle: Arc<Mutex<Vec<(C, Instant)>>>,
    _permit: OwnedSemaphorePermit,
}

impl<C> Pool<C> {
    pub fn new(size: usize) -> Self {
        Self { seats: Arc::new(Semaphore::new(size)), idle: Arc::default() }
    }

    pub async fn seat(&self) -> Result<Seat<C>> {
        let permit = tokio::time::timeout(WAIT, self.seats.clone().acquire_owned()).await;
        let permit = permit.ok().and_then(Result::ok).ok_or(Error::from(sqlx::Error::PoolTimedOut))?;
        Ok(Seat { idle: self.idle.clone(), _permit: permit })
    }
}

impl<C> Seat<C> {
    /// The connection that was used last, and how long ago.
    pub fn take_idle(&self) -> Option<(C, Duration)> {
        lock(&self.idle).pop().map(|(connection, since)| (connection, since.elapsed()))
    }

    /// For when one was found dead, since the others then are too.
    pub fn close_idle(&self) {
        lock(&self.idle).clear();
    }

    pub fn give_back(&self, connection: C) {
        lock(&self.idle).push((connection, Instant::now()));
    }
}
