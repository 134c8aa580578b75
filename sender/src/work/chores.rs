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
struct Pace(usize);

impl Default for Pace {
    fn default() -> Self {
        Self(16)
    }
}

impl Pace {
    const STEP: Duration = Duration::from_millis(25);

    /// Runs a step that says whether it has more. A chore that ends leaves a small size for the next.
    async fn step<Step: Future<Output = Result<bool>>>(&mut self, step: impl FnOnce(usize) -> Step) -> Result<bool> {
        let (began, has_more) = (Instant::now(), step(self.0).await);
        let size = if began.elapsed() < Self::STEP { self.0 * 3 / 2 } else { self.0 * 2 / 3 };
        self.0 = if matches!(has_more, Ok(true)) { size.clamp(Self::default().0, 1000) } else { Self::default().0 };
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
