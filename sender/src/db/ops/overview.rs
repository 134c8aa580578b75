//! What the dashboard reads beside the lists.

use lacre::UnixTime;

use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::row;
use crate::db::value::values;
use crate::model::endpoint::Endpoint;
use crate::model::event::DeliveryStatus;

row! {
    /// As much of a delivery as a chart needs.
    struct DeliveryOutline {
        /// When its event was published.
        created_at: UnixTime,
        status: DeliveryStatus,
        owner: String,
        endpoint: i64,
    }
}

impl Connection<'_> {
    /// Whoever's they are.
    pub async fn delivery_outlines(&mut self, events: &[i64]) -> Result<Vec<DeliveryOutline>> {
        self.all_among("SELECT created_at, status, owner, endpoint FROM lacre_deliveries WHERE event", events).await
    }

    /// Whoever's they are, without their health, and less the removed ones.
    pub async fn endpoints_by_id(&mut self, ids: &[&str]) -> Result<Vec<Endpoint>> {
        let bulk = Bulk {
            sqlite: "SELECT * FROM lacre_endpoints WHERE id = $1 AND status <> 'removed'",
            postgres: "SELECT * FROM lacre_endpoints WHERE id = ANY($1) AND status <> 'removed'",
        };
        self.all_of_each(bulk, ids.iter().map(|&id| values![id]).collect()).await
    }

    /// The time of the oldest unarchived event whose delivery is discarded, or that a sweep has yet to discard.
    pub async fn first_discarded(&mut self, endpoint: &Endpoint) -> Result<Option<UnixTime>> {
        // The wider condition on the status is the index's, which SQLite must see to use it.
        let statement = "SELECT min(created_at) FROM (
            SELECT * FROM (
              SELECT created_at FROM lacre_deliveries d
              WHERE endpoint = $1 AND (d.status = 'failed' OR d.status = 'discarded') AND d.status || '' = 'discarded'
                AND EXISTS (SELECT 1 FROM lacre_payloads WHERE event = d.event) ORDER BY created_at LIMIT 1
            ) swept
            UNION ALL SELECT created_at FROM lacre_deliveries WHERE endpoint = $1 AND due_at IS NOT NULL AND pauses < $2
          ) missed";
        self.one(statement, &values![endpoint.seq, endpoint.pauses]).await
    }
}
