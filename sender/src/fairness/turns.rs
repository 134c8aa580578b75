use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::lock::lock;

/// So many at once for each key.
pub(crate) struct Turns<K> {
    each: usize,
    busy: Mutex<HashMap<K, Arc<Semaphore>>>,
}

impl<K: Hash + Eq> Turns<K> {
    pub fn new(each: usize) -> Self {
        Self { each, busy: Mutex::default() }
    }

    pub async fn take(&self, key: K, patience: Duration) -> Option<OwnedSemaphorePermit> {
        let turns = {
            let mut busy = lock(&self.busy);
            busy.retain(|_, turns| Arc::strong_count(turns) > 1);
            busy.entry(key).or_insert_with(|| Arc::new(Semaphore::new(self.each))).clone()
        };
        tokio::time::timeout(patience, turns.acquire_owned()).await.ok()?.ok()
    }

    pub fn is_idle(&self) -> bool {
        lock(&self.busy).values().all(|turns| Arc::strong_count(turns) == 1)
    }
}
