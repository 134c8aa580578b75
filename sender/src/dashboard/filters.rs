//! The filters of the list of deliveries.

use maud::{Markup, html};

use super::event_types::KnownTypes;
use super::visit::Visit;
use super::wording::{refuse, shortened};
use crate::{Actor, DeliveryStatus, Endpoint, EventFilter, Result};

/// Those beside the search box, which a phone folds away.
const FOLDED: [&str; 6] = ["status", "endpoint", "type", "organization", "from", "before"];
const STATUSES: [(DeliveryStatus, &str); 4] = [
    (DeliveryStatus::Delivered, "Delivered"),
    (DeliveryStatus::Failed, "Retrying or gave up"),
    (DeliveryStatus::Discarded, "Discarded"),
    (DeliveryStatus::Pending, "Pending"),
];

/// What there is to choose from.
pub(super) struct Filters {
    pub types: KnownTypes,
    /// The newest, and the one that is chosen.
    pub endpoints: Vec<Endpoint>,
    /// Whether the visitor sees more organizations than one.
    pub has_organizations: bool,
}

impl Filters {
    pub async fn load(visit: &Visit) -> Result<Self> {
        let actor = &visit.acting_for(visit.query.get("organization")).unwrap_or_else(|_| visit.actor.clone());
        let endpoints = actor.endpoints_to_choose_from(visit.query.get("endpoint")).await?;
        let has_organizations = visit.actor.is_operator
            || endpoints.iter().any(|endpoint| endpoint.is_platform)
            || visit.actor.is_platform().await?;
        Ok(Self { types: KnownTypes::load(actor).await?, endpoints, has_organizations })
    }

    pub fn are_set(visit: &Visit) -> bool {
        FOLDED.iter().chain(&["id"]).any(|name| visit.query.get(name).is_some())
    }

    /// Who reads the list, and with what filter.
    pub fn read(&self, visit: &Visit) -> Result<(Actor, EventFilter)> {
        let text = |name| visit.query.get(name).map(|value| lacre::unquote(value).to_owned());
        let time = |name| visit.query.get(name).map(|value| visit.clock.read(value)).transpose();
        let (from, before) = (time("from")?, time("before")?);
        if from.zip(before).is_some_and(|(from, before)| from >= before) {
            return Err(refuse("“From” must be earlier than “Before”."));
        }
        let event_type = match self.types.read(visit.query.get("type").unwrap_or_default())[..] {
            [] | ["*"] => None,
            [pattern] => Some(self.types.spelling(pattern)),
            _ => return Err(refuse("Filter by one event type, or one family such as invoice.*")),
        };
        // An operator acts as the chosen organization. A platform stays itself, and sees only
        // the events that it was sent.
        let (acted_for, organization) =
            if visit.actor.is_operator { (text("organization"), None) } else { (None, text("organization")) };
        let filter = EventFilter {
            status: visit.query.get("status").and_then(DeliveryStatus::parse),
            endpoint: text("endpoint"),
            related_object: text("id"),
            event_type,
            organization,
            from,
            before,
            ..EventFilter::default()
        };
        Ok((visit.acting_for(acted_for.as_deref())?, filter))
    }

    pub fn form(&self, visit: &Visit) -> Markup {
        let (query, zone) = (&visit.query, visit.clock.zone_name());
        let (status, chosen) = (query.get("status").and_then(DeliveryStatus::parse), query.get("endpoint"));
        let set = FOLDED.iter().filter(|name| query.get(name).is_some()).count();
        html! {
            form.filters role="search" {
                .search {
                    input type="search" name="id" value=[query.get("id")] aria-label="Event or object id" placeholder="Find by event or object id";
                    button { "Filter" }
                    @if Self::are_set(visit) { a.button.quiet href=(visit.site.link("/")) { "Clear" } }
                }
                details.folded {
                    summary { "More filters" @if set > 0 { " (" (set) " set)" } }
                    .fields {
                        label { "Status" select name="status" {
                            option value="" { "Any" }
                            @for (each, name) in STATUSES { option value=(each.as_str()) selected[status == Some(each)] { (name) } }
                        } }
                        label { "Endpoint" select name="endpoint" {
                            option value="" { "Any" }
                            @for endpoint in &self.endpoints {
                                option value=(endpoint.id) selected[chosen == Some(&endpoint.id)] {
                                    (shortened(&endpoint.url, 120))
                                    @if visit.actor.is_operator { " (" (endpoint.organization) ")" }
                                }
                            }
                            @if let Some(id) = chosen.filter(|id| self.endpoints.iter().all(|each| each.id != *id)) {
                                option value=(id) selected { (id) " (removed or unknown)" }
                            }
                        } }
                        label { "Event type" input name="type" list="types" value=[query.get("type")] placeholder="invoice.*" autocapitalize="off"; }
                        @if self.has_organizations {
                            label { "Organization" input name="organization" value=[query.get("organization")] placeholder="Any" autocapitalize="off"; }
                        }
                        label.time { "From (" (zone) ")" (visit.clock.input("from", query.get("from"))) }
                        label.time { "Before (" (zone) ")" (visit.clock.input("before", query.get("before"))) }
                    }
                }
                (self.types.datalist())
            }
        }
    }
}
