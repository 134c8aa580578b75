//! A request from someone who is signed in, as the pages see it.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, NestedPath};
use http::request::Parts;
use maud::{Markup, html};

use crate::{Actor, Sender, ids};

/// Where the router is mounted.
pub(super) struct Base(String);

impl Base {
    pub fn link(&self, path: &str) -> String {
        if path == "/" && !self.0.is_empty() { self.0.clone() } else { format!("{}{path}", self.0) }
    }
}

impl FromRequestParts<Sender> for Base {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &Sender) -> Result<Self, Infallible> {
        let nested = parts.extract::<NestedPath>().await.ok();
        Ok(Self(nested.map(|path| path.as_str().trim_end_matches('/').to_owned()).unwrap_or_default()))
    }
}

/// A request from someone who is signed in. For a POST, it came from one of our own forms.
pub(super) struct Visit {
    pub actor: Actor,
    pub base: Base,
    /// The `{id}` in the path.
    pub id: String,
    pub token: String,
    pub values: HashMap<String, String>,
}

impl Visit {
    /// A value of the query or the form, unless it is blank.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn form(&self, path: &str, content: Markup) -> Markup {
        html! {
            form method="post" action=(self.base.link(path)) {
                input type="hidden" name="proof" value=(proof(&self.token));
                (content)
            }
        }
    }
}

/// Only a page of this session can know it.
pub(super) fn proof(token: &str) -> String {
    ids::digest(&[b"form", token.as_bytes()])
}
