//! One turn of the delivery loop: record results, look for due work, and claim it.

use std::collections::HashSet;
use std::mem::take;
use std::time::{Duration, Instant};

use crate::db::{Purpose, outcome_of};
use crate::delivery::dispatcher::{MAX_RECORDED, Outcomes};
use crate::lock::lock;
use crate::{Result, Sender};

/// How often to look for retries that fell due, and for what other processes did.
pub(super) const POLL: Duration = Duration::from_millis(200);

/// With more endpoints than this being sent to, their health is written once a second, not with each result.
const FEW_ENDPOINTS: usize = 16;
const HEALTH_EVERY: Duration = Duration::from_secs(1);

/// When each periodic task last ran.
#[derive(Clone, Copy, Default)]
pub(super) struct Rhythm {
    polled: Option<Instant>,
    renewed: Option<Instant>,
    wrote_health: Option<Instant>,
}

impl Rhythm {
    pub fn poll_now(&mut self) {
        self.polled = None;
    }
}

fn is_due(last: Option<Instant>, every: Duration) -> bool {
    last.is_none_or(|last| last.elapsed() >= every)
}

impl Sender {
    pub(super) async fn turn(&self, rhythm: &mut Rhythm) -> Result<()> {
        let (sender, mut next) = (self.clone(), *rhythm);
        let work = self.0.db.spawn(async move {
            let worked = async {
                sender.write_results(&mut next).await?;
                if is_due(next.polled, POLL) {
                    sender.poll().await?;
                    next.polled = Some(Instant::now());
                }
                sender.claim().await
            };
            (worked.await, next)
        });
        let worked;
        (worked, *rhythm) = outcome_of(work).await?;
        worked.map(|()| lock(&self.0.pulse).turned_at = Some(Instant::now()))
    }

    /// Records results, gives leases back and renews the rest. On failure all of it waits for the next turn.
    async fn write_results(&self, rhythm: &mut Rhythm) -> Result<()> {
        let (began, is_renewing) = (Instant::now(), is_due(rhythm.renewed, self.0.settings.lease / 4));
        let (finished, released, held, outcomes) = {
            let state = &mut *self.0.dispatcher.state();
            let is_for_health = state.outcomes.0.len() <= FEW_ENDPOINTS || is_due(rhythm.wrote_health, HEALTH_EVERY);
            (
                Vec::from_iter(state.finished.drain(..state.finished.len().min(MAX_RECORDED))),
                take(&mut state.lanes.released),
                if is_renewing { state.lanes.held() } else { Vec::new() },
                if is_for_health { take(&mut state.outcomes) } else { Outcomes::default() },
            )
        };
        let written = async {
            if finished.is_empty() && released.is_empty() && held.is_empty() && outcomes.0.is_empty() {
                return Ok(());
            }
            let mut db = self.connect(Purpose::Deliver).await?;
            self.record(&mut db, &finished).await?;
            db.move_leases(&released, None).await?;
            db.move_leases(&held, Some(self.now() + self.0.settings.lease)).await?;
            self.record_health(&mut db, &outcomes).await?;
            db.commit().await
        };
        let (written, mut state) = (written.await, self.0.dispatcher.state());
        if written.is_ok() {
            state.lanes.note_backlogs(released.iter().map(|lease| lease.endpoint));
            state.lanes.forget(finished.iter().filter_map(|finished| finished.lease).chain(released));
            rhythm.renewed = if is_renewing { Some(began) } else { rhythm.renewed };
            rhythm.wrote_health = if outcomes.0.is_empty() { rhythm.wrote_health } else { Some(began) };
        } else {
            state.finished.extend(finished);
            state.lanes.released.extend(released);
            state.outcomes.restore(outcomes);
        }
        written
    }

    /// Finds due work, and whether another process has changed the routes of what waits here.
    async fn poll(&self) -> Result<()> {
        let dispatcher = &self.0.dispatcher;
        let waiting: HashSet<_> = dispatcher.state().lanes.waiting().map(|job| job.source.tenant.clone()).collect();
        let mut db = self.connect(Purpose::Look).await?;
        self.0.routes.read(&mut db, Vec::from_iter(waiting)).await?;
        let due = db.endpoints_with_due_work(self.now()).await?;
        dispatcher.state().lanes.note_backlogs(due);
        dispatcher.tick();
        Ok(())
    }
}
