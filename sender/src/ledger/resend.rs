//! Attempts that someone asks for, outside the retry schedule: resends and tests.

use std::time::Duration;

use lacre::catalogue::SAMPLES;
use lacre::receive::best_match;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::OwnedSemaphorePermit;

use super::publication::{Draft, check_type};
use crate::actor::Right;
use crate::db::{Purpose, outcome_of};
use crate::delivery::dispatcher::{Finished, Outcomes};
use crate::model::attempt::attempt_id;
use crate::model::notice::is_notice;
use crate::model::tenant::Tenant;
use crate::{Actor, Attempt, Data, DeliveryStatus, Endpoint, Error, Event, Publication, Result, Sender};

impl Actor {
    /// Makes one more attempt now, and gives the event as it then stands. An operator may pass
    /// the resource's current state as `data`, for this attempt alone.
    pub async fn resend(&self, event_id: &str, endpoint_id: &str, data: Option<Data>) -> Result<Event> {
        self.resend_attempt(event_id, endpoint_id, data).await?;
        self.event(event_id).await
    }

    /// The same, and gives the attempt.
    pub async fn resend_attempt(&self, event_id: &str, endpoint_id: &str, data: Option<Data>) -> Result<Attempt> {
        self.require(Right::Change)?;
        if data.is_some() && !self.is_operator {
            return Err(Error::forbidden(Some("data"), "Only an operator key may resend other data."));
        }
        let mut db = self.read().await?;
        let event = self.find_event(&mut db, "id", event_id).await?;
        let endpoint = self.find_endpoint(&mut db, "webhook_endpoint", endpoint_id).await?;
        let tenant = Tenant::new(&event.organization, event.livemode);
        let routing = self.sender.0.routes.read(&mut db, vec![tenant.clone()]).await?;
        drop(db);

        let refuse = |code, message| Error::refused(400, code, Some("webhook_endpoint"), message);
        match event.deliveries.iter().find(|delivery| delivery.endpoint == endpoint.id).map(|delivery| delivery.status)
        {
            None => return Err(Error::missing("webhook_endpoint", "delivery of this event to that endpoint")),
            Some(DeliveryStatus::Pending) => {
                return Err(refuse("delivery_pending", "The delivery still awaits its first attempt."));
            }
            Some(_) => {}
        }
        let archived = || {
            Error::refused(400, "payload_archived", Some("id"), "The payload is past its retention, and was archived.")
        };
        let stored = event.payload.clone().ok_or_else(archived)?;
        let payload = data.map_or(Ok(stored), |data| event.payload_with(&data))?;
        let ineligible =
            "The endpoint is paused, disabled, unsubscribed from this type, or its platform is disconnected.";
        let target = routing.eligible(&tenant, endpoint.seq, &event.event_type);
        let target = target.ok_or_else(|| refuse("endpoint_ineligible", ineligible))?.clone();
        let (sender, turn) = (self.sender.clone(), self.sender.turn_for_extra_attempt(&endpoint).await?);

        // A task of its own, so that the attempt is logged even if the caller hangs up.
        let attempt = tokio::spawn(async move {
            let (_turn, exchange) = (turn, sender.0.dispatcher.send(&target, &event.id, payload).await?);
            let (finished, mut outcomes) = (Finished::unscheduled(event.seq, target, exchange), Outcomes::default());
            if !is_notice(&event.event_type) {
                outcomes.add(&finished, event.created_at);
            }
            // A second try, on another connection: the request has gone, and the log must say so.
            if sender.record_alone(&finished, &outcomes).await.is_err() {
                sender.record_alone(&finished, &outcomes).await?;
            }
            Ok(attempt_of(finished, event.id))
        });
        outcome_of(attempt).await?
    }

    /// Sends the endpoint one sample of this type, whatever its status, and gives the attempt. The
    /// sample is never live. Nothing is stored, and the endpoint's health is left alone.
    pub async fn send_test(&self, endpoint_id: &str, event_type: &str) -> Result<Attempt> {
        self.require(Right::Change)?;
        let (event_type, mut db) = (check_type(event_type)?, self.read().await?);
        let endpoint = self.find_endpoint(&mut db, "id", endpoint_id).await?;
        let routing = self.sender.0.routes.read(&mut db, vec![endpoint.tenant()]).await?;
        let known = db.event_types(self.sight()).await?;
        drop(db);

        let is_known = known.iter().chain(&endpoint.events).any(|name| name == event_type);
        let rule = "must be in the catalogue, among the endpoint's types, or one that has been published.";
        let publication = sample(event_type, is_known)?.ok_or_else(|| Error::invalid("type", rule))?;
        let event = Draft::new(Tenant::new(&endpoint.organization, false), &publication, self.sender.now())?.event;
        let target =
            routing.own(&endpoint.tenant(), endpoint.seq).ok_or_else(|| Error::missing("id", "webhook endpoint"))?;
        let _turn = self.sender.turn_for_extra_attempt(&endpoint).await?;
        let exchange = self.sender.0.dispatcher.send(target, &event.id, event.payload.unwrap_or_default()).await?;
        Ok(attempt_of(Finished::unscheduled(0, target.clone(), exchange), event.id))
    }
}

impl Sender {
    async fn turn_for_extra_attempt(&self, endpoint: &Endpoint) -> Result<OwnedSemaphorePermit> {
        let turn = self.0.extra_attempts.take(endpoint.organization.clone(), Duration::ZERO).await;
        turn.ok_or_else(|| Error::too_many("Too many of this organization's resends and tests are in flight."))
    }

    async fn record_alone(&self, finished: &Finished, outcomes: &Outcomes) -> Result<()> {
        let mut db = self.connect(Purpose::Change).await?;
        self.record(&mut db, std::slice::from_ref(finished)).await?;
        self.record_health(&mut db, outcomes).await?;
        db.commit().await
    }
}

/// The catalogue's sample or, for another type that is known, an object that says only what it is.
fn sample(event_type: &str, is_known: bool) -> Result<Option<Publication>> {
    #[derive(Deserialize)]
    struct Sample {
        data: Data,
    }
    let Some(index) = best_match(SAMPLES.iter().map(|(name, _)| *name), event_type) else {
        let object =
            json!({ "id": "sample", "object": event_type.rsplit_once('.').map_or(event_type, |(object, _)| object) });
        return is_known.then(|| Publication::new(event_type, &object)).transpose();
    };
    let (name, json) = SAMPLES[index];
    let Sample { data } = serde_json::from_str(json)?;
    Ok(Some(Publication { event_type: name.to_owned(), data, request_id: None, idempotency_key: None }))
}

fn attempt_of(finished: Finished, event_id: String) -> Attempt {
    let (url, Finished { target, tag, exchange, .. }) = (finished.url().to_owned(), finished);
    Attempt {
        id: attempt_id(&event_id, &tag),
        event: event_id,
        endpoint: target.endpoint.id.clone(),
        url: Some(url),
        attempted_at: exchange.began,
        duration: exchange.duration,
        is_success: exchange.response.is_success(),
        http_code: exchange.response.status.map(i64::from),
        failure: exchange.failure,
        response: exchange.response.status.map(|_| String::from_utf8_lossy(&exchange.body).into_owned()),
    }
}
