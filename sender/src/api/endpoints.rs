//! Endpoints.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::Call;
use super::input::Body;
use super::reply::{List, Reply};
use crate::ledger::idempotency::Earlier;
use crate::model::views::{AttemptView, Deleted, EndpointView, EventsFrom, Time};
use crate::{Actor, Endpoint, EndpointChange, EndpointStatus, NewEndpoint, Paging, Result};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewEndpoint)]
pub(super) struct Creation {
    /// HTTPS, on a public address.
    #[schema(example = "https://example.com/hooks", max_length = 2048)]
    url: String,
    /// Exact types, families such as `invoice.*`, or `*`.
    #[schema(min_items = 1, max_items = 200, example = json!(["invoice.*"]))]
    events: Vec<String>,
    events_from: Option<EventsFrom>,
    /// A secret to import. Without one, a new one is made.
    secret: Option<String>,
    description: Option<String>,
    /// Names and values to add to each request. The values are kept as secrets are.
    headers: Option<BTreeMap<String, String>>,
}

pub(super) async fn create(call: Arc<Call>, Body(new): Body<Creation>) -> Result<Reply<EndpointView>> {
    let new = NewEndpoint {
        url: new.url,
        events: new.events,
        is_platform: new.events_from == Some(EventsFrom::Platform),
        secret: new.secret,
        description: new.description,
        headers: new.headers.into_iter().flatten().collect(),
    };
    call.actor.create_endpoint(new).await.map(|(endpoint, secret)| shown(endpoint, Some(secret)))
}

pub(super) async fn list(call: Arc<Call>, paging: Paging) -> Result<Reply<List<EndpointView>>> {
    Ok(Reply::list(&call, call.actor.endpoints(&paging).await?, Reply::of))
}

pub(super) async fn read(call: Arc<Call>, (): ()) -> Result<Reply<EndpointView>> {
    call.actor.endpoint(&call.path[0]).await.map(Reply::of)
}

/// As it is now. A secret is shown again only to the key that was shown it, and only while it signs.
pub(super) async fn read_again(call: Arc<Call>, earlier: Earlier) -> Result<Reply<EndpointView>> {
    let endpoint = call.actor.endpoint(&earlier.answer.subject).await?;
    let secret = match earlier.answer.detail.filter(|_| earlier.is_own) {
        Some(mark) => call.actor.marked_secret(&endpoint, &mark).await?,
        None => None,
    };
    Ok(shown(endpoint, secret))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = EndpointChange)]
pub(super) struct Update {
    url: Option<String>,
    events: Option<Vec<String>>,
    /// `active` or `paused`. Making a disabled endpoint active recovers what it missed.
    status: Option<EndpointStatus>,
    /// An empty one removes it.
    description: Option<String>,
    /// Replaces them all.
    headers: Option<BTreeMap<String, String>>,
}

pub(super) async fn update(call: Arc<Call>, Body(update): Body<Update>) -> Result<Reply<EndpointView>> {
    let Update { url, events, status, description, headers } = update;
    let headers = headers.map(|headers| headers.into_iter().map(|(name, value)| (name, Some(value))).collect());
    let change = EndpointChange { url, events, status, description, headers };
    call.actor.update_endpoint(&call.path[0], change).await.map(|endpoint| shown(endpoint, None))
}

pub(super) async fn remove(call: Arc<Call>, (): ()) -> Result<Reply<Deleted>> {
    call.actor.remove_endpoint(&call.path[0]).await.map(|()| removed(&call))
}

pub(super) async fn removed_again(call: Arc<Call>, _: Earlier) -> Result<Reply<Deleted>> {
    Ok(removed(&call))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rotation {
    /// How long the old secret signs too. A day by default.
    #[schema(maximum = 2_592_000)]
    overlap_seconds: Option<u64>,
}

pub(super) async fn rotate_secret(call: Arc<Call>, Body(rotation): Body<Rotation>) -> Result<Reply<EndpointView>> {
    let rotated = call.actor.rotate_secret(&call.path[0], rotation.overlap_seconds.map(Duration::from_secs)).await;
    rotated.map(|(endpoint, secret)| shown(endpoint, Some(secret)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Recover {
    /// The failed and discarded deliveries of events from then on start their schedule again.
    since: Time,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Recovery {
    object: &'static str,
    deliveries: i64,
    webhook_endpoint: String,
}

pub(super) async fn recover(call: Arc<Call>, Body(recover): Body<Recover>) -> Result<Reply<Recovery>> {
    call.actor.recover(&call.path[0], recover.since.0).await.map(|count| recovered(&call, count))
}

pub(super) async fn recovered_again(call: Arc<Call>, earlier: Earlier) -> Result<Reply<Recovery>> {
    Ok(recovered(&call, earlier.answer.detail.and_then(|count| count.parse().ok()).unwrap_or(0)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Test {
    /// The type of the sample, which is never live.
    #[schema(example = "invoice.paid")]
    r#type: String,
}

pub(super) async fn test(call: Arc<Call>, Body(test): Body<Test>) -> Result<Reply<AttemptView>> {
    call.actor.send_test(&call.path[0], &test.r#type).await.map(Reply::of)
}

fn shown(endpoint: Endpoint, secret: Option<String>) -> Reply<EndpointView> {
    let (id, mark, mut view) =
        (endpoint.id.clone(), secret.as_deref().map(Actor::secret_mark), EndpointView::from(endpoint));
    view.secret = secret;
    Reply::of(view).kept_as(&id, mark)
}

fn removed(call: &Call) -> Reply<Deleted> {
    Reply::of(Deleted::new(&call.path[0], "webhook_endpoint"))
}

fn recovered(call: &Call, deliveries: i64) -> Reply<Recovery> {
    let recovery = Recovery { object: "recovery", deliveries, webhook_endpoint: call.path[0].clone() };
    Reply::of(recovery).kept_as("", Some(deliveries.to_string()))
}
