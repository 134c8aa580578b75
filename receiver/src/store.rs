use std::any::Any;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use futures_util::future::{BoxFuture, ready};
use lacre::Error;
use lacre::receive::{Claim, Lease, MemoryClaims, Operation, Signal, VOLATILE_RETENTION_SECONDS};

use crate::BoxError;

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
}

/// Claims in this process's memory: by default 100,000 done ids, for 35 days. A restart or a second
/// process defeats it.
pub struct MemoryStore(Mutex<MemoryClaims>);

impl MemoryStore {
    /// Keeps `capacity` done ids, each for `retention`.
    pub fn new(capacity: usize, retention: Duration) -> Result<Self, Error> {
        MemoryClaims::new(Some(capacity as f64), retention.as_secs_f64()).map(Mutex::new).map(Self)
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self(Mutex::new(MemoryClaims::new(None, VOLATILE_RETENTION_SECONDS.into()).expect("the defaults are in range")))
    }
}

impl Store for MemoryStore {
    fn run<'a>(
        &'a self,
        operation: Operation,
        claim: Claim<'a>,
        lease: Lease,
    ) -> BoxFuture<'a, Result<Signal, BoxError>> {
        let mut claims = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Box::pin(ready(Ok(claims.run(operation, claim, lease.millis(), SystemTime::now().into()))))
    }

    fn retention_millis(&self) -> Option<u64> {
        Some(self.0.lock().unwrap_or_else(PoisonError::into_inner).retention_millis())
    }
}
