//! Who is visiting, and whether a form is really theirs.

use std::collections::HashMap;

use axum::extract::{FromRequest, Query, RawPathParams, Request, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Form, RequestPartsExt};
use http::header::{COOKIE, HOST, ORIGIN, SET_COOKIE};
use http::{HeaderMap, StatusCode};
use maud::html;

use super::layout;
use super::visit::{Base, Visit, proof};
use crate::ledger::sessions::SESSION_LIFE;
use crate::{Error, Sender};

const COOKIE_NAME: &str = "lacre_session=";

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
            Error::Refused { status: 401, .. } if parts.uri.path() == "/" => sign_in_page(&base, None),
            Error::Refused { status: 401, .. } => Redirect::to(&base.link("/")).into_response(),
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

/// A browser says where a form came from. Anything else has no cookie to be tricked with.
pub(super) fn is_same_origin(headers: &HeaderMap) -> bool {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (text("sec-fetch-site"), text(ORIGIN.as_str())) {
        (Some(site), _) => site == "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == text(HOST.as_str())),
        (None, None) => true,
    }
}

pub(super) fn foreign_form() -> Error {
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
    match token {
        Ok(token) => enter(&sender, &base, &headers, &token),
        Err(error) => sign_in_page(&base, Some(&error)),
    }
}

pub(super) async fn sign_out(visit: Visit) -> Response {
    match visit.actor.sender.sign_out(&visit.token).await {
        Ok(()) => go_home_with_cookie(&visit.base, "", 0, false),
        Err(error) => layout::failure(&visit, &error),
    }
}

/// The cookie is Secure if the browser says that it came over HTTPS or, failing that, if the proxy or the settings do.
pub(super) fn enter(sender: &Sender, base: &Base, headers: &HeaderMap, token: &str) -> Response {
    let scheme = headers.get(ORIGIN).or(headers.get("x-forwarded-proto")).and_then(|value| value.to_str().ok());
    let is_https = scheme.or(sender.0.settings.public_url.as_deref()).is_some_and(|text| text.starts_with("https"));
    go_home_with_cookie(base, token, SESSION_LIFE.as_secs(), is_https)
}

fn go_home_with_cookie(base: &Base, token: &str, seconds: u64, is_https: bool) -> Response {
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
