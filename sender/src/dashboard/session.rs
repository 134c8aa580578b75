//! Who is visiting, and whether a form is really theirs.

use std::collections::HashMap;
use std::convert::Infallible;

use axum::extract::{FromRequest, FromRequestParts, NestedPath, Query, RawPathParams, Request, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Form, RequestPartsExt};
use http::header::{COOKIE, HOST, ORIGIN, SET_COOKIE};
use http::request::Parts;
use http::{HeaderMap, StatusCode};
use maud::{Markup, html};

use super::layout;
use crate::ledger::sessions::SESSION_LIFE;
use crate::{Actor, Error, Sender, ids};

const COOKIE_NAME: &str = "lacre_session=";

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
    token: String,
    values: HashMap<String, String>,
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

impl FromRequest<Sender> for Visit {
    type Rejection = Response;

    async fn from_request(request: Request, sender: &Sender) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let Ok(base) = parts.extract_with_state::<Base, _>(sender).await;
        let cookies = parts.headers.get_all(COOKIE).iter().filter_map(|header| header.to_str().ok());
        let token = cookies
            .flat_map(|header| header.split(';'))
            .find_map(|cookie| cookie.trim().strip_prefix(COOKIE_NAME))
            .unwrap_or_default()
            .to_owned();
        let actor = sender.resume_session(&token).await.map_err(|error| match error {
            Error::Refused { .. } if parts.uri.path() == "/" => sign_in_page(&base, None),
            Error::Refused { .. } => Redirect::to(&base.link("/")).into_response(),
            _ => sign_in_page(&base, Some(&error)),
        })?;
        let params = parts.extract::<RawPathParams>().await.map_err(IntoResponse::into_response)?;
        let id =
            params.iter().filter(|(name, _)| *name == "id").last().map(|(_, id)| id.to_owned()).unwrap_or_default();
        if parts.method.is_safe() {
            let Query(values) = parts.extract().await.map_err(IntoResponse::into_response)?;
            return Ok(Self { actor, base, id, token, values });
        }
        let is_ours = is_same_origin(&parts.headers);
        let Form(values) =
            Form::from_request(Request::from_parts(parts, body), sender).await.map_err(IntoResponse::into_response)?;
        let visit = Self { actor, base, id, token, values };
        // Digests are compared, so the time taken says nothing of the proof.
        if !is_ours || visit.value("proof").map(proof) != Some(proof(&proof(&visit.token))) {
            return Err(layout::failure(&visit, &foreign_form()));
        }
        Ok(visit)
    }
}

/// Only a page of this session can know it.
fn proof(token: &str) -> String {
    ids::digest(&[b"form", token.as_bytes()])
}

/// A browser says where a form came from. Anything else has no cookie to be tricked with.
fn is_same_origin(headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (text("sec-fetch-site"), text(ORIGIN.as_str())) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == text(HOST.as_str())),
        (None, None) => true,
    }
}

fn foreign_form() -> Error {
    Error::forbidden(None, "This form came from another site, or from an old page. Reload and try again.")
}

pub(super) async fn sign_in(
    State(sender): State<Sender>,
    base: Base,
    headers: HeaderMap,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    let key = form.get("key").map_or("", String::as_str);
    let token = if is_same_origin(&headers) { sender.sign_in(key).await } else { Err(foreign_form()) };
    let is_https = headers.get(ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    match token {
        Ok(token) => enter(&base, &token, SESSION_LIFE.as_secs(), is_https),
        Err(error) => sign_in_page(&base, Some(&error)),
    }
}

pub(super) async fn sign_out(visit: Visit) -> Response {
    match visit.actor.sender.sign_out(&visit.token).await {
        Ok(()) => enter(&visit.base, "", 0, false),
        Err(error) => layout::failure(&visit, &error),
    }
}

fn enter(base: &Base, token: &str, seconds: u64, is_https: bool) -> Response {
    let (home, secure) = (base.link("/"), if is_https { "; Secure" } else { "" });
    let cookie = format!("{COOKIE_NAME}{token}; Path={home}; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}");
    ([(SET_COOKIE, cookie)], Redirect::to(&home)).into_response()
}

fn sign_in_page(base: &Base, error: Option<&Error>) -> Response {
    let (status, message) = error.map_or((StatusCode::OK, ""), Error::for_client);
    let content = html! {
        main.gate {
            form.card method="post" action=(base.link("/sign-in")) {
                img src=(base.link("/seal.svg")) alt="" width="48" height="48";
                h1 { "Sign in to lacre" }
                @if error.is_some() { p.notice.bad role="alert" { (message) } }
                label { "API key" input type="password" name="key" required autofocus autocomplete="current-password" placeholder="lk_…"; }
                button.primary { "Sign in" }
                p.faint { "No key yet? Run " code { "lacre keys create --operator" } }
            }
        }
    };
    layout::document(status, base, "Sign in", content)
}
