//! Starting and stopping the loops, and whether they are well.

use std::pin::pin;
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::chores::Chores;
use super::turn::{POLL, Rhythm};
use crate::db::outcome_of;
use crate::lock::lock;
use crate::{Result, Sender};

/// Results wait this long for others to share their commit.
const LINGER: Duration = Duration::from_millis(10);

/// With no turn for this long, or a commit that has taken this long, the sender is not healthy.
const STUCK: Duration = Duration::from_secs(5);

/// How long a stop waits for the database, beyond the attempts in flight.
const LAST_WRITES: Duration = Duration::from_secs(15);

/// Its sender is dropped to stop a loop, so dropping the future that started the loop stops it too.
type Stop = watch::Receiver<()>;

impl Sender {
    /// Delivers until `shutdown`, then finishes what is in flight and gives back the rest. If the future is
    /// dropped, that goes on in a task. It outlasts a failing database, and logs the failures to `tracing`.
    pub async fn run(&self, shutdown: impl Future) {
        let ran = self.in_a_task(shutdown, async |sender, stop| {
            let mut rhythm = Rhythm::default();
            tokio::join!(sender.deliver_until(stop.clone(), &mut rhythm), sender.do_chores_until(stop));
            sender.wind_down(&mut rhythm).await
        });
        if let Err(error) = ran.await {
            tracing::error!(%error, "results went unrecorded at shutdown, so their events will be sent again");
        }
    }

    /// Does all that is due by the sender's clock, and returns. For tests and scheduled jobs.
    pub async fn run_until_idle(&self) -> Result<()> {
        let never = std::future::pending::<()>();
        let ran = self.in_a_task(never, async |sender, stop| {
            let mut rhythm = Rhythm::default();
            let worked = sender.work_until_idle(&stop, &mut rhythm).await;
            worked.and(sender.wind_down(&mut rhythm).await)
        });
        ran.await
    }

    /// False while the loop is stopped, stuck or failing, or publishes are.
    pub fn is_healthy(&self) -> bool {
        let (pulse, is_recent) = (lock(&self.0.pulse), |time: Instant| time.elapsed() < STUCK);
        pulse.turned_at.is_some_and(is_recent)
            && !pulse.publish_failed_at.is_some_and(is_recent)
            && self.0.publishes.busy_for() < STUCK
    }

    async fn in_a_task<Work>(&self, shutdown: impl Future, work: impl FnOnce(Sender, Stop) -> Work) -> Result<()>
    where
        Work: Future<Output = Result<()>> + Send + 'static,
    {
        let (running, (stopper, stop)) = (self.0.running.clone().lock_owned().await, watch::channel(()));
        self.0.dispatcher.state().lanes.open();
        lock(&self.0.pulse).turned_at = Some(Instant::now());
        let work = work(self.clone(), stop);
        let mut task = pin!(outcome_of(tokio::spawn(async move {
            let _running = running;
            work.await
        })));
        tokio::select! {
            ended = &mut task => return ended?,
            _ = shutdown => drop(stopper),
        }
        task.await?
    }

    async fn deliver_until(&self, mut stop: Stop, rhythm: &mut Rhythm) {
        loop {
            let turned = self.turn(rhythm).await;
            let pause = async {
                let Err(error) = turned else { return self.wait_for_work().await };
                tracing::error!(%error, "the delivery loop failed, and will try again");
                sleep(Duration::from_secs(1)).await;
            };
            tokio::select! {
                biased;
                _ = stop.changed() => return,
                () = pause => {}
            }
        }
    }

    async fn do_chores_until(&self, mut stop: Stop) {
        let (mut chores, wait) = (Chores::default(), Duration::from_secs(1));
        let for_good = async {
            loop {
                let began = Instant::now();
                match chores.do_some(self).await {
                    // Half of the time is left to the others.
                    Ok(true) => sleep(began.elapsed().min(wait)).await,
                    Ok(false) => _ = timeout(wait, self.0.has_chores.notified()).await,
                    Err(error) => {
                        tracing::error!(%error, "a chore failed, and will be tried again");
                        sleep(wait).await;
                    }
                }
            }
        };
        tokio::select! {
            _ = stop.changed() => {}
            () = for_good => {}
        }
    }

    /// Attempts may call for chores, such as a notice, and chores for attempts.
    async fn work_until_idle(&self, stop: &Stop, rhythm: &mut Rhythm) -> Result<()> {
        let mut quiet_rounds = 0;
        while quiet_rounds < 2 && stop.has_changed().is_ok() {
            if self.is_quiet() {
                let mut chores = Chores::default();
                while chores.do_some(self).await? && stop.has_changed().is_ok() {}
                rhythm.poll_now();
            }
            self.turn(rhythm).await?;
            if self.is_quiet() {
                quiet_rounds += 1;
            } else {
                quiet_rounds = 0;
                self.wait_for_work().await;
            }
        }
        Ok(())
    }

    fn is_quiet(&self) -> bool {
        let state = self.0.dispatcher.state();
        state.finished.is_empty() && state.outcomes.0.is_empty() && state.lanes.is_quiet()
    }

    async fn wait_for_work(&self) {
        let needs_turn = || self.0.dispatcher.state().needs_turn();
        if needs_turn() {
            return tokio::task::yield_now().await;
        }
        _ = timeout(POLL, self.0.dispatcher.wake.notified()).await;
        if !needs_turn() {
            sleep(LINGER).await;
        }
    }

    async fn wind_down(&self, rhythm: &mut Rhythm) -> Result<()> {
        self.0.dispatcher.state().lanes.close();
        let (deadline, mut result) = (Instant::now() + self.0.settings.timeout + LAST_WRITES, Ok(()));
        while !(self.is_quiet() && self.0.extra_attempts.is_idle()) && Instant::now() < deadline {
            result = self.turn(rhythm).await;
            sleep(if result.is_ok() { LINGER } else { POLL }).await;
        }
        lock(&self.0.pulse).turned_at = None;
        result
    }
}
