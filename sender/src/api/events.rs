//! Events and attempts.

use std::time::Duration;

use serde_json::json;

use super::call::{Answer, Call};
use crate::ledger::store::Published;
use crate::{Attempt, AttemptFilter, Error, Event, EventFilter, Publication, Result, rfc3339};

pub(super) async fn publish(call: &Call) -> Result<Answer> {
    call.actor.require_publisher()?;
    let fields = call.fields()?;
    let publication = Publication {
        event_type: fields.required("type", "a string")?,
        data: fields.data()?.ok_or_else(|| Error::required("data"))?,
        request_id: fields
            .nested("request", &["id"])?
            .map_or(Ok(None), |request| request.optional("id", "a string or null"))?,
        idempotency_key: call.idempotency_key.clone(),
    };
    Ok(match call.actor.publish_or_replay(publication).await? {
        Published::New(event) => Answer::Fresh(event.to_json()),
        Published::Replayed(json) => Answer::Replayed(json),
    })
}

pub(super) async fn list(call: &Call) -> Result<Answer> {
    let query = &call.query;
    let just_after = |name| Ok::<_, Error>(query.time(name)?.map(|time| time + Duration::from_millis(1)));
    let filter = EventFilter {
        event_type: query.text("type"),
        object_type: query.text("object_type"),
        related_object: query.text("related_object"),
        from: query.time("created_at[gte]")?.max(just_after("created_at[gt]")?),
        before: [query.time("created_at[lt]")?, just_after("created_at[lte]")?].into_iter().flatten().min(),
        delivery_success: query.flag("delivery_success")?,
        ..EventFilter::default()
    };
    Ok(call.list(call.actor.events(&filter, &query.paging()).await?, Event::to_json))
}

pub(super) async fn read(call: &Call) -> Result<Answer> {
    Ok(Answer::Fresh(call.actor.event(&call.path[0]).await?.to_json()))
}

pub(super) async fn resend(call: &Call) -> Result<Answer> {
    let fields = call.fields()?;
    let endpoint: String = fields.required("webhook_endpoint", "a string")?;
    Ok(Answer::Fresh(call.actor.resend(&call.path[0], &endpoint, fields.data()?).await?.to_json()))
}

pub(super) async fn attempts(call: &Call) -> Result<Answer> {
    let filter = AttemptFilter { event: call.query.text("event"), endpoint: call.query.text("webhook_endpoint") };
    Ok(call.list(call.actor.attempts(&filter, &call.query.paging()).await?, attempt_json))
}

fn attempt_json(attempt: &Attempt) -> String {
    let json = json!({
        "id": attempt.id,
        "object": "webhook_attempt",
        "attempted_at": rfc3339(attempt.attempted_at),
        "duration_ms": attempt.duration.as_millis() as u64,
        "event": attempt.event,
        "failure": attempt.failure.as_ref().map(|(failure, message)| json!({ "message": message, "type": failure.as_str() })),
        "http_code": attempt.http_code,
        "response_body": attempt.response,
        "status": if attempt.is_success { "delivered" } else { "failed" },
        "webhook_endpoint": attempt.endpoint,
    });
    json.to_string()
}
