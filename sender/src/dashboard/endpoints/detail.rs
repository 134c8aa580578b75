//! One endpoint's page.

use axum::response::Response;
use lacre::UnixTime;
use maud::{Markup, html};

use super::controls;
use crate::dashboard::chart::Chart;
use crate::dashboard::clock::{DAY, HOUR};
use crate::dashboard::event_types::KnownTypes;
use crate::dashboard::layout::{self, Tab};
use crate::dashboard::paging::{no_rows, pager, paging};
use crate::dashboard::site::{Fields, path_with};
use crate::dashboard::standing::endpoint_badge;
use crate::dashboard::visit::Visit;
use crate::dashboard::widgets::{Tone, crumb, empty, wrapping};
use crate::dashboard::wording::{deliveries, grouped};
use crate::dashboard::{action, attempt};
use crate::ledger::attempts::MAX_TALLIED;
use crate::{AttemptFilter, Endpoint, EndpointStatus, Result};

const SERIES: [(Tone, &str); 2] = [(Tone::Good, "Succeeded"), (Tone::Bad, "Failed")];

pub(in crate::dashboard) async fn page(visit: Visit) -> Response {
    layout::page(&visit, Tab::Endpoints, &visit.id, content(&visit).await)
}

pub(in crate::dashboard) async fn submit(visit: Visit) -> Response {
    action::run(visit, controls::act, page).await
}

async fn content(visit: &Visit) -> Result<Markup> {
    let endpoint = &visit.actor.endpoint(&visit.id).await?;
    let known = &KnownTypes::load(&visit.actor).await?;
    Ok(html! {
        (new_secret(visit, endpoint).await?)
        .heading {
            (crumb(visit, &visit.back_to("/endpoints"), "Endpoints"))
            .title.start { h1.url { (wrapping(&endpoint.url)) } (endpoint_badge(endpoint)) }
            @if let Some(description) = &endpoint.description { p.faint { (description) } }
        }
        @if visit.may_change() { (controls::bar(visit, endpoint, known)) }
        (trouble(visit, endpoint).await?)
        @for pattern in endpoint.events.iter().filter(|pattern| !known.has_match(pattern)) {
            @if let Some(meant) = known.suggestion(pattern) {
                p.notice.warn { "This endpoint takes " (pattern) ", and no known event is of that type. Did you mean " (meant) "?" }
            }
        }
        .columns.aside {
            div { (chart(visit, endpoint).await?) (attempts(visit, endpoint).await?) }
            div { (facts(visit, endpoint)) (signing(visit, endpoint)) }
        }
    })
}

/// The secret that the form which led here has just made.
async fn new_secret(visit: &Visit, endpoint: &Endpoint) -> Result<Markup> {
    let secret = match visit.notice.as_ref().filter(|notice| visit.may_change() && !notice.subject.is_empty()) {
        Some(notice) => visit.actor.marked_secret(endpoint, &notice.subject).await?,
        None => None,
    };
    Ok(html! {
        @if let Some(secret) = secret {
            .notice.warn { p { strong { "Copy the signing secret now. It is not shown again." } } code.secret { (secret) } }
        }
    })
}

/// Why nothing is arriving, if that is so.
async fn trouble(visit: &Visit, endpoint: &Endpoint) -> Result<Markup> {
    if endpoint.is_active() {
        let failures = Fields::default().with("endpoint", &endpoint.id).with("status", "failed").at("/");
        return Ok(html! {
            @if let Some(time) = endpoint.health.failing_since {
                .notice.bad { p { "Every attempt has failed since " (visit.clock.time(time)) ". " a href=(visit.site.link(&failures)) { "See what was not delivered" } } }
            }
        });
    }
    let missed = visit.actor.missed(endpoint).await?;
    Ok(html! {
        .notice.warn { p {
            @if endpoint.status == EndpointStatus::Paused { "Nothing is sent while this endpoint is paused." }
            @else { "This endpoint was disabled because it kept failing. Fix it, try it with a test event, then resume it." }
            @if let Some((since, count)) = missed {
                " It has missed " strong { (deliveries(count)) } " since " (visit.clock.time(since)) ". "
                @if endpoint.recover_since.is_some() { "Resuming sends what it missed." } @else { "You can recover that when you resume." }
            }
        } }
    })
}

