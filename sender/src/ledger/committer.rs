//! Publishers who arrive during a commit share the next one.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::oneshot;

use super::publication::Draft;
use super::store::{Published, Stored};
use crate::db::within_limit;
use crate::{Result, Sender};

const MAX_BATCH: usize = 256;
const MAX_BATCH_BYTES: usize = 4 * 1024 * 1024;

type Answer = oneshot::Sender<Result<Published>>;

#[derive(Default)]
pub(crate) struct Committer(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    queue: VecDeque<(Draft, Answer)>,
    is_committing: bool,
}

impl Committer {
    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// True if no commit is under way, so the caller must start one.
    fn join(&self, draft: Draft, answer: Answer) -> bool {
        let mut waiting = self.lock();
        waiting.queue.push_back((draft, answer));
        !std::mem::replace(&mut waiting.is_committing, true)
    }

    fn take_batch(&self) -> (Vec<Draft>, Vec<Answer>) {
        let (mut waiting, mut bytes) = (self.lock(), 0);
        let fits = |(draft, _): &&(Draft, Answer)| {
            let had_room = bytes < MAX_BATCH_BYTES;
            bytes += draft.event.payload.as_ref().map_or(0, |payload| payload.len());
            had_room
        };
        let count = waiting.queue.iter().take(MAX_BATCH).take_while(fits).count();
        waiting.queue.drain(..count).unzip()
    }

    fn goes_on(&self) -> bool {
        let mut waiting = self.lock();
        waiting.is_committing = !waiting.queue.is_empty();
        waiting.is_committing
    }
}

impl Sender {
    pub(super) async fn commit(&self, draft: Draft) -> Result<Published> {
        let (answer, answered) = oneshot::channel();
        if self.0.committer.join(draft, answer) {
            self.db().spawn(self.clone().commit_waiting());
        }
        answered.await.map_err(|_| sqlx::Error::WorkerCrashed)?
    }

    async fn commit_waiting(self) {
        while self.0.committer.goes_on() {
            // The batch is taken after the lock, to hold all who came during the wait for it.
            let transaction = self.db().write().await;
            let (drafts, waiters) = self.0.committer.take_batch();
            let stored = within_limit(async {
                let mut transaction = transaction?;
                let stored = self.store(&mut transaction.sql(), drafts, true).await?;
                transaction.commit().await.map(|()| stored)
            });
            // From the writer's thread, each task that this wakes would cost a system call.
            tokio::spawn(self.clone().announce(stored.await, waiters));
        }
    }

    async fn announce(self, stored: Result<Stored>, waiters: Vec<Answer>) {
        match stored {
            Ok(Stored { answers, jobs, backlogged }) => {
                waiters.into_iter().zip(answers).for_each(|(waiter, answer)| _ = waiter.send(answer));
                self.hand_over(jobs, backlogged);
            }
            Err(error) => waiters.into_iter().for_each(|waiter| _ = waiter.send(Err(error.clone()))),
        }
    }
}
