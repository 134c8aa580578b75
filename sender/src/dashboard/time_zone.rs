//! Choosing the zone that times are shown in. The browser keeps it.

use std::time::Duration;

use axum::response::Response;
use http::HeaderMap;
use jiff::tz::{self, TimeZone};
use maud::html;

use super::clock::DAY;
use super::layout::{self, Tab};
use super::site::cookie;
use super::visit::Visit;
use super::wording::refuse;

const COOKIE: &str = "lacre_zone";
const LIFE: Duration = Duration::from_secs(365 * DAY);
/// The database's other names are old aliases.
const REGIONS: [&str; 9] =
    ["Africa", "America", "Antarctica", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific"];

pub(super) fn chosen(headers: &HeaderMap) -> TimeZone {
    cookie(headers, COOKIE).and_then(|name| TimeZone::get(name).ok()).unwrap_or(TimeZone::UTC)
}

pub(super) async fn page(visit: Visit) -> Response {
    let mut names: Vec<_> = tz::db().available().map(|name| name.to_string()).collect();
    names.sort_unstable();
    let fields = html! {
        .stack {
            label { "Show times in" select name="zone" autofocus {
                option { "UTC" }
                @for region in REGIONS { optgroup label=(region) {
                    @for name in &names {
                        @if let Some(place) = name.strip_prefix(region).and_then(|rest| rest.strip_prefix('/')) {
                            option value=(name) selected[name == visit.clock.zone_name()] { (place.replace('_', " ")) }
                        }
                    }
                } }
            } }
            p.faint { "Times that you type are read in it too. This browser remembers it." }
            .actions { button.primary { "Save" } a.button href=(visit.site.link(visit.query.next())) { "Cancel" } }
        }
    };
    let content = html! { h1 { "Time zone" } section.card.padded.slim { (visit.form(fields)) } };
    layout::page(&visit, Tab::None, "Time zone", Ok(content))
}

pub(super) async fn submit(visit: Visit) -> Response {
    let Ok(zone) = TimeZone::get(visit.form.get("zone").unwrap_or_default()) else {
        return page(Visit { refusal: Some(refuse("Choose a time zone from the list.")), ..visit }).await;
    };
    visit.site.set_cookie(visit.site.redirect(visit.query.next()), COOKIE, zone.iana_name().unwrap_or("UTC"), LIFE)
}
