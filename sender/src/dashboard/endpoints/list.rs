//! The list of endpoints.

use axum::response::Response;
use maud::{Markup, html};

use crate::dashboard::layout::{self, Tab};
use crate::dashboard::paging::{no_rows, pager, paging};
use crate::dashboard::site::path_with;
use crate::dashboard::standing::endpoint_badge;
use crate::dashboard::visit::Visit;
use crate::dashboard::widgets::{empty, organization_link, wrapping};
use crate::dashboard::wording::deliveries;
use crate::{Endpoint, EndpointFilter, EndpointStatus, Result};

const STATUSES: [(&str, &str); 4] =
    [("active", "Active"), ("failing", "Failing"), ("paused", "Paused"), ("disabled", "Disabled")];
const SHOWN_TYPES: usize = 3;

pub(in crate::dashboard) async fn page(visit: Visit) -> Response {
    layout::page(&visit, Tab::Endpoints, "Endpoints", content(&visit).await)
}

async fn content(visit: &Visit) -> Result<Markup> {
    let [text, status, organization] = ["search", "status", "organization"].map(|name| visit.query.get(name));
    let filter = EndpointFilter {
        text: text.map(|text| lacre::unquote(text).to_owned()),
        status: status.and_then(EndpointStatus::parse),
        is_failing: status == Some("failing"),
    };
    let endpoints = visit.acting_for(organization)?.search_endpoints(&filter, &paging(visit)).await?;
    let is_filtered = text.or(status).or(organization).is_some();
    let nothing = match is_filtered {
        true => empty(
            "Nothing matches",
            html! { a href=(visit.site.link("/endpoints")) { "Clear the filters" } " to see every endpoint." },
        ),
        false => empty(
            "No endpoints yet",
            html! { "An endpoint is a URL of yours that gets a signed POST for each event that it takes." },
        ),
    };
    let new = path_with("/endpoints/new", "organization", organization.unwrap_or_default());
    Ok(html! {
        .title { h1 { "Endpoints" } @if visit.may_change() { a.button.primary href=(visit.site.link(&new)) { "Add endpoint" } } }
        section.card {
            form.filters role="search" { .search.wraps {
                input type="search" name="search" value=[text] aria-label="URL, description or id" placeholder="Find by URL, description or id";
                select name="status" aria-label="Status" {
                    option value="" { "Any status" }
                    @for (value, name) in STATUSES { option value=(value) selected[status == Some(value)] { (name) } }
                }
                @if visit.actor.is_operator { input name="organization" value=[organization] aria-label="Organization" placeholder="Organization" autocapitalize="off"; }
                button { "Filter" }
            } }
            @if endpoints.data.is_empty() { (no_rows(visit, nothing)) } @else {
                table {
                    thead { tr { th.status { "Status" } th { "Endpoint" } th.types { "Event types" } th.health { "Health" } } }
                    tbody { @for endpoint in &endpoints.data { (row(visit, endpoint)) } }
                }
            }
        }
        (pager(visit, &endpoints, |endpoint| &endpoint.id))
    })
}

fn row(visit: &Visit, endpoint: &Endpoint) -> Markup {
    let (health, clock) = (&endpoint.health, &visit.clock);
    html! {
        tr {
            td.status { (endpoint_badge(endpoint)) }
            td.subject {
                a.main.clamp href=(visit.row_link(&format!("/endpoints/{}", endpoint.id))) { (wrapping(&endpoint.url)) }
                @if let Some(description) = &endpoint.description { .faint.clamp { (description) } }
                @if visit.actor.is_operator { (organization_link(visit, &endpoint.organization)) }
                @if endpoint.is_platform { .faint { "For connected accounts" } }
            }
            td.types { .chips {
                @for pattern in endpoint.events.iter().take(SHOWN_TYPES) { code { @if pattern == "*" { "All events" } @else { (pattern) } } }
                @if endpoint.events.len() > SHOWN_TYPES { span.faint { "and " (endpoint.events.len() - SHOWN_TYPES) " more" } }
            } }
            td.health.faint {
                @match (health.failing_since, health.last_success_at) {
                    (Some(time), _) => { "Failing since " (clock.time(time)) },
                    (None, Some(time)) => { "Last delivered " (clock.time(time)) },
                    (None, None) => { "Added " (clock.time(endpoint.created_at)) },
                }
                @if health.open_deliveries > 0 { div { (deliveries(health.open_deliveries)) " waiting" } }
            }
        }
    }
}
