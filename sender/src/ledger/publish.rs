//! Publishing, in a transaction of the sender's or of the app's.

use std::time::Instant;

use tokio::sync::oneshot;

use super::publication::{Draft, Published};
use super::store::Stored;
use crate::actor::Right;
use crate::db::{Connection, Purpose};
use crate::lock::lock;
use crate::{Actor, AppTransaction, DeliveryStatus, Error, Event, Publication, Result, Sender};

/// About what storing one delivery costs, in bytes of payload.
const DELIVERY_WEIGHT: usize = 1024;

impl Actor {
    /// Commits an event and its deliveries, durably. It never waits for an endpoint.
    pub async fn publish(&self, publication: Publication) -> Result<Event> {
        self.publish_or_replay(publication).await.map(|(event, _)| event)
    }

    /// Publishes inside the app's own transaction, so that a rollback sends nothing.
    pub async fn publish_in<'a>(
        &self,
        transaction: impl Into<AppTransaction<'a>>,
        publication: Publication,
    ) -> Result<Event> {
        let (transaction, draft) = (transaction.into(), self.draft(publication)?);
        let mut db = transaction.connect().await?;
        match self.sender.store(&mut db, vec![draft], false).await?.answers.remove(0)? {
            Published::New(event) => Ok(event),
            Published::Replayed(id) => self.as_first_answered(&mut db, &id).await,
        }
    }

    /// Also says whether the idempotency key had made the event before.
    pub(crate) async fn publish_or_replay(&self, publication: Publication) -> Result<(Event, bool)> {
        let (began, draft) = (Instant::now(), self.draft(publication));
        let published = async { self.sender.commit(draft?).await }.await;
        let outcome = match &published {
            Ok(Published::New(_)) => "stored",
            Ok(Published::Replayed(_)) => "replayed",
            Err(Error::Refused { .. }) => "refused",
            Err(_) => "failed",
        };
        self.sender.0.metrics.note_publish(outcome, began.elapsed());
        match published? {
            Published::New(event) => Ok((event, false)),
            Published::Replayed(id) => {
                let replay =
                    async { self.as_first_answered(&mut self.sender.connect(Purpose::Look).await?, &id).await };
                // Boxed, so that every publish does not carry the room for it.
                Ok((Box::pin(replay).await?, true))
            }
        }
    }

    fn draft(&self, publication: Publication) -> Result<Draft> {
        self.require(Right::Publish)?;
        let mut draft = Draft::new(self.tenant()?, &publication, self.sender.now())?;
        if let Some(key) = &publication.idempotency_key {
            draft.receipt = Some(self.receipt(key, &[&draft.timeless_payload(&publication.data)?])?);
        }
        draft.trusted_key = self.key.clone().filter(|_| self.is_taken_on_trust);
        Ok(draft)
    }

    /// With no word of the attempts since, which a key that only publishes may not read.
    async fn as_first_answered(&self, db: &mut Connection<'_>, id: &str) -> Result<Event> {
        let mut event = self.find_event(db, "Idempotency-Key", id).await?;
        for delivery in event.deliveries.iter_mut().filter(|delivery| delivery.attempted_at.is_some()) {
            (delivery.status, delivery.is_open) = (DeliveryStatus::Pending, true);
            (delivery.attempted_at, delivery.http_code, delivery.retry_at) = (None, None, None);
        }
        Ok(event)
    }
}

type Answer = oneshot::Sender<Result<Published>>;

impl Sender {
    async fn commit(&self, draft: Draft) -> Result<Published> {
        let bytes = draft.event.payload.as_ref().map_or(0, |payload| payload.len());
        let fan_out = self.0.routes.fan_out(&draft.tenant).unwrap_or(self.0.settings.max_endpoints);
        let (answer, answered) = oneshot::channel();
        if self.0.publishes.join(draft.tenant.organization.clone(), bytes + fan_out * DELIVERY_WEIGHT, (draft, answer))
        {
            self.0.db.spawn(self.clone().commit_waiting());
        }
        answered.await.map_err(|_| sqlx::Error::WorkerCrashed)?
    }

    async fn commit_waiting(self) {
        while self.0.publishes.goes_on() {
            // The batch is taken after the lock, to hold all who came during the wait for it. If the
            // database cannot be reached, nobody is left to wait through another try.
            let db = self.connect(Purpose::Publish).await;
            let batch = if db.is_ok() { self.0.publishes.take() } else { self.0.publishes.take_all() };
            let (drafts, waiters) = batch.into_iter().unzip();
            let stored = async {
                let mut db = db?;
                let stored = self.store(&mut db, drafts, true).await?;
                db.commit().await.map(|()| stored)
            };
            let stored = stored.await;
            lock(&self.0.pulse).publish_failed_at = stored.is_err().then(Instant::now);
            // From SQLite's thread, each task that this wakes would cost a system call.
            tokio::spawn(self.clone().announce(stored, waiters));
        }
    }

    async fn announce(self, stored: Result<Stored>, waiters: Vec<Answer>) {
        match stored {
            Ok(Stored { answers, jobs, backlogged }) => {
                waiters.into_iter().zip(answers).for_each(|(waiter, answer)| _ = waiter.send(answer));
                self.0.dispatcher.hand_over(jobs, backlogged);
            }
            Err(error) => waiters.into_iter().for_each(|waiter| _ = waiter.send(Err(error.clone()))),
        }
    }
}