/// The ledger counts by the hours of the clock, so the first bar and the last make one hour together.
async fn chart(visit: &Visit, endpoint: &Endpoint) -> Result<Markup> {
    let since = visit.clock.seconds_ago(DAY);
    let tallies = visit.actor.hourly_tallies(since, Some(&endpoint.id)).await?;
    let (start_of, first) = (|hour| UnixTime::from_seconds(hour * HOUR), since.seconds() / HOUR);
    let mut chart = Chart::new(&SERIES, start_of(first)..start_of(first + 25), 25);
    for tally in &tallies {
        chart.add(start_of(tally.hour.unsigned_abs()), 0, tally.delivered);
        chart.add(start_of(tally.hour.unsigned_abs()), 1, tally.failed);
    }
    let caption = match tallies.iter().map(|tally| tally.delivered + tally.failed).sum() {
        total @ MAX_TALLIED.. => format!("The latest {} attempts", grouped(total)),
        _ => "Attempts in the last 24 hours".into(),
    };
    Ok(chart.draw(&visit.clock, &caption))
}

async fn attempts(visit: &Visit, endpoint: &Endpoint) -> Result<Markup> {
    let filter = AttemptFilter { event: None, endpoint: Some(endpoint.id.clone()) };
    let attempts = visit.actor.attempts(&filter, &paging(visit)).await?;
    let nothing =
        empty("No attempts yet", html! { "Each request to this endpoint shows here, with its answer. Tests do not." });
    Ok(html! {
        section.card {
            .title { h2 { "Attempts" } a href=(visit.site.link(&path_with("/", "endpoint", &endpoint.id))) { "See deliveries" } }
            @for each in &attempts.data {
                @let subject = html! {
                    a.quiet href=(visit.site.link(&format!("/events/{}", each.event))) { code { (each.event) } }
                    @if let Some(url) = each.url.as_ref().filter(|url| **url != endpoint.url_without_login()) { span.faint.clamp { "to " (url) } }
                };
                (attempt::line(visit, each, subject, false))
            }
            @if attempts.data.is_empty() { (no_rows(visit, nothing)) }
        }
        (pager(visit, &attempts, |each| &each.id))
    })
}

fn facts(visit: &Visit, endpoint: &Endpoint) -> Markup {
    let chips = |names: &[String]| html! { dd.chips { @for name in names { code { (name) } } } };
    html! {
        section.card.padded {
            h2 { "Details" }
            dl.terms {
                dt { "Event types" } @if endpoint.events == ["*"] { dd { "All events" } } @else { (chips(&endpoint.events)) }
                dt { "Events from" } dd { @if endpoint.is_platform { "Accounts connected to " } (endpoint.organization) }
                @if !endpoint.header_names.is_empty() { dt { "Headers" } (chips(&endpoint.header_names)) }
                dt { "Waiting" } dd { (deliveries(endpoint.health.open_deliveries)) }
                @if let Some(time) = endpoint.health.last_success_at { dt { "Last delivered" } dd { (visit.clock.time(time)) } }
                dt { "Created" } dd { (visit.clock.time(endpoint.created_at)) }
                dt { "Id" } dd { code { (endpoint.id) } }
            }
        }
    }
}

fn signing(visit: &Visit, endpoint: &Endpoint) -> Markup {
    let overlap = endpoint.overlap_until.filter(|end| *end > visit.clock.now);
    html! {
        section.card.padded {
            h2 { "Signing secret" }
            @if let Some(end) = overlap {
                .notice.warn { p { "An old secret still signs too, until " (visit.clock.time(end)) " (" (visit.clock.distance(end)) ")." } }
            } @else { p.faint { "One secret signs each request. It was shown once, when it was made." } }
            @if visit.may_change() { (controls::for_secret(visit, overlap.is_some())) }
        }
    }
}
