//! The frame around each page.

use axum::response::{Html, IntoResponse, Response};
use http::StatusCode;
use maud::{DOCTYPE, Markup, html};

use super::endpoints::draft::UNCONFIRMED;
use super::notice::Notice;
use super::site::{Site, path_with};
use super::visit::Visit;
use super::widgets::{Tone, badge, empty};
use super::wording::explain;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Deliveries,
    Endpoints,
    None,
}

/// A signed-in page, with the visit's notice or refusal above its content.
pub(super) fn page(visit: &Visit, tab: Tab, title: &str, content: Result<Markup>) -> Response {
    let content = match content {
        Ok(content) => content,
        Err(error) => return failure(visit, &error),
    };
    let refusal = visit.refusal.as_ref().map(|error| (error.code(), explain(&visit.actor, error)));
    let content = html! {
        @if let Some(notice) = &visit.notice { (notice) }
        // Questions stand in their form, beside the button that answers them.
        @if let Some((code, (_, message))) = &refusal { @if *code != UNCONFIRMED { p.notice.bad role="alert" { (message) } } }
        (content)
    };
    let response = framed(visit, refusal.map_or(StatusCode::OK, |(_, (status, _))| status), tab, title, content);
    if visit.notice.is_some() { Notice::clear(visit, response) } else { response }
}

pub(super) fn failure(visit: &Visit, error: &Error) -> Response {
    let (status, message) = explain(&visit.actor, error);
    let title = if status == StatusCode::NOT_FOUND { "Not found" } else { "That did not work" };
    let advice = html! { span role="alert" { (message) } " " a href=(visit.site.link("/")) { "Back to deliveries" } };
    framed(visit, status, Tab::None, title, html! { .card { (empty(title, advice)) } })
}

/// A page for someone who is not signed in.
pub(super) fn gate(status: StatusCode, site: &Site, title: &str, content: Markup) -> Response {
    let body = html! {
        main.gate { .card.stack {
            img src=(site.link("/seal.svg")) alt="" width="48" height="48";
            h1 { (title) }
            (content)
        } }
    };
    document(status, site, title, body)
}

fn framed(visit: &Visit, status: StatusCode, tab: Tab, title: &str, content: Markup) -> Response {
    let (actor, site) = (&visit.actor, &visit.site);
    let body = html! {
        a.skip href="#main" { "Skip to content" }
        header {
            a.brand href=(site.link("/")) { img src=(site.link("/seal.svg")) alt="" width="26" height="26"; "lacre" }
            nav {
                @for (each, path, name) in [(Tab::Deliveries, "/", "Deliveries"), (Tab::Endpoints, "/endpoints", "Endpoints")] {
                    a href=(site.link(path)) aria-current=[(each == tab).then_some("page")] { (name) }
                }
            }
            .who {
                (if actor.livemode { badge(Tone::Good, "Live") } else { badge(Tone::Warn, "Test") })
                @if !visit.may_change() { (badge(Tone::Plain, "Read only")) }
                span.name { (actor.organization.as_deref().unwrap_or("All organizations")) }
            }
            .session {
                a.name href=(site.link(&path_with("/time-zone", "next", &visit.here()))) title="Change the time zone" {
                    (visit.clock.zone_name().rsplit('/').next().unwrap_or_default().replace('_', " ")) " time"
                }
                (visit.form_to("/sign-out", html! { button.quiet { "Sign out" } }))
            }
        }
        main #main { (content) }
    };
    document(status, site, title, body)
}

fn document(status: StatusCode, site: &Site, title: &str, body: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · lacre" }
                link rel="stylesheet" href=(site.link("/style.css"));
                link rel="icon" href=(site.link("/seal.svg"));
            }
            body { (body) }
        }
    };
    (status, Html(page.into_string())).into_response()
}
