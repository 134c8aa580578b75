//! What an operator does for an organization: keys, portal links, platforms and erasure.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::call::{Call, header};
use super::input::{Body, Flag, Query};
use super::reply::{List, Reply};
use crate::ledger::idempotency::Earlier;
use crate::model::views::{Deleted, KeyView, Time};
use crate::{Error, NewKey, Paging, Result, Scope};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewKey)]
pub(super) struct KeyCreation {
    label: Option<String>,
    /// `full`, the default, or `read`.
    scope: Option<Scope>,
    expires_at: Option<Time>,
}

pub(super) async fn create_key(call: Arc<Call>, Body(new): Body<KeyCreation>) -> Result<Reply<KeyView>> {
    let new = NewKey {
        label: new.label,
        scope: new.scope.unwrap_or_default(),
        expires_at: new.expires_at.map(|Time(time)| time),
    };
    let (key, secret) = call.actor.create_key(new).await?;
    let (id, mut view) = (key.id.clone(), KeyView::from(key));
    view.secret = Some(secret);
    Ok(Reply::of(view).kept_as(&id, None))
}

/// Without the secret, of which only a hash is kept.
pub(super) async fn key_again(call: Arc<Call>, earlier: Earlier) -> Result<Reply<KeyView>> {
    call.actor.key(&earlier.answer.subject).await.map(Reply::of)
}

pub(super) async fn list_keys(call: Arc<Call>, paging: Paging) -> Result<Reply<List<KeyView>>> {
    Ok(Reply::list(&call, call.actor.keys(&paging).await?, Reply::of))
}

pub(super) async fn revoke_key(call: Arc<Call>, (): ()) -> Result<Reply<Deleted>> {
    call.actor.revoke_key(&call.path[0]).await.map(|()| Reply::of(Deleted::new(&call.path[0], "key")))
}

pub(super) async fn revoked_again(call: Arc<Call>, _: Earlier) -> Result<Reply<Deleted>> {
    Ok(Reply::of(Deleted::new(&call.path[0], "key")))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewPortalLink {
    /// `full`, the default, or `read`.
    scope: Option<Scope>,
}

/// Opens the dashboard for one organization, once.
#[derive(Serialize, ToSchema)]
pub(super) struct PortalLink {
    object: &'static str,
    expires_at: Time,
    url: String,
}

pub(super) async fn create_portal_link(call: Arc<Call>, Body(new): Body<NewPortalLink>) -> Result<Reply<PortalLink>> {
    let origin = match &call.actor.sender.0.settings.public_url {
        Some(url) => url.trim_end_matches('/').to_owned(),
        None => {
            let scheme = if header(&call.headers, "X-Forwarded-Proto")? == Some("https") { "https" } else { "http" };
            format!("{scheme}://{}", header(&call.headers, "Host")?.ok_or_else(|| Error::required("Host"))?)
        }
    };
    let base = format!("{}{}", origin.strip_suffix(&call.mount).unwrap_or(&origin), call.mount);
    let link = call.actor.portal_link_at(&base, new.scope.unwrap_or_default()).await?;
    Ok(Reply::of(PortalLink { object: "portal_link", expires_at: Time(link.expires_at), url: link.url }))
}

#[derive(Serialize, ToSchema)]
pub(super) struct PlatformConnection {
    object: &'static str,
    is_active: bool,
    organization: String,
    platform: String,
}

pub(super) async fn connect(call: Arc<Call>, (): ()) -> Result<Reply<PlatformConnection>> {
    call.actor.connect(&call.path[0], &call.path[1]).await.map(|()| connection(&call, true))
}

pub(super) async fn disconnect(call: Arc<Call>, (): ()) -> Result<Reply<PlatformConnection>> {
    call.actor.disconnect(&call.path[0], &call.path[1]).await.map(|()| connection(&call, false))
}

pub(super) async fn disconnected_again(call: Arc<Call>, _: Earlier) -> Result<Reply<PlatformConnection>> {
    Ok(connection(&call, false))
}

fn connection(call: &Call, is_active: bool) -> Reply<PlatformConnection> {
    let (platform, organization) = (call.path[0].clone(), call.path[1].clone());
    Reply::of(PlatformConnection { object: "platform_connection", is_active, organization, platform })
}

#[derive(Deserialize, IntoParams)]
pub(super) struct Erase {
    /// Erases it even while a platform awaits one of its events.
    #[param(value_type = Option<bool>)]
    force: Option<Flag>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Erasure {
    id: String,
    object: &'static str,
    deleted: bool,
    /// False while rows, which no query finds any more, are still being deleted.
    is_finished: bool,
}

pub(super) async fn erase(call: Arc<Call>, Query(erase): Query<Erase>) -> Result<Reply<Erasure>> {
    let is_forced = erase.force.is_some_and(|Flag(force)| force);
    call.actor.erase_organization(&call.path[0], is_forced).await.map(|is_finished| erasure(&call, is_finished))
}

pub(super) async fn erased_again(call: Arc<Call>, _: Earlier) -> Result<Reply<Erasure>> {
    Ok(erasure(&call, !call.actor.is_being_erased(call.path[0].trim()).await?))
}

fn erasure(call: &Call, is_finished: bool) -> Reply<Erasure> {
    Reply::of(Erasure { id: call.path[0].clone(), object: "organization", deleted: true, is_finished })
}
