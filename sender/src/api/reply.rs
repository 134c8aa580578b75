//! Answers and refusals.

use std::marker::PhantomData;

use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use http::{HeaderValue, StatusCode};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};

use super::call::Call;
use crate::db::ops::receipts::Reference;
use crate::model::views::{EventView, to_json};
use crate::{Error, Event, Page};

/// The document's schemas, by name.
pub(super) type Schemas = Vec<(String, RefOr<Schema>)>;

/// A 200 whose JSON has the shape `T`.
pub(super) struct Reply<T>(pub Answer, PhantomData<fn() -> T>);

pub(super) struct Answer {
    pub json: String,
    /// What is stored under the request's idempotency key, to build a replay from.
    pub reference: Reference,
    pub is_replay: bool,
}

pub(super) trait Shape {
    fn schema(schemas: &mut Schemas) -> Value;
}

/// A page of `T`.
pub(super) struct List<T>(PhantomData<T>);

#[derive(Serialize, ToSchema)]
pub(super) struct Refusal<'a> {
    #[schema(inline)]
    error: Reason<'a>,
}

#[derive(Serialize, ToSchema)]
struct Reason<'a> {
    code: &'a str,
    message: &'a str,
    /// The field at fault.
    param: Option<&'a str>,
    r#type: &'a str,
}

impl<T> Reply<T> {
    fn new(json: String) -> Self {
        Self(Answer { json, reference: Reference::default(), is_replay: false }, PhantomData)
    }

    pub fn kept_as(mut self, subject: &str, detail: Option<String>) -> Self {
        self.0.reference = Reference { subject: subject.to_owned(), detail };
        self
    }
}

impl<T: Serialize> Reply<T> {
    pub fn of(view: impl Into<T>) -> Self {
        Self::new(to_json(&view.into()))
    }
}

impl Reply<EventView> {
    pub fn event(event: &Event) -> Self {
        Self::new(event.to_json())
    }
}

impl<T> Reply<List<T>> {
    pub fn list<Item>(call: &Call, page: Page<Item>, reply: impl Fn(Item) -> Reply<T>) -> Self {
        let data = page.data.into_iter().map(|item| reply(item).0.json).collect::<Vec<_>>().join(",");
        Self::new(format!(r#"{{"object":"list","data":[{data}],"has_more":{},"url":"{}"}}"#, page.has_more, call.route))
    }
}

impl<T: ToSchema> Shape for T {
    fn schema(schemas: &mut Schemas) -> Value {
        reference_to::<T>(schemas)
    }
}

impl<T: ToSchema> Shape for List<T> {
    fn schema(schemas: &mut Schemas) -> Value {
        let properties = json!({
            "object": { "const": "list" },
            "data": { "type": "array", "items": reference_to::<T>(schemas) },
            "has_more": { "type": "boolean" },
            "url": { "type": "string" },
        });
        json!({ "type": "object", "properties": properties, "required": ["object", "data", "has_more", "url"] })
    }
}

pub(super) fn reference_to<T: ToSchema>(schemas: &mut Schemas) -> Value {
    schemas.push((T::name().into(), T::schema()));
    T::schemas(schemas);
    json!({ "$ref": format!("#/components/schemas/{}", T::name()) })
}

pub(super) fn json_response(status: StatusCode, body: impl Into<Bytes>) -> Response {
    let headers = [(CONTENT_TYPE, "application/json"), (CACHE_CONTROL, "no-store")];
    (status, headers.map(|(name, value)| (name, HeaderValue::from_static(value))), axum::body::Body::from(body.into()))
        .into_response()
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
    let mut response =
        json_response(status, to_json(&Refusal { error: Reason { code: error.code(), message, param, r#type: kind } }));
    response.headers_mut().extend(hint.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
