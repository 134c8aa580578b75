//! Small pieces of markup that the pages share.

use maud::{Markup, html};

use super::paging::CURSORS;
use super::visit::Visit;

#[derive(Clone, Copy)]
pub(super) enum Tone {
    Good,
    Warn,
    Bad,
    Plain,
}

impl Tone {
    pub fn class(self) -> &'static str {
        ["good", "warn", "bad", "plain"][self as usize]
    }
}

pub(super) fn badge(tone: Tone, label: &str) -> Markup {
    html! { span class={ "badge " (tone.class()) } { (label) } }
}

pub(super) fn empty(title: &str, advice: Markup) -> Markup {
    html! { .empty { h2 { (title) } p { (advice) } } }
}

/// A type or a URL, which may wrap after a dot or a slash in place of inside a word.
pub(super) fn wrapping(name: &str) -> Markup {
    html! { @for part in name.split_inclusive(['.', '/']) { (part) wbr; } }
}

/// The link to the page above this one.
pub(super) fn crumb(visit: &Visit, path: &str, name: &str) -> Markup {
    html! { a.crumb href=(visit.site.link(path)) { "← " (name) } }
}

/// An organization's name in a list, which narrows the list to it.
pub(super) fn organization_link(visit: &Visit, name: &str) -> Markup {
    let narrowed = visit.query.without(&CURSORS).with("organization", name).at(&visit.path);
    html! { a.quiet href=(visit.site.link(&narrowed)) title="Show only this organization" { (name) } }
}

/// A button that opens a form over the page, to say what it will do before it does.
pub(super) struct Dialog<'a> {
    /// Posted as the field `action`.
    pub action: &'a str,
    pub opener: &'a str,
    pub title: &'a str,
    pub confirm: &'a str,
}

impl Dialog<'_> {
    pub fn around(self, visit: &Visit, content: Markup) -> Markup {
        let id = format!("{}-dialog", self.action);
        let fields = html! {
            .stack {
                h2 { (self.title) }
                (content)
                .actions.end {
                    button type="button" popovertarget=(id) popovertargetaction="hide" { "Cancel" }
                    button.primary name="action" value=(self.action) { (self.confirm) }
                }
            }
        };
        html! {
            button popovertarget=(id) { (self.opener) }
            .card id=(id) popover role="dialog" aria-label=(self.title) { (visit.form(fields)) }
        }
    }
}
