//! Work whose size nobody bounds, done in steps that are short enough for a publisher not to notice.

use std::time::{Duration, Instant};

use super::retention::Walk;
use crate::db::Purpose;
use crate::db::ops::deletion::Kept;
use crate::db::ops::numbers::Table;
use crate::{Result, Sender};

const REVIEWS: usize = 16;
const EXPIRED: usize = 256;
const TIDY_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Chores {
    tidied: Option<Instant>,
    sweeping: Pace,
    erasing: Pace,
    walks: [(Walk, Pace); 2],
}

/// How many rows a step takes. Rows differ a thousandfold in what they cost, so it goes by the time that steps take.
struct Pace {
    rows: usize,
    quickest: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { rows: 16, quickest: Self::LONGEST_STEP }
    }
}

impl Pace {
    const STEP: Duration = Duration::from_millis(25);
    const LONGEST_STEP: Duration = Duration::from_millis(100);

    /// Runs a step that says whether it has more. A chore that ends leaves a small size for the next.
    async fn step<Step: Future<Output = Result<bool>>>(&mut self, step: impl FnOnce(usize) -> Step) -> Result<bool> {
        let (began, has_more) = (Instant::now(), step(self.rows).await);
        let (took, first) = (began.elapsed(), Self::default());
        // Where a commit alone is slow, fewer rows would make no step shorter, and the chore far longer.
        let quickest = self.quickest.min(took);
        let is_short = took < (quickest * 2).clamp(Self::STEP, Self::LONGEST_STEP);
        let rows = (if is_short { self.rows * 3 / 2 } else { self.rows * 2 / 3 }).clamp(first.rows, 1000);
        *self = if matches!(has_more, Ok(true)) { Self { rows, quickest } } else { first };
        has_more
    }
}

impl Chores {
    /// One step of each, and says whether there may be more. One that fails holds up no other.
    pub async fn do_some(&mut self, sender: &Sender) -> Result<bool> {
        let mut steps = Vec::new();
        if self.tidied.is_none_or(|time| time.elapsed() >= TIDY_EVERY) {
            steps.push(tidy(sender).await);
            self.tidied = (!matches!(steps[0], Ok(true))).then(Instant::now);
        }
        let mut db = sender.connect(Purpose::Look).await?;
        let reviews = db.due_reviews(sender.now(), REVIEWS).await?;
        let (sweeps, erasures) = (db.endpoints_being_swept().await?, db.tenants_being_erased().await?);
        drop(db);

        for endpoint in reviews {
            steps.push(sender.review(endpoint).await.map(|()| true));
        }
        for endpoint in sweeps {
            steps.push(self.sweeping.step(|rows| sender.sweep_step(endpoint, rows * 2)).await);
        }
        for tenant in &erasures {
            steps.push(self.erasing.step(|rows| sender.erase_step(tenant, rows)).await);
        }
        let settings = &sender.0.settings;
        let retentions = [(Kept::Events, settings.event_retention), (Kept::Payloads, settings.payload_retention)];
        for ((walk, pace), (kept, retention)) in self.walks.iter_mut().zip(retentions) {
            if let Some(retention) = retention {
                steps.push(pace.step(|rows| walk.step(sender, kept, retention, rows)).await);
            }
        }
        steps.into_iter().try_fold(false, |has_more, step| Ok(step? || has_more))
    }
}

/// Lists what has arrived, and deletes sessions and idempotency keys that have expired.
async fn tidy(sender: &Sender) -> Result<bool> {
    let mut db = sender.connect(Purpose::Change).await?;
    db.list_arrivals(Table::Events).await?;
    db.list_arrivals(Table::Attempts).await?;
    let deleted = db.delete_expired(sender.now(), EXPIRED).await?;
    db.commit().await.map(|()| deleted >= EXPIRED)
}
