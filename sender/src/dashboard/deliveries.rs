//! The first page: the chart, and the latest deliveries.

use axum::response::Response;
use lacre::UnixTime;
use maud::{Markup, html};

use super::chart::Chart;
use super::clock::DAY;
use super::filters::Filters;
use super::layout::{self, Tab};
use super::paging::{no_rows, pager, paging};
use super::standing::{delivery_badge, delivery_reason};
use super::visit::Visit;
use super::widgets::{Tone, badge, empty, organization_link, wrapping};
use super::wording::explain;
use crate::{Actor, Delivery, DeliveryStatus, Endpoint, Error, Event, EventFilter, Result};

const BARS: usize = 24;
const SERIES: [(Tone, &str); 3] = [(Tone::Good, "Delivered"), (Tone::Bad, "Failed"), (Tone::Plain, "Not sent")];

pub(super) async fn page(visit: Visit) -> Response {
    let id = visit.query.get("id").map(lacre::unquote).filter(|id| id.starts_with("evt_"));
    if let Some(id) = id
        && let Ok(event) = visit.actor.event(id).await
    {
        return visit.site.redirect(&format!("/events/{}", event.id));
    }
    layout::page(&visit, Tab::Deliveries, "Deliveries", content(&visit).await)
}

async fn content(visit: &Visit) -> Result<Markup> {
    let filters = Filters::load(visit).await?;
    let (chart, rows, pager) = match results(visit, &filters).await {
        // The filters stay on the page, to be corrected.
        Err(error @ Error::Refused { status: 400 | 404, .. }) => {
            let advice = html! { span role="alert" { (explain(&visit.actor, &error).1) } " " (clear(visit)) };
            (html! {}, empty("These filters cannot be used", advice), html! {})
        }
        other => other?,
    };
    Ok(html! { h1 { "Deliveries" } (chart) section.card { (filters.form(visit)) (rows) } (pager) })
}

/// The chart, the rows and the pager.
async fn results(visit: &Visit, filters: &Filters) -> Result<(Markup, Markup, Markup)> {
    let (actor, filter) = filters.read(visit)?;
    let events = actor.events(&filter, &paging(visit)).await?;
    let endpoints = actor.endpoints_of(&events.data).await?;
    let is_shown = |delivery: &&Delivery| {
        filter.status.is_none_or(|status| status == delivery.status)
            && filter.endpoint.as_ref().is_none_or(|id| *id == delivery.endpoint)
    };
    let rows = html! {
        @if events.data.is_empty() { (no_rows(visit, nothing(visit, filters, &filter))) } @else {
            table {
                thead { tr {
                    th.status { "Status" } th.subject { "Event" } th { "Endpoint" } th.result { "Result" }
                    th.when { "Created" }
                } }
                tbody { @for event in &events.data {
                    @for delivery in event.deliveries.iter().filter(is_shown) {
                        (row(visit, filters, event, Some((delivery, endpoints.get(&delivery.endpoint)))))
                    }
                    @if event.deliveries.is_empty() { (row(visit, filters, event, None)) }
                } }
            }
        }
    };
    Ok((chart(visit, &actor, &filter).await?, rows, pager(visit, &events, |event| &event.id)))
}

fn row(visit: &Visit, filters: &Filters, event: &Event, sent: Option<(&Delivery, Option<&Endpoint>)>) -> Markup {
    let owner = sent.and_then(|(_, endpoint)| endpoint).map(|endpoint| &endpoint.organization);
    html! {
        tr {
            td.status { (sent.map_or_else(|| badge(Tone::Plain, "Recorded"), |(delivery, _)| delivery_badge(delivery))) }
            td.subject {
                a.main href=(visit.row_link(&format!("/events/{}", event.id))) { (wrapping(&event.event_type)) }
                code.faint { (event.id) }
                @if filters.has_organizations { div { (organization_link(visit, &event.organization)) } }
            }
            td {
                @if let Some((delivery, _)) = sent { .clamp title=(delivery.url) { (wrapping(&delivery.url)) } } @else { span.faint { "No endpoint took this type" } }
                @if let Some(owner) = owner.filter(|owner| visit.actor.is_operator && **owner != event.organization) {
                    .faint { "of the platform " (organization_link(visit, owner)) }
                }
            }
            td.result { @if let Some((delivery, endpoint)) = sent { (delivery_reason(event, delivery, endpoint, &visit.clock)) } }
            td.when.faint { (visit.clock.time(event.created_at)) }
        }
    }
}

fn nothing(visit: &Visit, filters: &Filters, filter: &EventFilter) -> Markup {
    if Filters::are_set(visit) {
        let unknown = filter.event_type.as_deref().filter(|pattern| !filters.types.has_match(pattern));
        let advice = html! {
            @if let Some(meant) = unknown.and_then(|pattern| filters.types.suggestion(pattern)) {
                "Did you mean " a href=(visit.site.link(&visit.query.with("type", &meant).at("/"))) { (meant) } "? "
            }
            (clear(visit))
        };
        return empty("Nothing matches", advice);
    }
    let advice = html! {
        @if visit.actor.is_operator { "Publish one with " code { "POST /v1/events" } ", and its deliveries show here." }
        @else if filters.endpoints.is_empty() && visit.may_change() {
            a href=(visit.site.link("/endpoints/new")) { "Add an endpoint" } ", and events are sent to it as they happen."
        }
        @else { "Events show here as they happen." }
    };
    empty("No events yet", advice)
}

fn clear(visit: &Visit) -> Markup {
    html! { a href=(visit.site.link("/")) { "Clear the filters" } " to see every delivery." }
}

/// The deliveries that the filter takes, over its range of time or else a day.
async fn chart(visit: &Visit, actor: &Actor, filter: &EventFilter) -> Result<Markup> {
    let clock = &visit.clock;
    let end = filter.before.unwrap_or(clock.now);
    let start = filter.from.unwrap_or(UnixTime::from_millis(end.millis().saturating_sub(DAY * 1000)));
    let (deliveries, cut_at) = actor.delivery_outlines(&EventFilter { from: Some(start), ..filter.clone() }).await?;
    let mut chart = Chart::new(&SERIES, cut_at.unwrap_or(start)..end, BARS);
    for delivery in deliveries {
        let series = match delivery.status {
            DeliveryStatus::Delivered => 0,
            DeliveryStatus::Failed => 1,
            DeliveryStatus::Discarded | DeliveryStatus::Pending => 2,
        };
        chart.add(delivery.created_at, series, 1);
    }
    let what = if Filters::are_set(visit) { "Matching deliveries" } else { "Deliveries" };
    let when = match (cut_at, filter.from, filter.before) {
        (Some(time), ..) => format!("since {}. Earlier ones are too many to count", clock.text(time)),
        (None, None, None) => "in the last 24 hours".into(),
        (None, None, Some(_)) => format!("in the 24 hours before {}", clock.text(end)),
        (None, Some(_), _) => format!("from {} to {}", clock.text(start), clock.text(end)),
    };
    Ok(chart.draw(clock, &format!("{what} {when}")))
}
