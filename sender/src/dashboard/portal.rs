//! A portal link's page. Opening it uses nothing up, since a chat app's preview opens it too; its button does.

use axum::extract::{RawPathParams, State};
use axum::response::Response;
use http::{HeaderMap, StatusCode};
use maud::html;

use super::layout::gate;
use super::session::{enter, foreign_form};
use super::site::{Site, is_same_origin};
use crate::actor::Right;
use crate::{Error, Sender};

pub(super) async fn page(State(sender): State<Sender>, site: Site, params: RawPathParams) -> Response {
    match sender.preview_link(token(&params)).await {
        Ok(actor) => {
            let rights = if actor.require(Right::Change).is_ok() { "See and manage" } else { "See" };
            let content = html! {
                p { (rights) " the webhooks of " strong { (actor.organization.unwrap_or_default()) } "." }
                form.stack method="post" { button.primary autofocus { "Continue" } }
            };
            gate(StatusCode::OK, &site, "Webhook settings", content)
        }
        Err(error) => refused(&site, &error),
    }
}

pub(super) async fn follow(
    State(sender): State<Sender>,
    site: Site,
    params: RawPathParams,
    headers: HeaderMap,
) -> Response {
    let session = if is_same_origin(&headers) { sender.follow_link(token(&params)).await } else { Err(foreign_form()) };
    session.map_or_else(|error| refused(&site, &error), |token| enter(&site, &token, "/"))
}

fn token(params: &RawPathParams) -> &str {
    params.iter().last().map_or("", |(_, token)| token)
}

fn refused(site: &Site, error: &Error) -> Response {
    let (status, message) = match error.for_client() {
        (status @ StatusCode::UNAUTHORIZED, _) => (
            status,
            "This link was used already, or is over ten minutes old. Go back, and open your webhook settings again.",
        ),
        other => other,
    };
    gate(status, site, "This link does not work", html! { p.notice.bad role="alert" { (message) } })
}
