//! Links and cookies, wherever the router is mounted.

use std::convert::Infallible;
use std::time::Duration;

use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, NestedPath};
use axum::response::{IntoResponse, Redirect, Response};
use http::HeaderMap;
use http::header::{COOKIE, HOST, ORIGIN, SET_COOKIE};
use http::request::Parts;
use url::form_urlencoded;

use crate::Sender;

/// The dashboard as one request reached it.
#[derive(Clone)]
pub(super) struct Site {
    mount: String,
    is_https: bool,
}

impl Site {
    /// `path` may have a query.
    pub fn link(&self, path: &str) -> String {
        // A nested router's first page has no slash at its end.
        let is_nested_home = !self.mount.is_empty() && (path == "/" || path.starts_with("/?"));
        format!("{}{}", self.mount, &path[usize::from(is_nested_home)..])
    }

    pub fn redirect(&self, path: &str) -> Response {
        Redirect::to(&self.link(path)).into_response()
    }

    /// Lax, so that a link from a mail or a chat opens signed in. No GET changes the ledger.
    pub fn set_cookie(&self, response: Response, name: &str, value: &str, life: Duration) -> Response {
        let (home, secure) = (self.link("/"), if self.is_https { "; Secure" } else { "" });
        let cookie = format!("{name}={value}; Path={home}; Max-Age={}; HttpOnly; SameSite=Lax{secure}", life.as_secs());
        ([(SET_COOKIE, cookie)], response).into_response()
    }
}

impl FromRequestParts<Sender> for Site {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, sender: &Sender) -> Result<Self, Infallible> {
        let nested = parts.extract::<NestedPath>().await.ok();
        // The browser says whether it came over HTTPS or, failing that, the proxy or the settings do.
        let scheme = parts.headers.get(ORIGIN).or(parts.headers.get("x-forwarded-proto"));
        let scheme = scheme.and_then(|value| value.to_str().ok()).or(sender.0.settings.public_url.as_deref());
        Ok(Self {
            mount: nested.map(|path| path.as_str().trim_end_matches('/').to_owned()).unwrap_or_default(),
            is_https: scheme.is_some_and(|text| text.starts_with("https")),
        })
    }
}

pub(super) fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let lines = headers.get_all(COOKIE).iter().filter_map(|header| header.to_str().ok());
    lines.flat_map(|line| line.split(';')).find_map(|cookie| cookie.trim().strip_prefix(name)?.strip_prefix('='))
}

/// Refuses a browser's cross-site form. A client that sends neither header is no browser, so it cannot be tricked.
pub(super) fn is_same_origin(headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (text("sec-fetch-site"), text(ORIGIN.as_str())) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == text(HOST.as_str())),
        (None, None) => true,
    }
}

/// The names and values of a query or a form.
#[derive(Clone, Default)]
pub(super) struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: impl AsRef<[u8]>) -> Self {
        Self(form_urlencoded::parse(encoded.as_ref()).into_owned().collect())
    }

    /// The values of that name that are not blank.
    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        let named = self.0.iter().filter(move |(other, _)| other == name);
        named.map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn get(&self, name: &'static str) -> Option<&str> {
        self.all(name).last()
    }

    pub fn without(&self, names: &[&str]) -> Self {
        Self(self.0.iter().filter(|(name, _)| !names.contains(&name.as_str())).cloned().collect())
    }

    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut fields = self.without(&[name]);
        fields.0.push((name.to_owned(), value.to_owned()));
        fields
    }

    /// Blank ones are left out.
    pub fn encode(&self) -> String {
        let filled = self.0.iter().filter(|(_, value)| !value.is_empty());
        form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish()
    }

    /// The path with these as its query.
    pub fn at(&self, path: &str) -> String {
        let query = self.encode();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }

    /// The page that `next` names, unless that would lead off the dashboard.
    pub fn next(&self) -> &str {
        let is_ours = |path: &&str| {
            path.starts_with('/')
                && !path[1..].starts_with(['/', '\\'])
                && path.bytes().all(|byte| byte.is_ascii_graphic())
        };
        self.get("next").filter(is_ours).unwrap_or("/")
    }
}

/// A path with one value in its query.
pub(super) fn path_with(path: &str, name: &str, value: &str) -> String {
    Fields::default().with(name, value).at(path)
}
