//! Events and attempts.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::call::{Call, header};
use super::input::{Body, Flag, Object, Query};
use super::reply::{List, Reply};
use crate::ledger::idempotency::Earlier;
use crate::model::views::{AttemptView, EventView, RequestView, Time};
use crate::{AttemptFilter, Data, EventFilter, Paging, Publication, Result};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewEvent {
    /// Any dotted name.
    #[schema(example = "invoice.paid", min_length = 1, max_length = 255)]
    r#type: String,
    #[schema(value_type = Data)]
    data: Object<Data>,
    #[schema(value_type = Option<RequestView>)]
    request: Option<Object<RequestView>>,
}

pub(super) async fn publish(call: Arc<Call>, Body(new): Body<NewEvent>) -> Result<Reply<EventView>> {
    let publication = Publication {
        event_type: new.r#type,
        data: new.data.0,
        request_id: new.request.and_then(|Object(request)| request.id),
        idempotency_key: header(&call.headers, "Idempotency-Key")?.map(str::to_owned),
    };
    let (event, is_replay) = call.actor.publish_or_replay(publication).await?;
    let mut reply = Reply::event(&event);
    reply.0.is_replay = is_replay;
    Ok(reply)
}

#[derive(Deserialize, IntoParams)]
pub(super) struct Events {
    /// One type, or a family such as `invoice.*`.
    r#type: Option<String>,
    /// False for events with a failed delivery, and true for all others.
    #[param(value_type = Option<bool>)]
    delivery_success: Option<Flag>,
    /// `data.object.object`.
    object_type: Option<String>,
    /// `data.object.id`.
    related_object: Option<String>,
    #[serde(rename = "created_at[gt]")]
    #[param(inline)]
    after: Option<Time>,
    #[serde(rename = "created_at[gte]")]
    #[param(inline)]
    from: Option<Time>,
    #[serde(rename = "created_at[lt]")]
    #[param(inline)]
    before: Option<Time>,
    #[serde(rename = "created_at[lte]")]
    #[param(inline)]
    until: Option<Time>,
}

pub(super) async fn list(
    call: Arc<Call>,
    (Query(query), paging): (Query<Events>, Paging),
) -> Result<Reply<List<EventView>>> {
    let (at, just_after) = (|Time(time)| time, |Time(time)| time + Duration::from_millis(1));
    let filter = EventFilter {
        event_type: query.r#type,
        object_type: query.object_type,
        related_object: query.related_object,
        from: query.from.map(at).max(query.after.map(just_after)),
        before: [query.before.map(at), query.until.map(just_after)].into_iter().flatten().min(),
        delivery_success: query.delivery_success.map(|Flag(flag)| flag),
        ..EventFilter::default()
    };
    Ok(Reply::list(&call, call.actor.events(&filter, &paging).await?, |event| Reply::event(&event)))
}

pub(super) async fn read(call: Arc<Call>, (): ()) -> Result<Reply<EventView>> {
    Ok(Reply::event(&call.actor.event(&call.path[0]).await?))
}

pub(super) async fn read_again(call: Arc<Call>, _: Earlier) -> Result<Reply<EventView>> {
    read(call, ()).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Resend {
    webhook_endpoint: String,
    /// An operator may send the resource's current state, for this attempt alone.
    #[schema(value_type = Option<Data>)]
    data: Option<Object<Data>>,
}

pub(super) async fn resend(call: Arc<Call>, Body(resend): Body<Resend>) -> Result<Reply<EventView>> {
    let data = resend.data.map(|Object(data)| data);
    Ok(Reply::event(&call.actor.resend(&call.path[0], &resend.webhook_endpoint, data).await?))
}

#[derive(Deserialize, IntoParams)]
pub(super) struct Attempts {
    event: Option<String>,
    webhook_endpoint: Option<String>,
}

pub(super) async fn attempts(
    call: Arc<Call>,
    (Query(query), paging): (Query<Attempts>, Paging),
) -> Result<Reply<List<AttemptView>>> {
    let filter = AttemptFilter { event: query.event, endpoint: query.webhook_endpoint };
    Ok(Reply::list(&call, call.actor.attempts(&filter, &paging).await?, Reply::of))
}
