use std::any::Any;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use futures_util::future::{BoxFuture, ready};
use lacre::Error;
use lacre::inbox::{self, MemoryInbox};
use lacre::receive::{Claim, Lease, MemoryClaims, Operation, Signal, VOLATILE_RETENTION_SECONDS};

use crate::inbox::{InboxStore, StoreInbox};
use crate::{BoxError, lock};

pub(crate) type Answer<'a, T> = BoxFuture<'a, Result<T, BoxError>>;

/// Remembers which events are being handled and which are done.
pub trait Store: Any + Send + Sync {
    /// Performs one operation, atomically.
    fn run<'a>(
        &'a self,
        operation: Operation,
        claim: Claim<'a>,
        lease: Lease,
    ) -> BoxFuture<'a, Result<Signal, BoxError>>;

    /// How long a done id is kept; none for good.
    fn retention_millis(&self) -> Option<u64> {
        None
    }

    /// As `run`, for a store that never waits or fails, which then pays for no future or timer.
    #[doc(hidden)]
    fn run_now(&self, _: Operation, _: Claim, _: Lease) -> Option<Signal> {
        None
    }

    #[doc(hidden)]
    fn transactions(&self) -> Option<&dyn Transactions> {
        None
    }

    #[doc(hidden)]
    fn inbox(&self) -> Option<&StoreInbox> {
        None
    }
}

/// A store that can run a handler in the transaction that records its id.
pub trait Transactions: Send + Sync {
    /// Opens one and takes the id in it, or else says why not.
    fn begin<'a>(&'a self, claim: Claim<'a>, lease: Lease) -> Answer<'a, Result<Box<dyn OpenTransaction>, Signal>>;

    /// Whether some are open, so that the next may have to wait for a connection.
    fn are_under_way(&self) -> bool;

    /// Whether a handler's `tx` of this type is this store's.
    fn lends(&self, tx: std::any::TypeId) -> bool;
}

/// Dropping it rolls back.
pub trait OpenTransaction: Send + Sync {
    /// The handler's `tx`.
    fn lend(&self) -> Option<Box<dyn Any + Send>>;
    fn commit<'a>(self: Box<Self>, claim: Claim<'a>) -> Answer<'a, ()>;
    fn rollback(self: Box<Self>) -> Answer<'static, ()>;
}

/// Claims in this process's memory: by default 100,000 done ids, for 35 days. A restart or a second
/// process defeats it. Clones share everything.
#[derive(Clone)]
pub struct MemoryStore {
    memory: Arc<Memory>,
    inbox: StoreInbox,
}

struct Memory {
    claims: Mutex<MemoryClaims>,
    inbox: Mutex<MemoryInbox>,
}

impl MemoryStore {
    /// Keeps `capacity` done ids, each for `retention`.
    pub fn new(capacity: usize, retention: Duration) -> Result<Self, Error> {
        MemoryClaims::new(Some(capacity as f64), retention.as_secs_f64()).map(Self::of)
    }

    fn of(claims: MemoryClaims) -> Self {
        let memory = Arc::new(Memory { claims: Mutex::new(claims), inbox: Mutex::default() });
        Self { inbox: StoreInbox::new(memory.clone()), memory }
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::of(MemoryClaims::new(None, VOLATILE_RETENTION_SECONDS.into()).expect("the defaults are in range"))
    }
}

impl Store for MemoryStore {
    fn run<'a>(&'a self, operation: Operation, claim: Claim<'a>, lease: Lease) -> Answer<'a, Signal> {
        Box::pin(ready(Ok(self.run_now(operation, claim, lease).unwrap_or(Signal::NotDone))))
    }

    fn run_now(&self, operation: Operation, claim: Claim, lease: Lease) -> Option<Signal> {
        Some(lock(&self.memory.claims).run(operation, claim, lease.millis(), SystemTime::now().into()))
    }

    fn retention_millis(&self) -> Option<u64> {
        Some(lock(&self.memory.claims).retention_millis())
    }

    fn inbox(&self) -> Option<&StoreInbox> {
        Some(&self.inbox)
    }
}

impl InboxStore for Memory {
    fn query<'a>(&'a self, operation: inbox::Operation, input: &'a str) -> Answer<'a, String> {
        Box::pin(ready(Ok(lock(&self.inbox).run(&mut lock(&self.claims), operation, input, SystemTime::now().into()))))
    }
}
