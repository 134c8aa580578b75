//! What every call goes through: its key, its limits, its idempotency key, and its answer or refusal.

use std::future::ready;
use std::time::Duration;

use axum::RequestPartsExt;
use axum::body::Body;
use axum::extract::{Path, Request};
use axum::response::Response;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use http::header::{AUTHORIZATION, CONTENT_LENGTH, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::json;
use tokio::time::{Instant, timeout, timeout_at};

use super::fields::{Fields, QueryFields};
use super::json;
use super::operations::Operation;
use crate::ledger::idempotency::{self, Reservation};
use crate::ledger::publication::MAX_BYTES;
use crate::{Actor, Error, Page, Result, Sender, ids};

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) struct Call {
    pub actor: Actor,
    /// The values in the path, in order.
    pub path: Vec<String>,
    pub query: QueryFields,
    pub idempotency_key: Option<String>,
    operation: &'static Operation,
    body: Bytes,
}

pub(super) enum Answer {
    Fresh(String),
    Replayed(String),
}

impl Call {
    pub fn fields(&self) -> Result<Fields<'_>> {
        Fields::of_body(&self.body, self.operation.fields.iter().map(|(name, _)| name.trim_end_matches('?')))
    }

    pub fn list<T>(&self, page: Page<T>, to_json: impl Fn(&T) -> String) -> Answer {
        let data = page.data.iter().map(to_json).collect::<Vec<_>>().join(",");
        Answer::Fresh(format!(
            r#"{{"object":"list","data":[{data}],"has_more":{},"url":"{}"}}"#,
            page.has_more, self.operation.path
        ))
    }
}

pub(super) async fn serve(sender: Sender, operation: &'static Operation, request: Request) -> Response {
    let mut response = match async { answer(read(sender, operation, request).await?).await }.await {
        Ok(Answer::Fresh(body)) => json(StatusCode::OK, body),
        Ok(Answer::Replayed(body)) => {
            let mut response = json(StatusCode::OK, body);
            response.headers_mut().insert("idempotent-replayed", HeaderValue::from_static("true"));
            response
        }
        Err(error) => refusal(&error),
    };
    response
        .headers_mut()
        .extend(ids::new_id("req_").try_into().ok().map(|id| (http::HeaderName::from_static("x-request-id"), id)));
    response
}

async fn read(sender: Sender, operation: &'static Operation, request: Request) -> Result<Call> {
    let (mut head, body) = request.into_parts();
    let actor = authenticate(&sender, &head.headers).await?;
    let body = read_body(&head.headers, body).await?;

    let mut path = Vec::new();
    if operation.path.contains('{') {
        Path(path) = head.extract::<Path<Vec<String>>>().await.map_err(|_| Error::invalid("path", "must be UTF-8."))?;
        // An app that nests the router may have values of its own in front.
        path.drain(..path.len().saturating_sub(operation.path.matches('{').count()));
    }
    let known =
        operation.all_fields().filter(|_| operation.method == Method::GET).map(|(name, _)| name.trim_end_matches('?'));
    let query = QueryFields::parse(head.uri.query().unwrap_or_default(), known.collect())?;
    let idempotency_key = header(&head.headers, "Idempotency-Key")?.map(str::to_owned);
    Ok(Call { actor, path, query, idempotency_key, operation, body })
}

async fn read_body(headers: &HeaderMap, body: Body) -> Result<Bytes> {
    let declared = header(headers, CONTENT_LENGTH.as_str())?.and_then(|length| length.parse().ok()).unwrap_or(0);
    let (mut chunks, mut bytes, deadline) = (body.into_data_stream(), Vec::new(), Instant::now() + BODY_TIMEOUT);
    while bytes.len().max(declared) <= MAX_BYTES {
        match timeout_at(deadline, chunks.next()).await {
            Ok(None) => return Ok(bytes.into()),
            Ok(Some(Ok(chunk))) => bytes.extend_from_slice(&chunk),
            _ => return Err(Error::refused(408, "request_incomplete", None, "The body broke off, or took over 30 s.")),
        }
    }
    // Hanging up on a client that is still sending would cost it the answer.
    tokio::spawn(timeout(DRAIN_TIMEOUT, chunks.try_for_each(|_| ready(Ok(())))));
    Err(Error::refused(413, "request_too_large", None, "The request is past 1 MiB."))
}

async fn answer(call: Call) -> Result<Answer> {
    let Operation { method, path, run, .. } = call.operation;
    // A publish keeps its own key, in the same transaction as its event.
    if call.idempotency_key.is_none() || ![Method::POST, Method::DELETE].contains(method) || *path == "/v1/events" {
        return run(&call).await;
    }
    // A task of its own, so that the answer is kept even if the client hangs up.
    tokio::spawn(answer_once(call)).await.map_err(|_| sqlx::Error::WorkerCrashed)?
}

async fn answer_once(call: Call) -> Result<Answer> {
    let (Operation { method, path, run, .. }, sender) = (call.operation, &call.actor.sender);
    let values = call.path.join("/");
    let request = [method.as_str().as_bytes(), path.as_bytes(), values.as_bytes(), &call.body];
    let receipt = call.actor.receipt(call.idempotency_key.as_deref().unwrap_or_default(), &request)?;
    let mut transaction = sender.db().write().await?;
    match idempotency::reserve(&mut transaction.sql(), &receipt, None, sender.now()).await? {
        Reservation::Fresh => transaction.commit().await?,
        Reservation::Replay(body) => return Ok(Answer::Replayed(body)),
        Reservation::Refused(error) => return Err(error),
    }
    let answer = run(&call).await;
    let body = answer.as_ref().ok().map(|(Answer::Fresh(body) | Answer::Replayed(body))| body.as_str());
    let kept = async {
        let mut transaction = sender.db().write().await?;
        idempotency::settle(&mut transaction.sql(), &receipt, body, sender.now()).await?;
        transaction.commit().await
    };
    // The deed is done, and its answer may hold a secret that is shown only once.
    if let Err(error) = kept.await {
        tracing::error!(%error, "an idempotency key's answer was not kept");
    }
    answer
}

pub(super) async fn authenticate(sender: &Sender, headers: &HeaderMap) -> Result<Actor> {
    let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.trim().split_once(' '));
    let (_, key) =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(Error::unauthenticated)?;
    let actor = sender.authenticate(key).await?;
    match header(headers, "Organization")? {
        Some(organization) => actor.acting_for(organization),
        None => Ok(actor),
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>> {
    let mut values = headers.get_all(name).into_iter().map(|value| str::from_utf8(value.as_bytes()).ok());
    match (values.next(), values.next()) {
        (None, _) => Ok(None),
        (Some(Some(value)), None) => Ok(Some(value)),
        _ => Err(Error::invalid(name, "must be given once, as UTF-8.")),
    }
}

pub(super) fn refusal(error: &Error) -> Response {
    let (status, message) = error.for_client();
    let (kind, hint) = match status.as_u16() {
        401 => ("authentication_error", Some((WWW_AUTHENTICATE, "Bearer"))),
        429 => ("rate_limit_error", Some((RETRY_AFTER, "1"))),
        500.. => ("api_error", Some((RETRY_AFTER, "1"))),
        _ => ("invalid_request_error", None),
    };
    let param = if let Error::Refused { param, .. } = error { param.as_deref() } else { None };
    let mut response = json(
        status,
        json!({ "error": { "code": error.code(), "message": message, "param": param, "type": kind } }).to_string(),
    );
    response.headers_mut().extend(hint.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
