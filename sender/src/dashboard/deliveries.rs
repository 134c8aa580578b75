//! The first page: the chart, and the latest deliveries.

use axum::response::Response;
use http::StatusCode;
use maud::{Markup, html};

use super::layout::{self, badge, empty, pager, when};
use super::{chart, visit::Visit};
use crate::{Delivery, DeliveryStatus, Event, EventFilter, Paging, Result};

const FILTERS: [&str; 4] = ["status", "endpoint", "type", "object"];

pub(super) async fn page(visit: Visit) -> Response {
    layout::page(&visit, StatusCode::OK, "/", "Deliveries", content(&visit).await)
}

async fn content(visit: &Visit) -> Result<Markup> {
    let text = |name| visit.value(name).map(str::to_owned);
    let status = visit.value("status").and_then(DeliveryStatus::parse);
    let filter = EventFilter {
        status,
        endpoint: text("endpoint"),
        event_type: text("type"),
        related_object: text("object"),
        ..EventFilter::default()
    };
    let events = visit.actor.events(&filter, &layout::paging(visit)).await?;
    let endpoints = visit.actor.endpoints(&Paging { limit: 100, ..Paging::default() }).await?.data;
    let is_filtered = FILTERS.iter().any(|name| visit.value(name).is_some());
    let is_shown = |delivery: &&Delivery| {
        status.is_none_or(|status| status == delivery.status)
            && filter.endpoint.as_ref().is_none_or(|id| *id == delivery.endpoint)
    };
    Ok(html! {
        h1 { "Deliveries" }
        (chart::overview(&visit.actor).await?)
        section.card {
            form.filters {
                label { "Status" select name="status" {
                    option value="" { "Any" }
                    @for &each in DeliveryStatus::ALL { option selected[status == Some(each)] { (each.as_str()) } }
                } }
                label { "Endpoint" select name="endpoint" {
                    option value="" { "Any" }
                    @for endpoint in &endpoints { option value=(endpoint.id) selected[filter.endpoint.as_ref() == Some(&endpoint.id)] { (endpoint.url) } }
                } }
                label { "Event type" input name="type" value=[visit.value("type")] placeholder="invoice.paid"; }
                label { "Object id" input name="object" value=[visit.value("object")] placeholder="inv_…"; }
                button { "Filter" }
            }
            @if !events.data.is_empty() {
                table {
                    thead { tr { @for name in ["Status", "Event", "Endpoint", "Response", "Created"] { th { (name) } } } }
                    tbody { @for event in &events.data {
                        @for delivery in event.deliveries.iter().filter(is_shown) { (row(visit, event, Some(delivery))) }
                        @if event.deliveries.is_empty() { (row(visit, event, None)) }
                    } }
                }
            } @else if is_filtered {
                (empty("Nothing matches", html! { a href=(visit.base.link("/")) { "Clear the filters" } " to see every delivery." }))
            } @else {
                (empty("No events yet", html! {
                    @if endpoints.is_empty() { a href=(visit.base.link("/endpoints")) { "Add an endpoint" } ", then publish" } @else { "Publish" }
                    " an event with " code { "POST /v1/events" } ". Its deliveries show here."
                }))
            }
        }
        (pager(visit, &FILTERS, &events, |event| &event.id))
    })
}

fn row(visit: &Visit, event: &Event, delivery: Option<&Delivery>) -> Markup {
    let now = visit.actor.sender.now();
    html! {
        tr {
            td { (badge(delivery.map_or("recorded", |delivery| delivery.status.as_str()))) }
            td.subject { a href=(visit.base.link(&format!("/events/{}", event.id))) { (event.event_type) } code.faint { (event.id) } }
            td.address { (delivery.map_or("No endpoint subscribes", |delivery| &delivery.url)) }
            td { @if let Some(delivery) = delivery { (standing(delivery, now)) } }
            td.faint { (when(event.created_at, now)) }
        }
    }
}

/// The last answer, and the next retry.
pub(super) fn standing(delivery: &Delivery, now: lacre::UnixTime) -> Markup {
    html! {
        @if let Some(code) = delivery.http_code { code { (code) } } @else if delivery.attempted_at.is_some() { "No answer" }
        @if let Some(time) = delivery.retry_at.filter(|_| delivery.status == DeliveryStatus::Failed) {
            span.faint { " · retry " (when(time.max(now), now)) }
        }
    }
}
