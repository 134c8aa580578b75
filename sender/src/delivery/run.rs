//! The loop.

use std::mem::take;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::time::{sleep, timeout};

use super::{Finished, lock};
use crate::db::{STUCK, outcome_of, within_limit};
use crate::ledger::audiences;
use crate::ledger::queue::{self, Lease};
use crate::{Result, Sender};

/// How often to look for retries that fell due, and for what other processes did.
const POLL: Duration = Duration::from_millis(200);

/// Results wait this long for others to share their commit.
const LINGER: Duration = Duration::from_millis(10);

const TIDY: Duration = Duration::from_secs(1);

/// When each periodic task last ran.
#[derive(Clone, Copy, Default)]
struct Rhythm {
    polled: Option<Instant>,
    renewed: Option<Instant>,
    tidied: Option<Instant>,
}

fn is_due(last: Option<Instant>, every: Duration) -> bool {
    last.is_none_or(|last| last.elapsed() >= every)
}

impl Sender {
    /// Delivers until `shutdown`, then finishes what is in flight and gives back the rest. It outlasts
    /// a failing database, and logs the failures to `tracing`.
    pub async fn run(&self, shutdown: impl Future) {
        let _running = self.0.engine.running.lock().await;
        let (mut shutdown, mut rhythm) = (pin!(shutdown.fuse()), Rhythm::default());
        self.0.engine.lanes().is_open = true;
        *lock(&self.0.engine.last_turn) = Some(Instant::now());
        loop {
            let pause = match self.turn(&mut rhythm).await {
                Ok(()) => self.wait_for_work().boxed(),
                Err(error) => {
                    tracing::error!(%error, "the delivery loop failed, and will try again");
                    sleep(Duration::from_secs(1)).boxed()
                }
            };
            tokio::select! {
                biased;
                _ = &mut shutdown => break,
                () = pause => {}
            }
        }
        if let Err(error) = self.wind_down(&mut rhythm).await {
            tracing::error!(%error, "results went unrecorded at shutdown, so their events will be sent again");
        }
    }

    /// Delivers all that is due by the sender's clock, and returns. For tests and scheduled jobs.
    pub async fn run_until_idle(&self) -> Result<()> {
        let _running = self.0.engine.running.lock().await;
        let mut rhythm = Rhythm::default();
        self.0.engine.lanes().is_open = true;
        let worked: Result<()> = async {
            while self.tidy().await? {}
            loop {
                // Quiet twice over a poll means that the poll found nothing.
                let was_quiet = self.0.engine.lanes().is_quiet();
                rhythm.polled = rhythm.polled.filter(|_| !was_quiet);
                self.turn(&mut rhythm).await?;
                if !self.0.engine.lanes().is_quiet() {
                    self.wait_for_work().await;
                } else if was_quiet {
                    return Ok(());
                }
            }
        }
        .await;
        worked.and(self.wind_down(&mut rhythm).await)
    }

    /// False while the loop is stopped, stuck or failing.
    pub fn is_healthy(&self) -> bool {
        !is_due(*lock(&self.0.engine.last_turn), STUCK / 3)
    }

    async fn wait_for_work(&self) {
        let engine = &self.0.engine;
        if engine.lanes().needs_turn() {
            return tokio::task::yield_now().await;
        }
        _ = timeout(POLL, engine.wake.notified()).await;
        if !engine.lanes().needs_turn() {
            sleep(LINGER).await;
        }
    }

    async fn wind_down(&self, rhythm: &mut Rhythm) -> Result<()> {
        let engine = &self.0.engine;
        {
            let mut lanes = engine.lanes();
            lanes.is_open = false;
            lanes.release_waiting();
        }
        let deadline = Instant::now() + self.0.settings.timeout + STUCK;
        let mut result = Ok(());
        while (!engine.lanes().is_quiet() || engine.is_resending()) && Instant::now() < deadline {
            result = self.turn(rhythm).await;
            sleep(if result.is_ok() { LINGER } else { POLL }).await;
        }
        *lock(&engine.last_turn) = None;
        result
    }

    async fn turn(&self, rhythm: &mut Rhythm) -> Result<()> {
        let (sender, mut next) = (self.clone(), *rhythm);
        let work = self.db().spawn(async move {
            let worked = async {
                sender.settle(&mut next).await?;
                within_limit(sender.look_for_work(&mut next)).await
            };
            (worked.await, next)
        });
        let worked;
        (worked, *rhythm) = outcome_of(work).await?;
        worked?;
        *lock(&self.0.engine.last_turn) = Some(Instant::now());
        Ok(())
    }

    /// Records results, gives leases back and renews the rest. On failure all of it waits for the next turn.
    async fn settle(&self, rhythm: &mut Rhythm) -> Result<()> {
        let (began, is_renewing) = (Instant::now(), is_due(rhythm.renewed, self.0.settings.lease / 4));
        let (finished, released, held) = {
            let mut lanes = self.0.engine.lanes();
            (take(&mut lanes.finished), take(&mut lanes.released), if is_renewing { lanes.held() } else { Vec::new() })
        };
        let written = within_limit(self.write_leases(&finished, &released, &held)).await;
        let mut lanes = self.0.engine.lanes();
        if written.is_ok() {
            lanes.note_backlogs(&released.iter().map(|lease| lease.endpoint).collect::<Vec<_>>());
            lanes.settle(finished.iter().filter_map(Finished::lease).chain(released));
            rhythm.renewed = if is_renewing { Some(began) } else { rhythm.renewed };
        } else {
            lanes.finished.extend(finished);
            lanes.released.extend(released);
        }
        written
    }

    async fn write_leases(&self, finished: &[Finished], released: &[Lease], held: &[Lease]) -> Result<()> {
        if finished.is_empty() && released.is_empty() && held.is_empty() {
            return Ok(());
        }
        let mut transaction = self.db().write().await?;
        let mut sql = transaction.sql();
        queue::record(&mut sql, finished).await?;
        self.move_leases(&mut sql, released, false).await?;
        self.move_leases(&mut sql, held, true).await?;
        transaction.commit().await
    }

    async fn look_for_work(&self, rhythm: &mut Rhythm) -> Result<()> {
        let engine = &self.0.engine;
        let is_polling = is_due(rhythm.polled, POLL);
        if is_polling {
            let mut sql = self.db().urgent_reader();
            let (version, due) =
                (audiences::version(&mut sql).await?, queue::endpoints_with_due_work(&mut sql, self.now()).await?);
            let starting = {
                let mut lanes = engine.lanes();
                lanes.note_routing(version);
                lanes.note_backlogs(&due);
                lanes.tick(self.now())
            };
            self.start(starting);
            rhythm.polled = Some(Instant::now());
        }
        let wanted = engine.lanes().take_wanted();
        if !wanted.is_empty() {
            let mut transaction = self.db().write().await?;
            let (jobs, unfinished) = self.claim(&mut transaction.sql(), &wanted).await?;
            transaction.commit().await?;
            self.hand_over(jobs, unfinished);
        }
        if is_due(rhythm.tidied, TIDY) {
            let has_more = self.tidy().await?;
            rhythm.tidied = (!has_more).then(Instant::now);
        }
        // Last, so that its failure holds up nothing else.
        if is_polling { self.db().index_arrivals().await } else { Ok(()) }
    }
}
