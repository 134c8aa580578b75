//! Endpoints, and what can be done to them.

use std::time::Duration;

use axum::response::{IntoResponse, Redirect, Response};
use http::StatusCode;
use lacre::UnixTime;
use maud::{Markup, html};

use super::layout::{self, badge, empty, pager};
use super::visit::Visit;
use crate::{Endpoint, EndpointChange, EndpointStatus, Error, NewEndpoint, Result};

const DAY: u64 = 86_400;

pub(super) async fn page(visit: Visit) -> Response {
    let recovered = visit.value("recovered").and_then(|count| count.parse::<u64>().ok());
    let notice = html! { @if let Some(count) = recovered { p.notice.good role="status" { "Deliveries queued again: " (count) "." } } };
    show(&visit, Ok(notice)).await
}

pub(super) async fn create(visit: Visit) -> Response {
    let created = async {
        let actor =
            visit.value("organization").map_or_else(|| Ok(visit.actor.clone()), |name| visit.actor.acting_for(name))?;
        let events = visit.value("events").unwrap_or_default().split([',', ' ']).filter(|pattern| !pattern.is_empty());
        let new = NewEndpoint::new(visit.value("url").unwrap_or_default(), events);
        actor.create_endpoint(NewEndpoint { is_platform: visit.value("platform").is_some(), ..new }).await
    };
    show(&visit, created.await.map(secret_notice)).await
}

pub(super) async fn act(visit: Visit) -> Response {
    let (actor, id) = (&visit.actor, &visit.id);
    let seconds = visit.value("seconds").and_then(|seconds| seconds.parse().ok());
    let query = match (visit.value("action").unwrap_or_default(), seconds) {
        ("reset", Some(seconds)) => {
            return show(&visit, actor.rotate_secret(id, Some(Duration::from_secs(seconds))).await.map(secret_notice))
                .await;
        }
        ("recover", Some(seconds)) => {
            let since = UnixTime::from_seconds(actor.sender.now().seconds().saturating_sub(seconds));
            actor.recover(id, since).await.map(|count| format!("?recovered={count}"))
        }
        (status, _) => match EndpointStatus::parse(status) {
            Some(status) => actor
                .update_endpoint(id, EndpointChange { status: Some(status), ..EndpointChange::default() })
                .await
                .map(|_| String::new()),
            None => Err(Error::invalid("action", "is not known.")),
        },
    };
    match query {
        Ok(query) => Redirect::to(&visit.base.link(&format!("/endpoints{query}"))).into_response(),
        Err(error) => show(&visit, Err(error)).await,
    }
}

fn secret_notice((endpoint, secret): (Endpoint, String)) -> Markup {
    html! {
        .notice.good role="status" {
            p { strong { "Copy the signing secret now. It is not shown again." } }
            p.address { (endpoint.url) }
            code.secret { (secret) }
        }
    }
}

async fn show(visit: &Visit, outcome: Result<Markup, Error>) -> Response {
    let (status, notice) = match outcome {
        Ok(notice) => (StatusCode::OK, notice),
        Err(error) => {
            let (status, message) = error.for_client();
            (status, html! { p.notice.bad role="alert" { (message) } })
        }
    };
    let content = visit.actor.endpoints(&layout::paging(visit)).await.map(|endpoints| html! {
        h1 { "Endpoints" }
        (notice)
        .columns.aside {
            div {
                @for endpoint in &endpoints.data { (card(visit, endpoint)) }
                @if endpoints.data.is_empty() { .card { (empty("No endpoints yet", html! { "An endpoint is a URL that gets a signed POST for each event that it subscribes to." })) } }
                (pager(visit, &[], &endpoints, |endpoint| &endpoint.id))
            }
            section.card.padded { h2 { "Add an endpoint" } (new_form(visit, !status.is_success())) }
        }
    });
    layout::page(visit, status, "/endpoints", "Endpoints", content)
}

fn new_form(visit: &Visit, keeps_values: bool) -> Markup {
    let typed = |name| visit.value(name).filter(|_| keeps_values);
    visit.form("/endpoints", html! {
        label { "URL" input name="url" required inputmode="url" value=[typed("url")] placeholder="https://example.com/hooks"; }
        label { "Event types" input name="events" required value=(typed("events").unwrap_or("*")); }
        p.faint { "Separate them with commas. " code { "invoice.*" } " is a family, and " code { "*" } " is everything." }
        @if visit.actor.organization.is_none() { label { "Organization" input name="organization" required value=[typed("organization")] placeholder="org_…"; } }
        label.tick { input type="checkbox" name="platform" checked[typed("platform").is_some()]; "For a platform's connected accounts" }
        button.primary { "Add endpoint" }
    })
}

fn card(visit: &Visit, endpoint: &Endpoint) -> Markup {
    let path = format!("/endpoints/{}", endpoint.id);
    let is_active = endpoint.status == EndpointStatus::Active;
    let choice = |title, question, options: &[(u64, &str)], action, confirm| {
        html! {
            details.action {
                summary.button { (title) }
                (visit.form(&path, html! {
                    label { (question) select name="seconds" { @for (seconds, name) in options { option value=(seconds) { (name) } } } }
                    button.primary name="action" value=(action) { (confirm) }
                }))
            }
        }
    };
    html! {
        section.card.padded.endpoint {
            .title { h2.address { (endpoint.url) } (badge(endpoint.status.as_str())) }
            p.faint.facts {
                code { (endpoint.id) }
                span { (endpoint.organization) @if endpoint.is_platform { ", as a platform" } }
                a href={ (visit.base.link("/")) "?endpoint=" (endpoint.id) } { "See deliveries" }
            }
            p.chips { @for pattern in &endpoint.events { code { (pattern) } } }
            .actions {
                (visit.form(&path, html! {
                    @if is_active { button name="action" value="paused" title="Its deliveries are discarded until you resume and recover" { "Pause" } }
                    @else { button name="action" value="active" { "Resume" } }
                }))
                (choice("Reset secret", "The old secret signs too for", &[(DAY, "24 hours"), (3600, "1 hour"), (0, "no time at all")], "reset", "Reset now"))
                @if is_active {
                    (choice("Recover", "Send failed and discarded deliveries of the last", &[(DAY, "24 hours"), (3600, "hour"), (7 * DAY, "7 days"), (30 * DAY, "30 days")], "recover", "Send again"))
                }
            }
        }
    }
}
