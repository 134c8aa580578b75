//! The steps that each database takes in its own way.

use super::{Db, Sql, row};
use crate::Result;

/// Until they are indexed, each read scans them.
const MAX_UNINDEXED_EVENTS: i64 = 8192;

/// Where a query finds rows by an index. SQLite fills its indexes late, so it has views that add the rest.
pub(crate) struct Indexed {
    /// In list order.
    pub events: &'static str,
    /// By `id` or `object_id`.
    pub keyed_events: &'static str,
    /// By owner or endpoint.
    pub attempts: &'static str,
}

impl Db {
    pub fn indexed(&self) -> Indexed {
        let [events, keyed_events, attempts] = match self {
            Self::Sqlite(_) => ["lacre_listed_events", "lacre_keyed_events", "lacre_listed_attempts"],
            Self::Postgres(_) => ["lacre_events", "lacre_events", "lacre_attempts"],
        };
        Indexed { events, keyed_events, attempts }
    }

    /// Brings SQLite's indexes up to date. Reads are right without it, but slower.
    pub async fn index_arrivals(&self) -> Result<()> {
        let Self::Sqlite(_) = self else { return Ok(()) };
        let mut transaction = self.write().await?;
        transaction.sql().index_arrivals().await?;
        transaction.commit().await
    }

    /// SQLite gets this index only if payloads are archived, since it slows each publish.
    pub async fn prepare_to_archive(&self) -> Result<()> {
        let Self::Sqlite(_) = self else { return Ok(()) };
        let statement =
            "CREATE INDEX IF NOT EXISTS lacre_events_unarchived ON lacre_events (created_at) WHERE payload IS NOT NULL";
        self.write_one(statement, &[]).await.map(drop)
    }
}

impl Sql<'_> {
    /// Takes `count` numbers for new events, and reads the routing version in the same trip.
    pub async fn reserve_events(&mut self, count: i64) -> Result<(i64, Vec<i64>)> {
        if self.is_postgres() {
            let statement = "SELECT routing, nextval('lacre_events_seq_seq') FROM lacre_state, generate_series(1, $1)";
            let rows = self.run(statement, &row![count]).await?;
            let version = rows.first().ok_or(sqlx::Error::RowNotFound)?.get(0)?;
            return Ok((version, rows.iter().map(|row| row.get(1)).collect::<Result<_>>()?));
        }
        let statement = "SELECT routing, (SELECT coalesce(max(seq), 0) FROM lacre_events),
                                (SELECT coalesce(max(seq), 0) FROM lacre_event_index) FROM lacre_state";
        let row = self.first(statement, &[]).await?.ok_or(sqlx::Error::RowNotFound)?;
        let last: i64 = row.get(1)?;
        if last - row.get::<i64>(2)? >= MAX_UNINDEXED_EVENTS {
            self.index_arrivals().await?;
        }
        Ok((row.get(0)?, (last + 1..=last + count).collect()))
    }

    /// For SQLite. With `OR FAIL` it keeps no copy of each page for undoing the one statement.
    async fn index_arrivals(&mut self) -> Result<()> {
        self.run("INSERT OR FAIL INTO lacre_event_index SELECT * FROM lacre_unindexed_events", &[]).await?;
        self.run("INSERT OR FAIL INTO lacre_attempt_index SELECT * FROM lacre_unindexed_attempts", &[]).await.map(drop)
    }

    /// Takes the write lock now: a SQLite transaction that reads first cannot wait for it later.
    pub async fn prepare_to_write(&mut self) -> Result<()> {
        if !self.is_postgres() {
            self.run("UPDATE lacre_state SET routing = routing WHERE 0", &[]).await?;
        }
        Ok(())
    }

    /// False if another open transaction has this name. SQLite never has two.
    pub async fn try_lock(&mut self, name: &str) -> Result<bool> {
        let statement = "SELECT CAST(CAST(pg_try_advisory_xact_lock(hashtextextended($1, 0)) AS integer) AS bigint)";
        Ok(!self.is_postgres() || self.number(statement, &row![name]).await? == 1)
    }

    /// Ends a `SELECT` whose rows no other process may take meanwhile.
    pub fn skip_locked(&self) -> &'static str {
        if self.is_postgres() { "FOR UPDATE SKIP LOCKED" } else { "" }
    }
}
