//! Signing in with a key, and out.

use std::time::Duration;

use axum::extract::{RawQuery, State};
use axum::response::Response;
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use maud::html;

use super::layout;
use super::session::{COOKIE, enter, foreign_form};
use super::site::{Fields, Site, is_same_origin, path_with};
use super::visit::Visit;
use crate::{Error, Sender};

pub(super) async fn page(site: Site, RawQuery(query): RawQuery) -> Response {
    form(StatusCode::OK, &site, Fields::parse(query.unwrap_or_default()).next(), None)
}

pub(super) async fn submit(State(sender): State<Sender>, site: Site, headers: HeaderMap, body: Bytes) -> Response {
    let fields = Fields::parse(body);
    let key = fields.get("key").unwrap_or_default();
    let token = if is_same_origin(&headers) { sender.sign_in(key).await } else { Err(foreign_form()) };
    let (status, message) = match token.as_ref().map_err(Error::for_client) {
        Ok(token) => return enter(&site, token, fields.next()),
        Err((status @ StatusCode::UNAUTHORIZED, _)) => (status, "This key is unknown, has expired or was revoked."),
        Err(refusal) => refusal,
    };
    form(status, &site, fields.next(), Some(message))
}

pub(super) async fn sign_out(visit: Visit) -> Response {
    match visit.actor.sender.sign_out(&visit.token).await {
        Ok(()) => visit.site.set_cookie(visit.site.redirect("/"), COOKIE, "", Duration::ZERO),
        Err(error) => layout::failure(&visit, &error),
    }
}

pub(super) async fn go_home(site: Site) -> Response {
    site.redirect("/")
}

/// For a request whose session could not be resumed. `wanted` is the page that it was for.
pub(super) fn turn_away(site: &Site, wanted: &str, is_form: bool, error: &Error) -> Response {
    match error.for_client() {
        (StatusCode::UNAUTHORIZED, _) if wanted == "/" || wanted == "/sign-out" => {
            form(StatusCode::OK, site, "/", None)
        }
        (status @ StatusCode::UNAUTHORIZED, _) if is_form => {
            let message = "Your session had ended, so nothing was saved or sent. Sign in, and do it again.";
            form(status, site, wanted, Some(message))
        }
        (StatusCode::UNAUTHORIZED, _) => site.redirect(&path_with("/sign-in", "next", wanted)),
        (status, message) => {
            let content = html! {
                p.notice.bad role="alert" { (message) @if is_form { " Nothing was saved or sent." } }
                a.button href=(site.link(Fields::default().with("next", wanted).next())) { "Open the page again" }
            };
            layout::gate(status, site, "Try again in a moment", content)
        }
    }
}

fn form(status: StatusCode, site: &Site, next: &str, refusal: Option<&str>) -> Response {
    let content = html! {
        @if let Some(message) = refusal { p.notice.bad role="alert" { (message) } }
        form.stack method="post" action=(site.link("/sign-in")) {
            input type="hidden" name="next" value=(next);
            label { "API key" input type="password" name="key" required autofocus autocomplete="current-password" placeholder="lk_…"; }
            button.primary { "Sign in" }
        }
        p.faint { "No key? Open your webhook settings from the service that sends you events, or ask it for one." }
        details.faint {
            summary { "I run this server" }
            p { "Make a key with " code { "lacre keys create --operator" } }
        }
    };
    layout::gate(status, site, "Sign in to lacre", content)
}
