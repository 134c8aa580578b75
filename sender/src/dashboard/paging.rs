//! Moving through a list.

use maud::{Markup, html};

use super::visit::Visit;
use super::widgets::empty;
use crate::{Page, Paging};

pub(super) const CURSORS: [&str; 2] = ["older", "newer"];
const PAGE_SIZE: usize = 25;

pub(super) fn paging(visit: &Visit) -> Paging {
    let [starting_after, ending_before] = CURSORS.map(|name| visit.query.get(name).map(str::to_owned));
    Paging { limit: PAGE_SIZE, starting_after, ending_before }
}

/// What stands in place of a list with no rows. A later page may have been emptied while earlier ones have not.
pub(super) fn no_rows(visit: &Visit, if_first_page: Markup) -> Markup {
    if is_first_page(visit) {
        return if_first_page;
    }
    empty(
        "Nothing is left on this page",
        html! { a href=(newest(visit)) { "See the newest" } ", with the same filters." },
    )
}

/// Links to the pages on either side, which keep the rest of the query.
pub(super) fn pager<T>(visit: &Visit, page: &Page<T>, id: impl Fn(&T) -> &str) -> Markup {
    let is_backwards = visit.query.get("newer").is_some();
    let has_newer = if is_backwards { page.has_more } else { !is_first_page(visit) };
    let sides = [
        ("newer", "← Newer", page.data.first().filter(|_| has_newer)),
        ("older", "Older →", page.data.last().filter(|_| is_backwards || page.has_more)),
    ];
    let link = |side, item| visit.site.link(&visit.query.without(&CURSORS).with(side, id(item)).at(&visit.path));
    html! {
        nav.pager aria-label="Pages" {
            @if has_newer { a.button href=(newest(visit)) { "Newest" } }
            @for (side, label, edge) in sides { @if let Some(item) = edge { a.button href=(link(side, item)) { (label) } } }
        }
    }
}

fn is_first_page(visit: &Visit) -> bool {
    CURSORS.iter().all(|name| visit.query.get(name).is_none())
}

fn newest(visit: &Visit) -> String {
    visit.site.link(&visit.query.without(&CURSORS).at(&visit.path))
}
