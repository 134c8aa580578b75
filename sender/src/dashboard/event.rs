//! One event: its deliveries, its attempts and its payload.

use std::slice;

use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use maud::{Markup, html};

use super::action::{self, Outcome};
use super::layout::{self, Tab};
use super::paging::{CURSORS, pager, paging};
use super::site::path_with;
use super::standing::{delivery_badge, delivery_reason};
use super::visit::Visit;
use super::widgets::{crumb, empty, wrapping};
use super::{attempt, wording};
use crate::{AttemptFilter, Delivery, DeliveryStatus, Endpoint, Event, Result, rfc3339};

/// A larger payload starts folded, and only this much of it is shown.
const SHOWN_BYTES: usize = 32 * 1024;
const ARCHIVED: &str = "The payload is past its retention, so it cannot be shown or resent.";

pub(super) async fn page(visit: Visit) -> Response {
    layout::page(&visit, Tab::Deliveries, &visit.id, content(&visit).await)
}

pub(super) async fn submit(visit: Visit) -> Response {
    action::run(visit, resend, page).await
}

/// The very bytes that were signed.
pub(super) async fn download(visit: Visit) -> Response {
    match visit.actor.event(&visit.id).await {
        Ok(Event { id, payload: Some(payload), .. }) => {
            let disposition = format!("attachment; filename=\"{id}.json\"");
            ([(CONTENT_TYPE, "application/json"), (CONTENT_DISPOSITION, &disposition)], payload).into_response()
        }
        Ok(_) => layout::failure(&visit, &wording::refuse(ARCHIVED)),
        Err(error) => layout::failure(&visit, &error),
    }
}

async fn resend(visit: Visit) -> Result<Outcome> {
    let made = visit.actor.resend_attempt(&visit.id, visit.form.get("endpoint").unwrap_or_default(), None).await?;
    // The new attempt is on the first page of attempts.
    Ok((visit.query.without(&CURSORS).at(&visit.path), attempt::notice(&made, "Resent")))
}

async fn content(visit: &Visit) -> Result<Markup> {
    let event = visit.actor.event(&visit.id).await?;
    let endpoints = visit.actor.endpoints_of(slice::from_ref(&event)).await?;
    let filter = AttemptFilter { event: Some(event.id.clone()), endpoint: None };
    let attempts = visit.actor.attempts(&filter, &paging(visit)).await?;
    let opened = visit.notice.as_ref().map(|notice| &notice.subject).or(attempts.data.first().map(|first| &first.id));
    Ok(html! {
        .heading {
            (crumb(visit, &visit.back_to("/"), "Deliveries"))
            h1 { (wrapping(&event.event_type)) }
            p.faint.facts {
                code { (event.id) }
                span { (event.organization) }
                span { (visit.clock.time(event.created_at)) " (" (visit.clock.distance(event.created_at)) ")" }
                @if let Some(request) = &event.request_id { span { "Request " code { (request) } } }
            }
        }
        .columns {
            div {
                section.card {
                    h2 { "Deliveries" }
                    @for each in &event.deliveries { (delivery(visit, &event, each, endpoints.get(&each.endpoint))) }
                    @if event.deliveries.is_empty() { (empty("No deliveries", html! { "No endpoint took this type when it was published." })) }
                }
                @if !attempts.data.is_empty() {
                    section.card {
                        h2 { "Attempts" }
                        @for each in &attempts.data {
                            (attempt::line(visit, each, html! { (each.url.as_ref().unwrap_or(&each.endpoint)) }, opened == Some(&each.id)))
                        }
                    }
                }
                (pager(visit, &attempts, |each| &each.id))
            }
            (payload(visit, &event))
        }
    })
}

fn delivery(visit: &Visit, event: &Event, delivery: &Delivery, endpoint: Option<&Endpoint>) -> Markup {
    let path = format!("/endpoints/{}", delivery.endpoint);
    let can_send = visit.may_change()
        && event.payload.is_some()
        && delivery.status != DeliveryStatus::Pending
        && endpoint.is_some_and(|endpoint| endpoint.is_active() && endpoint.subscribes_to(&event.event_type));
    html! {
        .line {
            (delivery_badge(delivery))
            .grow {
                div { @if endpoint.is_some() { a.quiet href=(visit.site.link(&path)) { (delivery.url) } } @else { (delivery.url) } }
                @if let Some(endpoint) = endpoint.filter(|endpoint| endpoint.organization != event.organization) {
                    .faint { "of the platform " (endpoint.organization) }
                }
                div { (delivery_reason(event, delivery, endpoint, &visit.clock)) }
                @if can_send && delivery.status != DeliveryStatus::Delivered {
                    a href=(visit.site.link(&path_with(&format!("{path}/recover"), "since", &rfc3339(event.created_at)))) { "Recover from this event on" }
                }
            }
            @if can_send { (visit.form(html! { button name="endpoint" value=(delivery.endpoint) { "Resend" } })) }
        }
    }
}

fn payload(visit: &Visit, event: &Event) -> Markup {
    let Some(bytes) = &event.payload else {
        return html! { section.card { h2 { "Payload" } (empty("Archived", html! { (ARCHIVED) })) } };
    };
    let json = lacre::indent_json(&String::from_utf8_lossy(bytes));
    let is_whole = json.len() <= SHOWN_BYTES;
    html! {
        section.card.source {
            a.button href=(visit.site.link(&format!("/events/{}/payload", event.id))) { "Download" }
            details open[is_whole] {
                summary { h2 { "Payload" } span.faint { (format!("{:.1} KB", bytes.len() as f64 / 1000.0)) } }
                @if !is_whole { p.faint { "This is its start. Download it to see the rest." } }
                pre.payload tabindex="0" { (highlighted(&wording::shortened(&json, SHOWN_BYTES))) }
            }
        }
    }
}

/// Each key set apart from its value.
fn highlighted(indented: &str) -> Markup {
    html! {
        @for line in indented.lines() {
            @match line.split_once("\": ") {
                Some((key, value)) => { span.faint { (key) "\": " } span.literal[!value.starts_with(['"', '{', '['])] { (value) } },
                None => (line),
            }
            "\n"
        }
    }
}
