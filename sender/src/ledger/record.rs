//! Writing down what attempts came to. Doing it twice changes nothing more, so a commit whose fate is
//! unknown can be tried again.

use lacre::send::Health;

use crate::db::Connection;
use crate::db::ops::attempts::NewAttempt;
use crate::db::ops::queue::Progress;
use crate::delivery::dispatcher::{Finished, Outcomes};
use crate::{Result, Sender};

impl Sender {
    /// Logs attempts and brings their deliveries up to date. No delivery may be in the list twice.
    pub(crate) async fn record(&self, db: &mut Connection<'_>, finished: &[Finished]) -> Result<()> {
        let (mut progress, mut attempts) = (Vec::with_capacity(finished.len()), Vec::with_capacity(finished.len()));
        for each @ Finished { event, target, tag, exchange, lease, tries, retry_at } in finished {
            let (is_success, http_code) = (exchange.response.is_success(), exchange.response.status.map(i64::from));
            progress.push(Progress {
                event: *event,
                endpoint: target.endpoint.seq,
                token: lease.map(|lease| lease.token),
                is_success,
                attempted_at: exchange.began,
                http_code,
                tries: *tries,
                retry_at: *retry_at,
            });
            attempts.push(NewAttempt {
                event: *event,
                tag,
                endpoint: &target.endpoint,
                url: each.url(),
                attempted_at: exchange.began,
                duration: exchange.duration,
                is_success,
                http_code,
                failure: exchange.failure.as_ref(),
                response: http_code.map(|_| exchange.body.as_slice()),
            });
        }
        // In this order, so that an event that is being deleted is left with no attempt.
        db.note_progress(&progress).await?;
        db.insert_attempts(&attempts).await
    }

    pub(crate) async fn record_health(&self, db: &mut Connection<'_>, outcomes: &Outcomes) -> Result<()> {
        let endpoints = Vec::from_iter(outcomes.0.keys().copied());
        self.change_health(db, &endpoints, |endpoint, health| {
            outcomes.0[&endpoint].iter().for_each(|each| health.note(each))
        })
        .await
    }

    /// Also sets when each is next to be reviewed.
    pub(crate) async fn change_health(
        &self,
        db: &mut Connection<'_>,
        endpoints: &[i64],
        change: impl Fn(i64, &mut Health),
    ) -> Result<()> {
        let mut rows = db.lock_health(endpoints).await?;
        for (review, health) in &mut rows {
            change(review.endpoint, health);
            review.review_at = health.next_change(self.0.settings.disable_after).map(|(time, _)| time);
        }
        db.update_health(&rows).await
    }
}
