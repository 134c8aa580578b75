//! Publishing, in a transaction of the sender's or of the app's.

use super::store::Published;
use crate::db::Sql;
use crate::{Actor, AppTransaction, Event, Publication, Result};

impl Actor {
    /// Commits an event and its deliveries, durably. It never waits for an endpoint.
    pub async fn publish(&self, publication: Publication) -> Result<Event> {
        let published = self.publish_or_replay(publication).await?;
        self.event_of(&mut self.sender.db().reader(), published).await
    }

    /// Publishes inside the app's own transaction, so that a rollback sends nothing.
    pub async fn publish_in<'a>(
        &self,
        transaction: impl Into<AppTransaction<'a>>,
        publication: Publication,
    ) -> Result<Event> {
        let (AppTransaction(mut sql), draft) = (transaction.into(), self.draft(publication)?);
        sql.prepare_to_write().await?;
        let published = self.sender.store(&mut sql, vec![draft], false).await?.answers.remove(0)?;
        self.event_of(&mut sql, published).await
    }

    pub(crate) async fn publish_or_replay(&self, publication: Publication) -> Result<Published> {
        self.sender.commit(self.draft(publication)?).await
    }

    async fn event_of(&self, sql: &mut Sql<'_>, published: Published) -> Result<Event> {
        match published {
            Published::New(event) => Ok(event),
            Published::Replayed(json) => {
                self.find_event(
                    sql,
                    "id",
                    &lacre::Event::parse(json.as_bytes()).map(|event| event.id).unwrap_or_default(),
                )
                .await
            }
        }
    }
}
