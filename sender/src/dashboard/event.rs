//! One event: its deliveries, its attempts and its payload.

use axum::response::{IntoResponse, Redirect, Response};
use http::StatusCode;
use maud::{Markup, html};

use super::deliveries::standing;
use super::layout::{self, badge, empty, pager, when};
use super::visit::Visit;
use crate::{Attempt, AttemptFilter, DeliveryStatus, Event, Result, rfc3339};

pub(super) async fn page(visit: Visit) -> Response {
    show(&visit, StatusCode::OK, None).await
}

pub(super) async fn resend(visit: Visit) -> Response {
    match visit.actor.resend(&visit.id, visit.value("endpoint").unwrap_or_default(), None).await {
        Ok(event) => Redirect::to(&visit.base.link(&format!("/events/{}?resent=1", event.id))).into_response(),
        Err(error) => {
            let (status, message) = error.for_client();
            show(&visit, status, Some(message)).await
        }
    }
}

async fn show(visit: &Visit, status: StatusCode, refusal: Option<&str>) -> Response {
    layout::page(visit, status, "/", &visit.id, content(visit, refusal).await)
}

async fn content(visit: &Visit, refusal: Option<&str>) -> Result<Markup> {
    let (event, now) = (visit.actor.event(&visit.id).await?, visit.actor.sender.now());
    let filter = AttemptFilter { event: Some(event.id.clone()), endpoint: None };
    let attempts = visit.actor.attempts(&filter, &layout::paging(visit)).await?;
    Ok(html! {
        h1 { (event.event_type) }
        p.faint.facts { code { (event.id) } span { (event.organization) } span { (rfc3339(event.created_at)) } }
        @if let Some(message) = refusal { p.notice.bad role="alert" { (message) } }
        @match attempts.data.first().filter(|_| visit.value("resent").is_some()) {
            Some(last) if last.is_success => p.notice.good role="status" { "Resent, and delivered." },
            Some(_) => p.notice.bad role="status" { "Resent, and it failed. The answer is below." },
            None => {}
        }
        .columns {
            div {
                section.card {
                    h2 { "Deliveries" }
                    @for delivery in &event.deliveries {
                        .line {
                            (badge(delivery.status.as_str()))
                            .grow { .address { (delivery.url) } div { (standing(delivery, now)) } }
                            @if delivery.status != DeliveryStatus::Pending && event.payload.is_some() {
                                (visit.form(&format!("/events/{}/resend", event.id), html! { button name="endpoint" value=(delivery.endpoint) { "Resend" } }))
                            }
                        }
                    }
                    @if event.deliveries.is_empty() { (empty("No deliveries", html! { "No endpoint subscribed to this type when it was published." })) }
                }
                @if !attempts.data.is_empty() {
                    section.card {
                        h2 { "Attempts" }
                        @for (index, each) in attempts.data.iter().enumerate() { (attempt(each, &event, index == 0, now)) }
                    }
                    (pager(visit, &[], &attempts, |attempt| &attempt.id))
                }
            }
            section.card {
                h2 { "Payload" }
                @match &event.payload {
                    Some(bytes) => pre.payload { (payload(&String::from_utf8_lossy(bytes))) },
                    None => (empty("Archived", html! { "The payload is past its retention, so it cannot be shown or resent." })),
                }
            }
        }
    })
}

fn attempt(attempt: &Attempt, event: &Event, is_open: bool, now: lacre::UnixTime) -> Markup {
    let url = event
        .deliveries
        .iter()
        .find(|delivery| delivery.endpoint == attempt.endpoint)
        .map_or(&attempt.endpoint, |delivery| &delivery.url);
    html! {
        details.attempt open[is_open] {
            summary.line {
                span class={ "badge " (if attempt.is_success { "delivered" } else { "failed" }) } {
                    @if let Some(code) = attempt.http_code { (code) } @else if let Some((failure, _)) = &attempt.failure { (failure.as_str().replace('_', " ")) }
                }
                span.grow.address { (url) }
                span.faint { (attempt.duration.as_millis()) " ms · " (when(attempt.attempted_at, now)) }
            }
            @match (&attempt.failure, attempt.response.as_deref()) {
                (Some((_, message)), _) => pre { (message) },
                (None, None | Some("")) => pre.faint { "The response had no body." },
                (None, Some(response)) => pre { (response) },
            }
        }
    }
}

/// Indented, with each key set apart from its value.
fn payload(json: &str) -> Markup {
    html! {
        @for line in lacre::indent_json(json).lines() {
            @match line.split_once("\": ") {
                Some((key, value)) => { span.faint { (key) "\": " } span.literal[!value.starts_with(['"', '{', '['])] { (value) } },
                None => (line),
            }
            "\n"
        }
    }
}
