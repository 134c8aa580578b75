//! An attempt: what came back, and what that means.

use maud::{Markup, html};

use super::notice::Notice;
use super::visit::Visit;
use super::widgets::{Tone, badge};
use super::wording::shortened;
use crate::model::attempt::KEPT_RESPONSE_BYTES;
use crate::{Attempt, Failure};

/// As much as a notice has room for.
const QUOTED_BYTES: usize = 500;
const QUOTED_URL_BYTES: usize = 100;

/// A line that opens to show the answer. `subject` tells it from the others in its list.
pub(super) fn line(visit: &Visit, attempt: &Attempt, subject: Markup, is_open: bool) -> Markup {
    let response = attempt.response.as_deref().unwrap_or_default();
    html! {
        details.attempt open[is_open] {
            summary.line {
                (badge(if attempt.is_success { Tone::Good } else { Tone::Bad }, &result(attempt)))
                span.grow { (subject) }
                span.faint { (visit.clock.time(attempt.attempted_at)) }
            }
            .answer {
                @if let Some(advice) = advice(attempt) { p { (advice) } }
                @if let Some(fault) = fault(visit, attempt) { pre { (fault) } }
                @if !response.is_empty() { pre { (response) } }
                p.faint {
                    "Took " (attempt.duration.as_millis()) " ms."
                    @if response.len() >= KEPT_RESPONSE_BYTES { " The response is cut here: only its first " (KEPT_RESPONSE_BYTES / 1024) " KB are kept." }
                    @if response.is_empty() && attempt.http_code.is_some() { " The response had no body." }
                }
            }
        }
    }
}

/// Says how this very attempt went. `deed` is such as `Resent`.
pub(super) fn notice(attempt: &Attempt, deed: &str) -> Notice {
    let url = shortened(attempt.url.as_deref().unwrap_or(&attempt.endpoint), QUOTED_URL_BYTES);
    let (verdict, advice) = (if attempt.is_success { "delivered" } else { "it failed" }, advice(attempt));
    Notice {
        text: format!("{deed} to {url}, and {verdict} ({}). {}", result(attempt), advice.unwrap_or_default()),
        is_bad: !attempt.is_success,
        subject: attempt.id.clone(),
        ..Notice::default()
    }
}

/// The start of the answer, for an attempt that is not stored.
pub(super) fn quote(visit: &Visit, attempt: &Attempt) -> String {
    shortened(fault(visit, attempt).or(attempt.response.as_deref()).unwrap_or_default(), QUOTED_BYTES)
}

fn result(attempt: &Attempt) -> String {
    let Some((failure, _)) = &attempt.failure else { return attempt.http_code.unwrap_or_default().to_string() };
    let name = match failure {
        Failure::Dns => "Unknown host",
        Failure::Connect => "No connection",
        Failure::Tls => "TLS error",
        Failure::Timeout => "Timed out",
        Failure::BlockedAddress => "Blocked",
        Failure::Signing => "Not signed",
    };
    name.into()
}

/// Why no answer came. For a blocked address it names the server's flags, which are of use to an operator alone.
fn fault<'a>(visit: &Visit, attempt: &'a Attempt) -> Option<&'a str> {
    let (failure, message) = attempt.failure.as_ref()?;
    (*failure != Failure::BlockedAddress || visit.actor.is_operator).then_some(message)
}

fn advice(attempt: &Attempt) -> Option<&'static str> {
    Some(match (attempt.http_code, attempt.failure.as_ref().map(|(failure, _)| failure)) {
        (Some(300..=399), _) => {
            "Redirects are not followed. Change the endpoint's URL to the one that it redirects to."
        }
        (Some(401 | 403), _) => "Check the receiver's signing secret, and any login or firewall in front of it.",
        (Some(404 | 405), _) => "Check that the URL's path is right, and that it takes a POST.",
        (_, Some(Failure::Timeout)) => "Answer with a 2xx first, and do slow work afterwards.",
        (_, Some(Failure::BlockedAddress)) => "The URL must lead to a public address, over HTTPS.",
        (_, Some(Failure::Signing)) => "Reset the endpoint's secret.",
        _ => return None,
    })
}
