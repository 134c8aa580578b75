//! A portal link's page. Opening it uses nothing up, since a chat app's preview opens it too; its button does.

use axum::extract::{RawPathParams, State};
use axum::response::Response;
use http::{HeaderMap, StatusCode};
use maud::html;

use super::layout;
use super::session::{enter, foreign_form, is_same_origin};
use super::visit::Base;
use crate::{Error, Sender};

pub(super) async fn page(State(sender): State<Sender>, base: Base, params: RawPathParams) -> Response {
    match sender.preview_link(token(&params)).await {
        Ok(actor) => {
            let content = html! {
                p { "See and manage the webhooks of " strong { (actor.organization.unwrap_or_default()) } "." }
                button.primary autofocus { "Continue" }
            };
            gate(StatusCode::OK, &base, "Webhook settings", content)
        }
        Err(error) => refused(&base, &error),
    }
}

pub(super) async fn follow(
    State(sender): State<Sender>,
    base: Base,
    params: RawPathParams,
    headers: HeaderMap,
) -> Response {
    let session = if is_same_origin(&headers) { sender.follow_link(token(&params)).await } else { Err(foreign_form()) };
    session.map_or_else(|error| refused(&base, &error), |token| enter(&sender, &base, &headers, &token))
}

fn token(params: &RawPathParams) -> &str {
    params.iter().last().map_or("", |(_, token)| token)
}

fn refused(base: &Base, error: &Error) -> Response {
    let (status, message) = match error.for_client() {
        (status @ StatusCode::UNAUTHORIZED, _) => (
            status,
            "This link was used already, or is over ten minutes old. Go back, and open your webhook settings again.",
        ),
        other => other,
    };
    gate(status, base, "This link does not work", html! { p.notice.bad role="alert" { (message) } })
}

fn gate(status: StatusCode, base: &Base, title: &str, content: maud::Markup) -> Response {
    let page = html! {
        main.gate {
            form.card method="post" {
                img src=(base.link("/seal.svg")) alt="" width="48" height="48";
                h1 { (title) }
                (content)
            }
        }
    };
    layout::document(status, base, title, page)
}
