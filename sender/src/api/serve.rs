//! What every call goes through: its key, its limits, its idempotency key, and its answer or refusal.

use std::sync::Arc;

use axum::RequestPartsExt;
use axum::extract::{NestedPath, Path, Request};
use axum::response::Response;
use bytes::Bytes;
use http::header::AUTHORIZATION;
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use tokio::sync::OwnedSemaphorePermit;

use super::body::{SMALL_BYTES, read_body};
use super::call::{Call, header};
use super::input::read_query;
use super::operation::Operation;
use super::reply::{Answer, json_response, refusal};
use crate::actor::{READ_PATIENCE, Right};
use crate::ledger::idempotency::Once;
use crate::{Actor, Error, Result, Sender, ids};

/// A large answer holds its request's permit until it is sent, so that clients which do not read cannot fill memory.
struct Held(String, #[expect(dead_code, reason = "it is only dropped")] Option<OwnedSemaphorePermit>);

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

pub(super) async fn serve(sender: Sender, operation: &'static Operation, request: Request) -> Response {
    let key = bearer(request.headers()).map(str::to_owned);
    let mut response = match admit_and_answer(&sender, operation, &key, request).await {
        Ok(response) => response,
        // A publisher's key is checked only as its event commits. If the request fails sooner,
        // a revoked key still gets 401.
        Err(error @ Error::Refused { status: 400 | 413, .. }) if operation.right == Right::Publish => {
            refusal(&Box::pin(sender.authenticate(&key.unwrap_or_default())).await.err().unwrap_or(error))
        }
        Err(error) => refusal(&error),
    };
    let id = ids::new_id("req_").try_into().ok();
    response.headers_mut().extend(id.map(|id| (HeaderName::from_static("x-request-id"), id)));
    response
}

async fn admit_and_answer(
    sender: &Sender,
    operation: &'static Operation,
    key: &Option<String>,
    request: Request,
) -> Result<Response> {
    let (head, body) = request.into_parts();
    let trusted =
        key.as_deref().filter(|_| operation.right == Right::Publish).and_then(|key| sender.trusted_publisher(key));
    let actor = match trusted.filter(|actor| actor.require(Right::Publish).is_ok()) {
        Some(actor) => narrowed(actor, &head.headers)?,
        None => Box::pin(authenticate(sender, &head.headers)).await?,
    };
    actor.require(operation.right)?;
    let (body, mut permit) = read_body(body, &sender.0.large_bodies[usize::from(actor.is_operator)]).await?;
    if permit.is_none() && operation.right != Right::Publish {
        let turn =
            sender.0.answers.take((actor.organization.clone(), operation.right == Right::Read), READ_PATIENCE).await;
        permit = Some(turn.ok_or_else(|| Error::too_many("Too many of this organization's requests are waiting."))?);
    }

    let Answer { json, is_replay, .. } =
        answer(operation, Arc::new(read_call(actor, operation, head, body).await?)).await?;
    let body = if json.len() > SMALL_BYTES { Bytes::from_owner(Held(json, permit)) } else { json.into() };
    let mut response = json_response(StatusCode::OK, body);
    if is_replay {
        response.headers_mut().insert("idempotent-replayed", HeaderValue::from_static("true"));
    }
    Ok(response)
}

async fn read_call(actor: Actor, operation: &'static Operation, mut head: Parts, body: Bytes) -> Result<Call> {
    let mut path = Vec::new();
    if operation.path.contains('{') {
        Path(path) = head.extract::<Path<Vec<String>>>().await.map_err(|_| Error::invalid("path", "must be UTF-8."))?;
        // An app that nests the router may have values of its own in front.
        path.drain(..path.len().saturating_sub(operation.path.matches('{').count()));
    }
    let query = read_query(head.uri.query().unwrap_or_default(), &operation.query)?;
    let mount = head.extensions.get::<NestedPath>().map(|path| path.as_str().trim_end_matches('/').to_owned());
    Ok(Call {
        actor,
        route: operation.path,
        path,
        query,
        body,
        headers: head.headers,
        mount: mount.unwrap_or_default(),
    })
}

async fn answer(operation: &'static Operation, call: Arc<Call>) -> Result<Answer> {
    let (Some(replay), Some(key)) = (&operation.replay, header(&call.headers, "Idempotency-Key")?) else {
        return (operation.run)(call).await;
    };
    let values = call.path.join("/");
    let request = [operation.method.as_str().as_bytes(), operation.path.as_bytes(), values.as_bytes(), &call.body];
    let (receipt, running) = (call.actor.receipt(key, &request)?, (operation.run)(call.clone()));
    let deed = async {
        let answer = running.await?;
        let reference = answer.reference.clone();
        Ok((answer, reference))
    };
    match Box::pin(call.actor.once(receipt, deed)).await? {
        Once::Done(answer) => Ok(answer),
        Once::Before(earlier) => replay(call.clone(), earlier).await,
    }
}

pub(super) async fn authenticate(sender: &Sender, headers: &HeaderMap) -> Result<Actor> {
    narrowed(sender.authenticate(bearer(headers).ok_or_else(Error::unauthenticated)?).await?, headers)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, key) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(key)
}

fn narrowed(actor: Actor, headers: &HeaderMap) -> Result<Actor> {
    header(headers, "Organization")?.map_or(Ok(actor.clone()), |organization| actor.acting_for(organization))
}
