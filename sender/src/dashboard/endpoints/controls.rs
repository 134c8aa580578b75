//! The buttons on an endpoint's page, and what they do.

use std::collections::BTreeSet;
use std::time::Duration;

use maud::{Markup, html};

use super::path_of;
use crate::dashboard::action::Outcome;
use crate::dashboard::attempt;
use crate::dashboard::clock::{DAY, HOUR};
use crate::dashboard::event_types::KnownTypes;
use crate::dashboard::notice::Notice;
use crate::dashboard::visit::Visit;
use crate::dashboard::widgets::Dialog;
use crate::dashboard::wording::{deliveries, refuse};
use crate::{Actor, Endpoint, EndpointChange, EndpointStatus, Result, rfc3339};

const OVERLAPS: [(u64, &str); 4] = [(DAY, "24 hours"), (HOUR, "1 hour"), (7 * DAY, "7 days"), (0, "No time at all")];

const TEST: Dialog = Dialog { action: "test", opener: "Send test event", title: "Send a test event", confirm: "Send" };
const PAUSE: Dialog = Dialog { action: "pause", opener: "Pause", title: "Pause this endpoint?", confirm: "Pause now" };
const REMOVE: Dialog =
    Dialog { action: "remove", opener: "Remove", title: "Remove this endpoint?", confirm: "Remove for good" };
const RESET: Dialog =
    Dialog { action: "reset", opener: "Reset secret", title: "Reset the signing secret?", confirm: "Reset now" };
const RETIRE: Dialog =
    Dialog { action: "retire", opener: "Stop old secret", title: "Stop the old secret?", confirm: "Stop it now" };

pub(super) fn bar(visit: &Visit, endpoint: &Endpoint, known: &KnownTypes) -> Markup {
    let mut types: BTreeSet<_> = known.names().filter(|name| endpoint.subscribes_to(name)).collect();
    types.extend(
        endpoint.events.iter().map(String::as_str).filter(|name| !name.ends_with('*') && !known.has_match(name)),
    );
    if types.is_empty() {
        types.extend(known.names());
    }
    let link = |below| visit.site.link(&path_of(endpoint, below, &visit.onward()));
    let open = endpoint.health.open_deliveries;
    let waiting = html! { @if open > 0 { p { "This discards " strong { (deliveries(open)) } " that " (if open == 1 { "is" } else { "are" }) " waiting to be sent or retried." } } };
    html! {
        .actions {
            @if !endpoint.is_active() { (visit.form(html! { button.primary name="action" value="resume" { "Resume" } })) }
            a.button href=(link("/edit")) { "Edit" }
            (TEST.around(visit, html! {
                label { "Event type" select name="type" { @for name in types { option { (name) } } } }
                p.faint { "A signed sample with " code { "livemode: false" } ". It is sent once, and is not kept." }
            }))
            @if endpoint.is_active() {
                a.button href=(link("/recover")) { "Recover" }
                (PAUSE.around(visit, html! {
                    (waiting)
                    p { "Events are recorded while it is paused, and not sent. When you resume, you can recover all that it missed." }
                }))
            }
            (REMOVE.around(visit, html! { (waiting) p { "Its secret is forgotten, and this cannot be undone. Past deliveries stay in the list." } }))
        }
    }
}

pub(super) fn for_secret(visit: &Visit, has_overlap: bool) -> Markup {
    html! {
        .actions {
            (RESET.around(visit, html! {
                p { "You get a new secret. Put it in your receiver before the old one stops, or it will refuse events." }
                label { "The old secret signs too for" select name="overlap" { @for (seconds, name) in OVERLAPS { option value=(seconds) { (name) } } } }
            }))
            @if has_overlap {
                (RETIRE.around(visit, html! { p { "Only the newest secret will sign, and it does not change. Be sure that your receiver has it." } }))
            }
        }
    }
}

pub(super) async fn act(visit: Visit) -> Result<Outcome> {
    let (actor, id, form) = (&visit.actor, &visit.id, &visit.form);
    let notice = match form.get("action").unwrap_or_default() {
        "resume" => return resume(&visit).await,
        "remove" => {
            actor.remove_endpoint(id).await?;
            return Ok((visit.back_to("/endpoints"), Notice::good("The endpoint was removed.")));
        }
        "pause" => {
            actor.update_endpoint(id, becoming(EndpointStatus::Paused)).await?;
            Notice::good("The endpoint was paused.")
        }
        "test" => {
            let made = actor.send_test(id, form.get("type").unwrap_or_default()).await?;
            let notice = attempt::notice(&made, "A test event was sent");
            Notice { quote: attempt::quote(&visit, &made), subject: String::new(), ..notice }
        }
        "reset" => {
            let chosen = OVERLAPS.iter().find(|(seconds, _)| form.get("overlap") == Some(&seconds.to_string()));
            let (seconds, _) = chosen.ok_or_else(|| refuse("Choose how long the old secret signs too."))?;
            let (_, secret) = actor.rotate_secret(id, Some(Duration::from_secs(*seconds))).await?;
            Notice { subject: Actor::secret_mark(&secret), ..Notice::good("The secret was reset.") }
        }
        "retire" => {
            actor.end_overlap(id).await?;
            Notice::good("Only the newest secret signs now.")
        }
        _ => return Err(refuse("This page has no such button. Open it again.")),
    };
    Ok((visit.here(), notice))
}

/// Leads on to the recovery of what it missed, unless the ledger starts that by itself.
async fn resume(visit: &Visit) -> Result<Outcome> {
    let before = visit.actor.endpoint(&visit.id).await?;
    // The ledger recovers a disabled endpoint as it resumes, and there is then nothing left to count.
    let recovered = if before.recover_since.is_some() { visit.actor.missed(&before).await? } else { None };
    let endpoint = visit.actor.update_endpoint(&visit.id, becoming(EndpointStatus::Active)).await?;
    let (next, news) = match (recovered, visit.actor.missed(&endpoint).await?) {
        (Some((_, count)), _) => (visit.here(), format!("It is being sent {} that it missed.", deliveries(count))),
        (None, Some((since, count))) => (
            path_of(&endpoint, "/recover", &visit.onward().with("since", &rfc3339(since))),
            format!("It missed {}, which you can send now.", deliveries(count)),
        ),
        (None, None) => (visit.here(), "It missed nothing that can be sent again.".into()),
    };
    Ok((next, Notice::good(format!("The endpoint is active again. {news}"))))
}

fn becoming(status: EndpointStatus) -> EndpointChange {
    EndpointChange { status: Some(status), ..EndpointChange::default() }
}
