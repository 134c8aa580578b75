//! Sending an endpoint what it missed: first the time, then the count, then the sending.

use axum::response::Response;
use lacre::UnixTime;
use maud::{Markup, html};

use super::{home_of, path_of};
use crate::actor::Right;
use crate::dashboard::action::{self, Outcome};
use crate::dashboard::clock::{DAY, HOUR};
use crate::dashboard::layout::{self, Tab};
use crate::dashboard::notice::Notice;
use crate::dashboard::visit::{LIST, Visit};
use crate::dashboard::widgets::crumb;
use crate::dashboard::wording::deliveries;
use crate::{Endpoint, Result, rfc3339};

const SHORTCUTS: [(u64, &str); 3] = [(HOUR, "Last hour"), (DAY, "Last 24 hours"), (7 * DAY, "Last 7 days")];

pub(in crate::dashboard) async fn page(mut visit: Visit) -> Response {
    let since = visit.query.get("since").map(|text| visit.clock.read(text)).transpose().unwrap_or_else(|error| {
        visit.refusal = Some(error);
        None
    });
    layout::page(&visit, Tab::Endpoints, "Recover", content(&visit, since).await)
}

pub(in crate::dashboard) async fn submit(visit: Visit) -> Response {
    action::run(visit, recover, page).await
}

async fn recover(visit: Visit) -> Result<Outcome> {
    let since = visit.clock.read(visit.form.get("since").unwrap_or_default())?;
    let endpoint = visit.actor.endpoint(&visit.id).await?;
    let count = visit.actor.recover(&endpoint.id, since).await?;
    Ok((home_of(&visit, &endpoint), Notice::good(format!("Queued {} to be sent again.", deliveries(count)))))
}

async fn content(visit: &Visit, since: Option<UnixTime>) -> Result<Markup> {
    visit.actor.require(Right::Change)?;
    let endpoint = &visit.actor.endpoint(&visit.id).await?;
    let step = match since {
        Some(since) => confirmation(visit, endpoint, since, visit.actor.count_recoverable(&endpoint.id, since).await?),
        None => choice(visit, endpoint, visit.actor.missed(endpoint).await?.map(|(since, _)| since)),
    };
    Ok(html! {
        .heading {
            (crumb(visit, &home_of(visit, endpoint), "Endpoint"))
            h1 { "Recover deliveries" }
            p.faint { (endpoint.url) }
        }
        section.card.padded.slim { (step) }
    })
}

fn choice(visit: &Visit, endpoint: &Endpoint, first_discarded: Option<UnixTime>) -> Markup {
    let (clock, onward) = (&visit.clock, visit.onward());
    let shortcuts = SHORTCUTS.iter().map(|&(seconds, name)| (clock.seconds_ago(seconds), name));
    html! {
        p { "Send again what failed or was discarded, from a time that you choose. You see how many before any is sent." }
        form.stack {
            @if let Some(list) = onward.get(LIST) { input type="hidden" name=(LIST) value=(list); }
            label { "Events created since (" (clock.zone_name()) ")" (clock.input("since", Some(&rfc3339(clock.seconds_ago(DAY))))) }
            .actions { button.primary { "Count them" } }
        }
        p.facts {
            @for (since, name) in shortcuts.chain(first_discarded.map(|since| (since, "Since the first discarded"))) {
                a href=(visit.site.link(&path_of(endpoint, "/recover", &onward.with("since", &rfc3339(since))))) { (name) }
            }
        }
    }
}

/// The time cannot be edited here, so the count is always that of what the button sends.
fn confirmation(visit: &Visit, endpoint: &Endpoint, since: UnixTime, count: i64) -> Markup {
    html! {
        p.count { (deliveries(count)) }
        p { "failed or " (if count == 1 { "was" } else { "were" }) " discarded, of the events created since " strong { (visit.clock.time(since)) } "." }
        @if count > 0 { p.faint { "Each keeps its event's id, and starts its retries afresh. Nothing that was delivered is sent again." } }
        @if !endpoint.is_active() { p.notice.warn { "Resume the endpoint first." } }
        .actions {
            @if count > 0 && endpoint.is_active() {
                (visit.form(html! { button.primary name="since" value=(rfc3339(since)) { "Send " (deliveries(count)) } }))
            }
            a.button href=(visit.site.link(&path_of(endpoint, "/recover", &visit.onward()))) { "Choose another time" }
            a.button.quiet href=(visit.site.link(&home_of(visit, endpoint))) { "Not now" }
        }
    }
}
