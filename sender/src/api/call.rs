use bytes::Bytes;
use http::HeaderMap;
use serde_json::Value;

use crate::{Actor, Error, Result};

/// A request that has been let in.
pub(super) struct Call {
    pub actor: Actor,
    /// As the table spells it, such as `/v1/events/{id}`.
    pub route: &'static str,
    /// The values in the path, in order.
    pub path: Vec<String>,
    /// An object of strings, with no unknown or empty one.
    pub query: Value,
    pub body: Bytes,
    pub headers: HeaderMap,
    /// Where an app has nested the router.
    pub mount: String,
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>> {
    let mut values = headers.get_all(name).into_iter().map(|value| str::from_utf8(value.as_bytes()).ok());
    match (values.next(), values.next()) {
        (None, _) => Ok(None),
        (Some(Some(value)), None) => Ok(Some(value)),
        _ => Err(Error::invalid(name, "must be given once, as UTF-8.")),
    }
}
