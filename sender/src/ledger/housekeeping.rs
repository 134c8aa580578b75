//! What goes with time: old payloads, idempotency keys and sessions.

use crate::db::row;
use crate::{Result, Sender, moment};

/// Small enough that publishers do not notice the wait.
const BATCH: i64 = 500;

impl Sender {
    /// Does one batch of each, and says whether there is more.
    pub(crate) async fn tidy(&self) -> Result<bool> {
        let (now, mut transaction) = (self.now(), self.db().write().await?);
        let mut sql = transaction.sql();
        let skip_locked = sql.skip_locked();
        let mut most = 0;
        for (table, key) in [("lacre_idempotency", "name"), ("lacre_sessions", "hash")] {
            let statement = format!(
                "DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM {table} WHERE expires_at <= $1 LIMIT $2 {skip_locked}) RETURNING 1"
            );
            most = most.max(sql.run(&statement, &row![now, BATCH]).await?.len());
        }
        if let Some(retention) = self.0.settings.payload_retention {
            // A payload outlives its retention for as long as a delivery of it is open.
            let statement = format!(
                "UPDATE lacre_events SET payload = NULL WHERE seq IN (
                   SELECT seq FROM lacre_events e WHERE payload IS NOT NULL AND created_at <= $1
                     AND NOT EXISTS (SELECT 1 FROM lacre_deliveries d WHERE d.event = e.seq AND d.due_at IS NOT NULL)
                   ORDER BY created_at LIMIT $2 {skip_locked}
                 ) RETURNING 1"
            );
            let cutoff = moment::stored(now) - retention.as_millis() as i64;
            most = most.max(sql.run(&statement, &row![cutoff, BATCH]).await?.len());
        }
        transaction.commit().await.map(|()| most as i64 == BATCH)
    }
}
