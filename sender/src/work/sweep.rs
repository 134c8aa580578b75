//! Discarding or recovering an endpoint's deliveries, a few at a time. How far it has come is in the
//! ledger, so any process goes on with it.

use crate::db::Purpose;
use crate::db::ops::sweeps::Sweep;
use crate::model::lease::Place;
use crate::{Result, Sender};

/// How much is swept before the caller is answered.
const FIRST_STEPS: usize = 5;
const FIRST_STEP_ROWS: usize = 256;

impl Sender {
    /// Finishes a short sweep, and leaves a long one, or one that fails, to the running loop.
    pub(crate) async fn begin_sweeping(&self, endpoint: i64) {
        for _ in 0..FIRST_STEPS {
            match self.sweep_step(endpoint, FIRST_STEP_ROWS).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(_) => break,
            }
        }
        self.0.has_chores.notify_one();
    }

    /// Goes through up to so many deliveries, and says whether there may be more.
    pub(super) async fn sweep_step(&self, endpoint: i64, limit: usize) -> Result<bool> {
        let mut db = self.connect(Purpose::Change).await?;
        let Some(mut sweep) = db.next_sweep(endpoint).await? else { return Ok(false) };
        let mut page = db.sweep_page(&sweep, limit).await?;
        // A recovery must not chase the failures of events that came after it.
        let Sweep { is_recovery, last_event, asked_at, .. } = sweep;
        page.retain(|((_, queued), swept)| !is_recovery || queued.event <= last_event || swept.time <= asked_at);
        let is_last = page.len() < limit && page.iter().all(|(_, swept)| swept.is_free);
        page.truncate(page.iter().take_while(|(_, swept)| swept.is_free).count());

        let routing = self.0.routes.read(&mut db, page.iter().map(|((tenant, _), _)| tenant.clone()).collect()).await?;
        let deliveries = page.iter().map(|(delivery, _)| delivery);
        if is_recovery {
            let eligible = deliveries.filter_map(|(tenant, queued)| {
                Some((queued, &routing.eligible(tenant, endpoint, &queued.event_type)?.endpoint))
            });
            let eligible: Vec<_> = eligible.collect();
            db.reopen(&eligible, Place::queued(self.now())).await?;
        } else {
            let unsendable = deliveries.filter(|(tenant, queued)| routing.sendable(tenant, queued).is_none());
            let unsendable: Vec<_> = unsendable.map(|(_, queued)| queued).collect();
            db.discard(&unsendable).await?;
        }

        if let Some(((_, queued), swept)) = page.last() {
            (sweep.after_time, sweep.after_event) = (swept.time, queued.event);
        }
        if is_last {
            db.end_sweep(&sweep).await?
        } else {
            db.save_sweep(&sweep).await?
        }
        db.commit().await?;
        if is_recovery {
            self.0.dispatcher.hand_over(Vec::new(), vec![endpoint]);
        }
        Ok(true)
    }
}
