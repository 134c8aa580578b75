//! Acting on an endpoint's health: telling of it, and disabling the endpoint.

use lacre::send::{Change, Health};

use crate::db::Purpose;
use crate::db::ops::health::Review;
use crate::ledger::publication::Draft;
use crate::model::notice::notice_type;
use crate::model::tenant::{Sight, Tenant};
use crate::model::views::EndpointView;
use crate::{Endpoint, EndpointHealth, EndpointStatus, Publication, Result, Sender};

impl Sender {
    /// The change, and its notice, commit together under the endpoint's lock, so that of many
    /// processes just one makes each.
    pub(super) async fn review(&self, number: i64) -> Result<()> {
        // What may be slow is read before anything is locked.
        let mut reader = self.connect(Purpose::Read).await?;
        let (seen, oldest_open) = (reader.endpoint_by_number(number, false).await?, reader.oldest_open(number).await?);
        let mut open_deliveries = 0;
        if let Some(Endpoint { id, livemode, .. }) = &seen {
            let found = reader.endpoint_with_health(Sight { organization: None, livemode: *livemode }, id).await?;
            open_deliveries = found.map_or(0, |endpoint| endpoint.health.open_deliveries);
        }
        drop(reader);

        let mut db = self.connect(Purpose::Change).await?;
        if let Some(seen) = &seen {
            db.lock_tenant(&seen.tenant()).await?;
        }
        let endpoint = db.endpoint_by_number(number, true).await?.filter(Endpoint::is_active);
        let Some((_, health)) = db.lock_health(&[number]).await?.pop() else { return Ok(()) };
        let Some(mut endpoint) = endpoint else {
            // It is looked at again when it is made active.
            db.update_health(&[(Review { endpoint: number, review_at: None }, health)]).await?;
            return db.commit().await;
        };
        let change = health.next_change(self.0.settings.disable_after).filter(|(time, _)| *time <= self.now());
        let Some((_, change)) = change else {
            self.change_health(&mut db, &[number], |_, _| {}).await?;
            return db.commit().await;
        };

        self.change_health(&mut db, &[number], |_, health| health.is_announced = change != Change::Recovered).await?;
        if change == Change::Disabled {
            let missed = [health.failing_since, health.oldest_refused_at, oldest_open, db.stop_recovery(number).await?];
            endpoint.recover_since = missed.into_iter().flatten().min();
            (endpoint.status, endpoint.pauses, open_deliveries) = (EndpointStatus::Disabled, endpoint.pauses + 1, 0);
            db.update_endpoint(&endpoint).await?;
            db.start_discarding(number).await?;
        }
        let Health { failing_since, last_success_at, last_failure_at, .. } = health;
        endpoint.health = EndpointHealth { failing_since, last_success_at, last_failure_at, open_deliveries };
        let notices = Vec::from_iter(self.notice(&endpoint, change)?);
        let backlogged = self.store(&mut db, notices, false).await?.backlogged;
        self.commit_routes(db, &endpoint.tenant()).await?;
        self.0.dispatcher.hand_over(Vec::new(), backlogged);

        let Endpoint { id: endpoint, organization, livemode, .. } = endpoint;
        match change {
            Change::Failing => tracing::warn!(endpoint, organization, livemode, "an endpoint is failing"),
            Change::Disabled => tracing::warn!(endpoint, organization, livemode, "an endpoint was disabled"),
            Change::Recovered => tracing::info!(endpoint, organization, livemode, "an endpoint has recovered"),
        }
        Ok(())
    }

    fn notice(&self, endpoint: &Endpoint, change: Change) -> Result<Option<Draft>> {
        let Some(organization) = &self.0.settings.notify else { return Ok(None) };
        let view = EndpointView::from(Endpoint { url: endpoint.url_without_login(), ..endpoint.clone() });
        let publication = Publication::new(notice_type(change), &view)?;
        Draft::new(Tenant::new(organization, endpoint.livemode), &publication, self.now()).map(Some)
    }
}
