//! The events that tell of an endpoint's health.

use lacre::send::Change;

pub(crate) fn notice_type(change: Change) -> &'static str {
    match change {
        Change::Failing => "webhook.endpoint.failing",
        Change::Disabled => "webhook.endpoint.disabled",
        Change::Recovered => "webhook.endpoint.recovered",
    }
}

/// Their attempts never count toward health, or a notice that failed could cause another.
pub(crate) fn is_notice(event_type: &str) -> bool {
    [Change::Failing, Change::Disabled, Change::Recovered].map(notice_type).contains(&event_type)
}
