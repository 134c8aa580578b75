//! The form that adds an endpoint, or changes one.

use axum::response::Response;
use maud::{Markup, html};

use super::draft::{Draft, KEPT_VALUE, UNCONFIRMED, confirmation};
use super::home_of;
use crate::actor::Right;
use crate::dashboard::action::{self, Outcome};
use crate::dashboard::event_types::KnownTypes;
use crate::dashboard::layout::{self, Tab};
use crate::dashboard::notice::Notice;
use crate::dashboard::visit::Visit;
use crate::dashboard::widgets::{crumb, wrapping};
use crate::{Actor, Endpoint, EndpointChange, NewEndpoint, Result};

pub(in crate::dashboard) async fn new_page(visit: Visit) -> Response {
    layout::page(&visit, Tab::Endpoints, "Add an endpoint", content(&visit, None).await)
}

pub(in crate::dashboard) async fn edit_page(visit: Visit) -> Response {
    let content = async { content(&visit, Some(&visit.actor.endpoint(&visit.id).await?)).await };
    layout::page(&visit, Tab::Endpoints, "Edit the endpoint", content.await)
}

pub(in crate::dashboard) async fn submit_new(visit: Visit) -> Response {
    action::run(visit, create, new_page).await
}

pub(in crate::dashboard) async fn submit_edit(visit: Visit) -> Response {
    action::run(visit, update, edit_page).await
}

async fn create(visit: Visit) -> Result<Outcome> {
    let owner = visit.acting_for(visit.form.get("organization"))?;
    owner.tenant()?;
    let Draft { url, description, events, headers, is_platform } =
        Draft::read(&owner, &KnownTypes::load(&visit.actor).await?, &visit.form, None).await?;
    let headers = headers.into_iter().map(|(name, value)| (name, value.unwrap_or_default())).collect();
    let new = NewEndpoint { url, events, is_platform, headers, description: Some(description), secret: None };
    let (endpoint, secret) = owner.create_endpoint(new).await?;
    let notice = Notice { subject: Actor::secret_mark(&secret), ..Notice::good("The endpoint was added.") };
    Ok((home_of(&visit, &endpoint), notice))
}

async fn update(visit: Visit) -> Result<Outcome> {
    let old = visit.actor.endpoint(&visit.id).await?;
    let owner = visit.actor.acting_for(&old.organization)?;
    let draft = Draft::read(&owner, &KnownTypes::load(&visit.actor).await?, &visit.form, Some(&old)).await?;
    let change = EndpointChange {
        url: Some(draft.url),
        events: Some(draft.events),
        description: Some(draft.description),
        headers: Some(draft.headers),
        status: None,
    };
    owner.update_endpoint(&old.id, change).await?;
    Ok((home_of(&visit, &old), Notice::good("The endpoint was saved.")))
}

async fn content(visit: &Visit, old: Option<&Endpoint>) -> Result<Markup> {
    visit.actor.require(Right::Change)?;
    let known = KnownTypes::load(&visit.actor).await?;
    // A form that was refused comes back as it was typed.
    let stored = old.filter(|_| visit.refusal.is_none());
    let value = |name, of: fn(&Endpoint) -> String| stored.map(of).or_else(|| visit.form.get(name).map(str::to_owned));
    let events: Vec<_> = match stored {
        Some(endpoint) => endpoint.events.iter().map(String::as_str).collect(),
        None => visit.form.all("events").flat_map(|text| known.read(text)).collect(),
    };
    let headers =
        value("headers", |old| old.header_names.iter().map(|name| format!("{name}: {KEPT_VALUE}\n")).collect());
    let may_be_platform = old.is_none() && (visit.actor.is_operator || visit.actor.is_platform().await?);
    let (title, confirm, back, target) = match old {
        Some(old) => ("Edit the endpoint", "Save", home_of(visit, old), visit.here()),
        None => ("Add an endpoint", "Add endpoint", "/endpoints".into(), "/endpoints".into()),
    };
    let fields = html! {
        .stack {
            // Enter presses a form's first button, which must not be the one that overrules the questions.
            button hidden {}
            (questions(visit))
            @if old.is_none() && visit.actor.is_operator {
                label { "Organization" input name="organization" required value=[visit.form.get("organization").or(visit.query.get("organization"))] placeholder="org_…" autocapitalize="off"; }
            }
            label { "URL" input name="url" required inputmode="url" autocapitalize="off" value=[value("url", |old| old.url.clone())] placeholder="https://example.com/hooks"; }
            label { "Description (optional)" input name="description" maxlength="500" value=[value("description", |old| old.description.clone().unwrap_or_default())]; }
            @if may_be_platform {
                label.tick { input type="checkbox" name="platform" checked[visit.form.get("platform").is_some()]; "Get the events of connected accounts, in place of this organization's own" }
            }
            (type_picker(&known, &events))
            label { "Headers (optional)" textarea name="headers" rows="2" spellcheck="false" autocomplete="off" autocapitalize="off" placeholder="X-Api-Key: value" { (headers.unwrap_or_default()) } }
            p.faint.hint { "One to a line, added to each request. Saved values are not shown: leave the dots to keep one." }
            @if old.is_some() { p.faint { "Deliveries that are waiting go to the new URL. Those of a type that you drop are discarded." } }
            .actions { button.primary { (confirm) } a.button href=(visit.site.link(&back)) { "Cancel" } }
        }
    };
    Ok(html! {
        .heading { (crumb(visit, &back, if old.is_some() { "Endpoint" } else { "Endpoints" })) h1 { (title) } }
        section.card.padded.editor { (visit.form_to(&target, fields)) }
    })
}

fn questions(visit: &Visit) -> Markup {
    let asked = visit.refusal.as_ref().filter(|error| error.code() == UNCONFIRMED).map(|error| error.for_client().1);
    html! {
        @if let Some(questions) = asked {
            .notice.warn role="alert" {
                p { strong { "Not saved yet. Is this what you meant?" } }
                ul { @for question in questions.lines() { li { (question) } } }
                .actions { button name="confirmed" value=(confirmation(questions)) { "Save it anyway" } }
            }
        }
    }
}

/// A box for each known type and family, and a field for the `chosen` patterns that have none.
fn type_picker(known: &KnownTypes, chosen: &[&str]) -> Markup {
    let families = known.families();
    let has_box =
        |pattern: &str| pattern == "*" || families.contains_key(pattern) || known.names().any(|name| name == pattern);
    let others: Vec<_> = chosen.iter().copied().filter(|pattern| !has_box(pattern)).collect();
    let tick = |pattern: &str| html! { input type="checkbox" name="events" value=(pattern) checked[chosen.contains(&pattern)]; };
    html! {
        fieldset.picker {
            legend { "Event types" }
            label.tick.all { (tick("*")) "All events, including types that are added later" }
            .some.stack {
                .catalogue { @for (family, names) in &families { .family {
                    label.tick.whole { (tick(family)) (family) }
                    @for name in names { label.tick { (tick(name)) span { (wrapping(name)) } } }
                } } }
                label { "Other types" input name="events" value=(others.join(", ")) autocapitalize="off" placeholder="Type or paste a list: dispute.created, payout.*"; }
            }
        }
    }
}
