//! How a delivery or an endpoint stands, and why.

use maud::{Markup, html};

use super::clock::Clock;
use super::widgets::{Tone, badge};
use crate::{Delivery, DeliveryStatus, Endpoint, EndpointStatus, Event};

pub(super) fn delivery_badge(delivery: &Delivery) -> Markup {
    match delivery.status {
        DeliveryStatus::Delivered => badge(Tone::Good, "Delivered"),
        DeliveryStatus::Failed if delivery.is_open => badge(Tone::Warn, "Retrying"),
        DeliveryStatus::Failed => badge(Tone::Bad, "Gave up"),
        DeliveryStatus::Discarded => badge(Tone::Plain, "Discarded"),
        DeliveryStatus::Pending => badge(Tone::Plain, "Pending"),
    }
}

/// The last answer, and what comes next or why nothing does. `endpoint` is `None` if it was removed.
pub(super) fn delivery_reason(
    event: &Event,
    delivery: &Delivery,
    endpoint: Option<&Endpoint>,
    clock: &Clock,
) -> Markup {
    let due = delivery.retry_at.filter(|time| time.seconds() > clock.now.seconds());
    let reason = match (delivery.status, due) {
        (DeliveryStatus::Delivered, _) => String::new(),
        (DeliveryStatus::Discarded, _) => why_discarded(event, endpoint).into(),
        (DeliveryStatus::Pending, Some(time)) => format!("First attempt {}", clock.distance(time)),
        (DeliveryStatus::Pending, None) => "First attempt is queued or under way".into(),
        (DeliveryStatus::Failed, _) if !delivery.is_open => "No retries are left".into(),
        (DeliveryStatus::Failed, Some(time)) => format!("Next try {}", clock.distance(time)),
        (DeliveryStatus::Failed, None) => "Next try is queued or under way".into(),
    };
    html! {
        @if let Some(code) = delivery.http_code { code { (code) } " " } @else if delivery.attempted_at.is_some() { "No answer. " }
        span.faint title=[due.map(|time| clock.text(time))] { (reason) }
    }
}

/// The ledger keeps no reason, so this goes by how the endpoint is now.
fn why_discarded(event: &Event, endpoint: Option<&Endpoint>) -> &'static str {
    let Some(endpoint) = endpoint else { return "The endpoint was removed" };
    match endpoint.status {
        _ if !endpoint.subscribes_to(&event.event_type) => "The endpoint no longer takes this type",
        EndpointStatus::Paused => "The endpoint is paused",
        EndpointStatus::Disabled => "The endpoint is disabled",
        EndpointStatus::Active if endpoint.is_platform => "The endpoint was paused, unsubscribed or disconnected",
        EndpointStatus::Active => "The endpoint was paused or unsubscribed",
    }
}

pub(super) fn endpoint_badge(endpoint: &Endpoint) -> Markup {
    match endpoint.status {
        EndpointStatus::Active if endpoint.health.failing_since.is_some() => badge(Tone::Bad, "Failing"),
        EndpointStatus::Active => badge(Tone::Good, "Active"),
        EndpointStatus::Paused => badge(Tone::Warn, "Paused"),
        EndpointStatus::Disabled => badge(Tone::Bad, "Disabled"),
    }
}
