//! Looking up API keys, with as few trips to the database as a prompt revocation allows.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::db::{Db, Purpose};
use crate::lock::lock;
use crate::{Error, Key, Result};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct KeyCache {
    latest: [tokio::sync::Mutex<Option<Lookup>>; 16],
    /// By hash, the operators' keys that worked when they were last looked up.
    operators: Mutex<HashMap<String, Arc<Key>>>,
}

struct Lookup {
    hash: String,
    began: Instant,
    found: Result<Option<Arc<Key>>>,
}

impl KeyCache {
    /// Requests with one key share a lookup, but only one that began after they arrived, so a
    /// revocation in any process takes effect at once.
    pub async fn look_up(&self, db: &Db, hash: String) -> Result<Option<Arc<Key>>> {
        let (arrived, stripe) = (Instant::now(), &self.latest[usize::from_str_radix(&hash[..1], 16).unwrap_or(0)]);
        let mut latest = tokio::time::timeout(PATIENCE, stripe.lock()).await.map_err(|_| Error::timed_out(PATIENCE))?;
        if let Some(shared) = latest.as_ref().filter(|latest| latest.began > arrived && latest.hash == hash) {
            return shared.found.clone();
        }
        let began = Instant::now();
        let found = async { Ok(db.connect(Purpose::Look).await?.key_by_hash(&hash).await?.map(Arc::new)) }.await;
        match &found {
            Ok(Some(key)) if key.organization.is_none() && key.revoked_at.is_none() => {
                lock(&self.operators).insert(hash.clone(), key.clone())
            }
            _ => lock(&self.operators).remove(&hash),
        };
        latest.insert(Lookup { hash, began, found }).found.clone()
    }

    /// It may have been revoked since, so whatever it does must check that as it commits.
    pub fn remembered_operator(&self, hash: &str) -> Option<Arc<Key>> {
        lock(&self.operators).get(hash).cloned()
    }
}
