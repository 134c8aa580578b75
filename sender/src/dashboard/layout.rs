//! What the pages share.

use axum::response::{Html, IntoResponse, Response};
use http::StatusCode;
use lacre::UnixTime;
use maud::{DOCTYPE, Markup, html};

use super::visit::{Base, Visit};
use crate::{Error, Page, Paging, Result, rfc3339};

const PAGE_SIZE: usize = 25;

pub(super) fn document(status: StatusCode, base: &Base, title: &str, content: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · lacre" }
                link rel="stylesheet" href=(base.link("/style.css"));
                link rel="icon" href=(base.link("/seal.svg"));
            }
            body { (content) }
        }
    };
    (status, Html(page.into_string())).into_response()
}

/// A signed-in page. `section` is the path of the tab that it belongs to.
pub(super) fn page(visit: &Visit, status: StatusCode, section: &str, title: &str, content: Result<Markup>) -> Response {
    let content = match content {
        Ok(content) => content,
        Err(error) => return failure(visit, &error),
    };
    let (actor, base) = (&visit.actor, &visit.base);
    let framed = html! {
        a.skip href="#main" { "Skip to content" }
        header {
            a.brand href=(base.link("/")) { img src=(base.link("/seal.svg")) alt="" width="26" height="26"; "lacre" }
            nav {
                @for (path, name) in [("/", "Deliveries"), ("/endpoints", "Endpoints")] {
                    a href=(base.link(path)) aria-current=[(path == section).then_some("page")] { (name) }
                }
            }
            .who {
                @if actor.livemode { span.badge.delivered { "Live" } } @else { span.badge.paused { "Test" } }
                span.faint { (actor.organization.as_deref().unwrap_or("All organizations")) }
                (visit.form("/sign-out", html! { button.quiet { "Sign out" } }))
            }
        }
        main #main { (content) }
    };
    document(status, base, title, framed)
}

pub(super) fn failure(visit: &Visit, error: &Error) -> Response {
    let (status, message) = error.for_client();
    let title = status.canonical_reason().unwrap_or("Error");
    let content = empty(
        title,
        html! { span role="alert" { (message) } " " a href=(visit.base.link("/")) { "Back to deliveries" } },
    );
    page(visit, status, "", title, Ok(html! { .card { (content) } }))
}

pub(super) fn empty(title: &str, advice: Markup) -> Markup {
    html! { .empty { h2 { (title) } p { (advice) } } }
}

pub(super) fn badge(status: &str) -> Markup {
    html! { span class={ "badge " (status) } { (status[..1].to_uppercase()) (&status[1..]) } }
}

/// How far off a time is, with the time itself on hover.
pub(super) fn when(time: UnixTime, now: UnixTime) -> Markup {
    let gap = now.seconds().abs_diff(time.seconds());
    let (length, unit) =
        [(86_400, "d"), (3600, "h"), (60, "min")].into_iter().find(|(length, _)| gap >= *length).unwrap_or((1, "s"));
    let exact = rfc3339(time);
    html! {
        time datetime=(exact) title=(exact) {
            @if gap == 0 { "now" } @else if time > now { "in " (gap / length) " " (unit) } @else { (gap / length) " " (unit) " ago" }
        }
    }
}

pub(super) fn paging(visit: &Visit) -> Paging {
    let cursor = |name| visit.value(name).map(str::to_owned);
    Paging { limit: PAGE_SIZE, starting_after: cursor("older"), ending_before: cursor("newer") }
}

/// Links to the pages on either side, which keep the `filters`.
pub(super) fn pager<T>(visit: &Visit, filters: &[&str], page: &Page<T>, id: impl Fn(&T) -> &str) -> Markup {
    let is_backwards = visit.value("newer").is_some();
    let sides = [
        (
            "newer",
            "← Newer",
            page.data.first(),
            if is_backwards { page.has_more } else { visit.value("older").is_some() },
        ),
        ("older", "Older →", page.data.last(), is_backwards || page.has_more),
    ];
    let link = |side, item| {
        let kept = filters.iter().filter_map(|name| Some((*name, visit.value(name)?)));
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).append_pair(side, id(item)).finish()
    };
    html! {
        nav.pager aria-label="Pages" {
            @for (side, label, edge, exists) in sides {
                @if let Some(item) = edge.filter(|_| exists) { a.button href={ "?" (link(side, item)) } { (label) } }
            }
        }
    }
}
