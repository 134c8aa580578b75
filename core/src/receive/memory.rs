use alloc::collections::VecDeque;
use alloc::string::String;
use alloc::sync::Arc;

use hashbrown::HashMap;

use super::{Claim, Operation, Signal, retention_millis};
use crate::{Code, Error, UnixTime};

const DEFAULT_CAPACITY: f64 = 100_000.0;

enum State {
    Held { token: String },
    Done { serial: u64 },
}

struct Entry {
    state: State,
    expires_at: u64,
}

/// An entry in the queue of done ids, oldest first. An id that was forgotten and handled again has two entries.
struct Completion {
    key: Arc<str>,
    serial: u64,
    expires_at: u64,
}

/// The claims of one process. Past its capacity it forgets the oldest done id, never a live claim.
pub struct MemoryClaims {
    entries: HashMap<Arc<str>, Entry>,
    completed: VecDeque<Completion>,
    /// Reused for each key.
    spelling: String,
    serial: u64,
    capacity: usize,
    retention_millis: u64,
}

impl MemoryClaims {
    /// Keeps `capacity` done ids (100,000 if unset), each for `retention_seconds`.
    pub fn new(capacity: Option<f64>, retention_seconds: f64) -> Result<Self, Error> {
        let capacity @ 1.0.. = capacity.unwrap_or(DEFAULT_CAPACITY) else {
            return Err(Error::new(Code::OptionInvalid, "capacity must be a number of ids, 1 or more."));
        };
        Ok(Self {
            entries: HashMap::new(),
            completed: VecDeque::new(),
            spelling: String::new(),
            serial: 0,
            capacity: capacity as usize,
            retention_millis: retention_millis(retention_seconds)?.unwrap_or(u64::MAX),
        })
    }

    /// How long a done id is kept.
    pub fn retention_millis(&self) -> u64 {
        self.retention_millis
    }

    /// Performs one operation. The lease counts only for a claim or a renewal.
    pub fn run(&mut self, operation: Operation, claim: Claim, lease_millis: u32, now: UnixTime) -> Signal {
        // A namespace holds no control character, so the tab is unambiguous.
        self.spelling.clear();
        self.spelling.extend([claim.namespace, "\t", claim.id]);
        let (key, now) = (self.spelling.as_str(), now.millis());
        let held = || Entry {
            state: State::Held { token: claim.token.into() },
            expires_at: now.saturating_add(lease_millis.into()),
        };
        let found = self.entries.get_key_value_mut(key);
        let (is_live, is_ours, is_done) =
            found.as_ref().map_or((false, false, false), |(_, entry)| match &entry.state {
                State::Held { token } => (entry.expires_at > now, token == claim.token, false),
                State::Done { .. } => (entry.expires_at > now, false, true),
            });
        match (operation, found) {
            (Operation::Claim | Operation::Confirm, _) if is_live && is_done => return Signal::Done,
            (Operation::Claim, _) if is_live && !is_ours => return Signal::InProgress,
            (Operation::Claim, _) => {
                self.entries.insert(key.into(), held());
                return Signal::Acquired;
            }
            (Operation::Renew, Some((_, entry))) if is_ours => *entry = held(),
            (Operation::Complete, found) if is_ours || found.is_none() => {
                self.serial += 1;
                let (serial, expires_at) = (self.serial, now.saturating_add(self.retention_millis));
                let done = Entry { state: State::Done { serial }, expires_at };
                let key = match found {
                    Some((key, entry)) => {
                        *entry = done;
                        key.clone()
                    }
                    None => {
                        let key = Arc::<str>::from(key);
                        self.entries.insert(key.clone(), done);
                        key
                    }
                };
                self.completed.push_back(Completion { key, serial, expires_at });
                self.forget_oldest(now);
                return Signal::Done;
            }
            (Operation::Release, _) if is_ours => _ = self.entries.remove(key),
            (Operation::Forget, _) if is_done => _ = self.entries.remove(key),
            _ => {}
        }
        Signal::NotDone
    }

    fn forget_oldest(&mut self, now: u64) {
        while let Some(oldest) = self.completed.front()
            && (self.completed.len() > self.capacity || oldest.expires_at <= now)
        {
            let is_current = |entry: &Entry| matches!(entry.state, State::Done { serial } if serial == oldest.serial);
            if self.entries.get(&oldest.key).is_some_and(is_current) {
                self.entries.remove(&oldest.key);
            }
            self.completed.pop_front();
        }
    }
}
