//! Archiving payloads, or deleting events, that are past their retention and have no open delivery.

use std::time::{Duration, Instant};

use lacre::UnixTime;

use crate::db::Purpose;
use crate::db::ops::deletion::{Deletion, Kept};
use crate::{Result, Sender};

const SCANNED: usize = 1000;

/// Events that were passed over as open are looked at again in at most a twentieth of the time.
const REST: u32 = 20;

/// A walk from the oldest event to the cutoff, which it then follows. It looks on a reader, so a long
/// run of open deliveries costs publishers nothing.
#[derive(Default)]
pub(super) struct Walk {
    after: i64,
    /// How long it has worked since it last started from the oldest.
    spent: Duration,
    /// Set when it first reaches the cutoff.
    restart_at: Option<Instant>,
}

impl Walk {
    /// Takes away up to `limit`, and says whether there may be more.
    pub async fn step(&mut self, sender: &Sender, kept: Kept, retention: Duration, limit: usize) -> Result<bool> {
        let began = Instant::now();
        if self.restart_at.is_some_and(|time| time <= began) {
            *self = Self::default();
        }
        let cutoff = UnixTime::from_millis(sender.now().millis().saturating_sub(retention.as_millis() as u64));
        let mut reader = sender.connect(Purpose::Read).await?;
        let aged = reader.aged_events(kept, self.after, cutoff, SCANNED).await?;
        let all_expired = aged.iter().filter(|event| event.is_expired).map(|event| event.seq);
        let (count, mut expired) = (all_expired.clone().count(), Vec::from_iter(all_expired.take(limit)));
        reader.keep_first_bytes(&mut expired).await?;
        drop(reader);
        self.spent += began.elapsed();

        let mut has_more = aged.len() == SCANNED || expired.len() < count;
        if !expired.is_empty() {
            let mut db = sender.connect(Purpose::Change).await?;
            let closed = db.hold_closed(&expired).await?;
            match kept {
                Kept::Payloads => db.delete_payloads(&closed).await?,
                Kept::Events => db.delete_events(&closed, Deletion::Retention).await?,
            }
            has_more |= db.delete_erased_payloads(limit).await? > 0;
            db.commit().await?;
        }
        let last = if expired.len() < count { expired.last().copied() } else { aged.last().map(|event| event.seq) };
        self.after = last.unwrap_or(self.after);
        if !has_more {
            self.restart_at.get_or_insert_with(|| Instant::now() + self.spent * REST);
        }
        Ok(has_more)
    }
}
