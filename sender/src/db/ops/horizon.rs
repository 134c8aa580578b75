//! How far a reader can follow the list of events without passing over one that has yet to commit.
//!
//! An event gets its time inside its transaction. On SQLite, with its one writer, events then commit in list
//! order. On PostgreSQL, each transaction that publishes first takes a shared lock whose number says when it began.

use lacre::UnixTime;

use super::events::Position;
use super::numbers::Table;
use crate::Result;
use crate::db::connection::Connection;
use crate::db::value::values;

/// The lock's number is "la" in ASCII, then 48 bits of time.
const MARK: i64 = 0x6c61 << 48;

pub(crate) struct Horizon {
    /// Events with higher numbers were published after the look.
    last_seq: i64,
    /// When the oldest transaction that is still publishing began.
    oldest_open: Option<UnixTime>,
}

impl Horizon {
    /// Whether nothing can still commit in front of this event.
    pub fn has_passed(&self, event: &Position) -> bool {
        event.seq <= self.last_seq && self.oldest_open.is_none_or(|time| event.created_at < time)
    }
}

impl Connection<'_> {
    /// Numbers for events, which must be given their time after this.
    pub async fn begin_publishing(&mut self, count: usize, now: UnixTime) -> Result<Vec<i64>> {
        if self.is_sqlite() {
            return self.new_numbers(Table::Events, count).await;
        }
        // An app's transaction keeps its first lock's number, or many publishes would fill the table of locks.
        let statement = "SELECT nextval('lacre_events_seq_seq') FROM pg_advisory_xact_lock_shared(CAST(set_config(
              'lacre.publishing', coalesce(nullif(current_setting('lacre.publishing', true), ''), CAST($2 AS TEXT)), true
            ) AS BIGINT)), generate_series(1, $1)";
        self.all(statement, &values![count, MARK + now.millis() as i64]).await
    }

    /// It must be read before the list's own transaction begins. `None` where every event in sight has passed it.
    pub async fn horizon(&mut self) -> Result<Option<Horizon>> {
        if self.is_sqlite() {
            return Ok(None);
        }
        let last_seq = self.one("SELECT coalesce(pg_sequence_last_value('lacre_events_seq_seq'), 0)", &[]).await?;
        let statement = "SELECT min(number - $1) FROM (
              SELECT (CAST(classid AS BIGINT) << 32) | CAST(objid AS BIGINT) AS number FROM pg_locks
              WHERE locktype = 'advisory' AND objsubid = 1
                AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
            ) held WHERE number >> 48 = $1 >> 48";
        Ok(Some(Horizon { last_seq, oldest_open: self.one(statement, &values![MARK]).await? }))
    }
}
