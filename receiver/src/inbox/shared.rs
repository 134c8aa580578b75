//! What all the receivers and workers on one store share: its commits, and word of new events.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use lacre::inbox::{self, Arrival, BATCH_BYTES, BATCH_EVENTS, BATCHES_AT_ONCE, Operation};
use lacre::receive::STORE_TIMEOUT_MILLIS;
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use crate::store::Answer;
use crate::{BoxError, Outcome, lock};

const STORE_TIMEOUT: Duration = Duration::from_millis(STORE_TIMEOUT_MILLIS);

/// Runs the core's inbox operations.
pub(crate) trait InboxStore: Send + Sync {
    fn query<'a>(&'a self, operation: Operation, input: &'a str) -> Answer<'a, String>;

    /// The size of its pool.
    fn connections(&self) -> Option<u64> {
        None
    }

    /// Whether a poll is nearly free.
    fn is_local(&self) -> bool {
        true
    }

    /// Gives true when another process may have queued an event, and false when it can no longer tell.
    fn listen(&self) -> BoxStream<'static, bool> {
        Box::pin(stream::pending())
    }
}

/// A store's inbox. Clones share everything.
#[derive(Clone)]
pub struct StoreInbox(Arc<Shared>);

struct Shared {
    backend: Arc<dyn InboxStore>,
    intake: Mutex<Intake>,
    woken: watch::Sender<()>,
}

#[derive(Default)]
struct Intake {
    waiting: VecDeque<Waiting>,
    writers: usize,
}

struct Waiting {
    row: String,
    line: String,
    reply: oneshot::Sender<Result<Outcome, Arc<dyn std::error::Error + Send + Sync>>>,
}

impl StoreInbox {
    pub(crate) fn new(backend: Arc<dyn InboxStore>) -> Self {
        Self(Arc::new(Shared { backend, intake: Mutex::default(), woken: watch::Sender::new(()) }))
    }

    pub(crate) fn backend(&self) -> &dyn InboxStore {
        &*self.0.backend
    }

    /// Runs one of the core's operations, within the time that a store is given.
    pub async fn query(&self, operation: Operation, input: &str) -> Result<String, BoxError> {
        timeout(STORE_TIMEOUT, self.0.backend.query(operation, input)).await?
    }

    pub(crate) fn wake(&self) {
        self.0.woken.send_replace(());
    }

    pub(crate) fn wakes(&self) -> watch::Receiver<()> {
        self.0.woken.subscribe()
    }

    /// Answers once the event has committed, along with any others that were waiting.
    pub(crate) async fn store(&self, arrival: &Arrival<'_>, row: String) -> Result<Outcome, BoxError> {
        let (reply, outcome) = oneshot::channel();
        {
            let mut intake = lock(&self.0.intake);
            intake.waiting.push_back(Waiting { row, line: inbox::queued_line(arrival.namespace, arrival.id), reply });
            if intake.writers < BATCHES_AT_ONCE {
                intake.writers += 1;
                tokio::spawn(self.clone().write());
            }
        }
        Ok(timeout(STORE_TIMEOUT, outcome).await???)
    }

    async fn write(self) {
        while let Some(batch) = self.next_batch() {
            let input = format!("[{}]", batch.iter().map(|waiting| waiting.row.as_str()).collect::<Vec<_>>().join(","));
            let answer = self.query(Operation::Store, &input).await.map_err(Arc::from);
            let mut queued: HashSet<_> = inbox::lines(answer.as_deref().unwrap_or_default()).collect();
            if !queued.is_empty() {
                self.wake();
            }
            for Waiting { line, reply, .. } in batch {
                let outcome = if queued.remove(line.as_str()) { Outcome::Queued } else { Outcome::Duplicate };
                _ = reply.send(answer.as_ref().map(|_| outcome).map_err(Arc::clone));
            }
        }
    }

    fn next_batch(&self) -> Option<Vec<Waiting>> {
        let mut intake = lock(&self.0.intake);
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while let Some(waiting) = intake.waiting.pop_front_if(|waiting| {
            batch.is_empty() || batch.len() < BATCH_EVENTS && bytes + waiting.row.len() <= BATCH_BYTES
        }) {
            // One that was refused meanwhile will be sent again.
            if !waiting.reply.is_closed() {
                bytes += waiting.row.len();
                batch.push(waiting);
            }
        }
        intake.writers -= usize::from(batch.is_empty());
        (!batch.is_empty()).then_some(batch)
    }
}
