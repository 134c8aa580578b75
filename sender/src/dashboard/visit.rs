//! A request from someone who is signed in, as the pages see it.

use maud::{Markup, html};

use super::clock::Clock;
use super::notice::Notice;
use super::site::{Fields, Site, path_with};
use crate::actor::Right;
use crate::{Actor, Error, Result, ids};

/// The field of a query that holds the filters and the place of the list that was left for this page.
pub(super) const LIST: &str = "list";

/// A request from someone who is signed in. For a POST, it came from one of our own forms.
#[derive(Clone)]
pub(super) struct Visit {
    pub actor: Actor,
    pub site: Site,
    pub clock: Clock,
    pub token: String,
    /// Below the mount.
    pub path: String,
    /// The `{id}` in the path.
    pub id: String,
    pub query: Fields,
    /// What was posted.
    pub form: Fields,
    /// What the form that led here did.
    pub notice: Option<Notice>,
    /// Why the form that was posted did nothing.
    pub refusal: Option<Error>,
}

impl Visit {
    pub fn may_change(&self) -> bool {
        self.actor.require(Right::Change).is_ok()
    }

    /// The actor, narrowed to an organization if one is named.
    pub fn acting_for(&self, organization: Option<&str>) -> Result<Actor> {
        organization.map_or_else(|| Ok(self.actor.clone()), |name| self.actor.acting_for(lacre::unquote(name)))
    }

    /// This page's path and query.
    pub fn here(&self) -> String {
        self.query.at(&self.path)
    }

    /// From a list to one of its rows, remembering the way back.
    pub fn row_link(&self, path: &str) -> String {
        self.site.link(&path_with(path, LIST, &self.query.encode()))
    }

    /// A query for a link onward, which keeps the filters and the page of the list that the visitor came from.
    pub fn onward(&self) -> Fields {
        Fields::default().with(LIST, self.query.get(LIST).unwrap_or_default())
    }

    /// The list at `path`, as it was left.
    pub fn back_to(&self, path: &str) -> String {
        Fields::parse(self.query.get(LIST).unwrap_or_default()).at(path)
    }

    /// A form that posts to this page.
    pub fn form(&self, content: Markup) -> Markup {
        self.form_to(&self.here(), content)
    }

    /// `once` tells this showing of the form from any other, so that sending it again does nothing.
    pub fn form_to(&self, path: &str, content: Markup) -> Markup {
        html! {
            form method="post" action=(self.site.link(path)) {
                input type="hidden" name="proof" value=(proof(&self.token));
                input type="hidden" name="once" value=(ids::new_id(""));
                (content)
            }
        }
    }
}

/// The token against cross-site forms. Only a page of this session can know it.
pub(super) fn proof(token: &str) -> String {
    ids::digest(&[b"form", token.as_bytes()])
}
