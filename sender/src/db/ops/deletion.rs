//! Deleting events, and finding those that are past their retention.

use lacre::UnixTime;

use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::row;
use crate::db::value::values;

/// What a retention takes away.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kept {
    Payloads,
    Events,
}

/// Why events are deleted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Deletion {
    Retention,
    Erasure,
}

row! {
    struct Aged {
        seq: i64,
        is_expired: bool,
    }
}

row! {
    struct Standing {
        event: i64,
        is_open: bool,
    }
}

impl Connection<'_> {
    /// The only way in which an event is deleted: with its payload, its deliveries and their attempts.
    pub async fn delete_events(&mut self, events: &[i64], why: Deletion) -> Result<()> {
        // Deliveries first: an attempt that is being recorded has its delivery locked.
        self.execute_among("DELETE FROM lacre_deliveries WHERE event", events).await?;
        self.execute_among("DELETE FROM lacre_attempts WHERE event", events).await?;
        self.execute_among("DELETE FROM lacre_events WHERE seq", events).await?;
        match why {
            _ if !self.is_sqlite() => Ok(()),
            Deletion::Retention => self.delete_payloads(events).await,
            // A deletion makes SQLite move the rows around it, and their old bytes may stay in the page,
            // where a later erasure would miss them. Zeros of the same length move nothing.
            Deletion::Erasure => {
                self.execute_among("UPDATE lacre_payloads SET payload = zeroblob(length(payload)) WHERE event", events)
                    .await
            }
        }
    }

    pub async fn delete_payloads(&mut self, events: &[i64]) -> Result<()> {
        if !self.is_sqlite() {
            return self
                .execute_among("UPDATE lacre_events SET payload = NULL, payload_of = NULL WHERE seq", events)
                .await;
        }
        self.execute_among("UPDATE lacre_events SET payload_of = NULL WHERE payload_of + 0 > 0 AND seq", events)
            .await?;
        self.execute_among("DELETE FROM lacre_payloads WHERE event", events).await
    }

    /// Frees the zeros that an erasure left on SQLite, once they are the oldest. Gives how many.
    pub async fn delete_erased_payloads(&mut self, limit: usize) -> Result<usize> {
        let statement =
            "DELETE FROM lacre_payloads WHERE event IN (SELECT event FROM lacre_payloads ORDER BY event LIMIT $1)
                         AND NOT EXISTS (SELECT 1 FROM lacre_events WHERE seq = event) RETURNING 1";
        if self.is_sqlite() { self.execute(statement, &values![limit]).await } else { Ok(0) }
    }

    /// The next events that still have what is `kept`, up to the newest that was published by `cutoff`.
    pub async fn aged_events(&mut self, kept: Kept, after: i64, cutoff: UnixTime, limit: usize) -> Result<Vec<Aged>> {
        let (hint, listed) = (self.indexed_by("lacre_events_by_time"), self.listed("e"));
        let newest = |livemode| {
            format!(
                "SELECT (SELECT seq FROM lacre_events e {hint} WHERE {listed} AND livemode + 0 = {livemode} AND created_at <= $2
                         ORDER BY created_at DESC, seq DESC LIMIT 1) AS seq"
            )
        };
        let walked = match kept {
            Kept::Payloads => "(SELECT event AS seq FROM lacre_payloads)",
            Kept::Events => "(SELECT seq FROM lacre_events)",
        };
        let statement = format!(
            "SELECT seq, coalesce((SELECT created_at FROM lacre_events WHERE seq = walked.seq), 0) <= $2
               AND (SELECT count(due_at) FROM lacre_deliveries WHERE event = walked.seq) = 0
               AND (SELECT count(*) FROM lacre_events WHERE payload_of = walked.seq) = 0 AS is_expired
             FROM {walked} walked WHERE seq > $1 AND seq <= (SELECT max(seq) FROM ({} UNION ALL {}) newest)
             ORDER BY seq LIMIT $3",
            newest(0),
            newest(1)
        );
        self.all(&statement, &values![after, cutoff, limit]).await
    }

    /// Those of the events that have no open delivery, and cannot get one before the commit.
    pub async fn hold_closed(&mut self, events: &[i64]) -> Result<Vec<i64>> {
        let bulk = Bulk {
            sqlite: "SELECT event, due_at IS NOT NULL AS is_open FROM lacre_deliveries WHERE event = $1",
            postgres: "SELECT event, due_at IS NOT NULL AS is_open FROM lacre_deliveries WHERE event = ANY($1) FOR UPDATE",
        };
        let mut open: Vec<Standing> =
            self.all_of_each(bulk, events.iter().map(|&event| values![event]).collect()).await?;
        open.retain(|delivery| delivery.is_open);
        Ok(events.iter().copied().filter(|&event| open.iter().all(|delivery| delivery.event != event)).collect())
    }

    /// Deletes some sessions and idempotency keys that have expired. Gives how many.
    pub async fn delete_expired(&mut self, now: UnixTime, limit: usize) -> Result<usize> {
        let mut count = 0;
        for (table, key) in [("lacre_idempotency", "name"), ("lacre_sessions", "hash")] {
            let statement = format!(
                "DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM {table} WHERE expires_at <= $1 LIMIT $2 {}) RETURNING 1",
                self.skip_locked()
            );
            count += self.execute(&statement, &values![now, limit]).await?;
        }
        Ok(count)
    }
}
