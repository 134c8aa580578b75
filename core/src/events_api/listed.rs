use alloc::string::String;
use alloc::vec::Vec;

use crate::json_cursor::{as_text, each_child, member};

/// What the API adds to an event, and a delivered payload lacks.
const SUMMARY_FIELDS: [&str; 2] = ["pending_webhooks", DELIVERIES];
const DELIVERIES: &str = "webhook_deliveries";

/// A delivery in one of these states did not arrive. The API's own `delivery_success=false` would
/// miss the discarded, and include other endpoints' failures.
const MISSED_STATUSES: [&str; 2] = ["failed", "discarded"];

/// An event in a page of the API's list.
#[derive(Clone, Copy)]
pub struct Listed<'a>(pub(super) &'a str);

impl Listed<'_> {
    /// A field such as `id`, `type` or `created_at`; empty unless it is text.
    pub fn text(self, field: &str) -> String {
        text_of(self.0, field)
    }

    /// False for a test event.
    pub fn is_live(self) -> bool {
        member(self.0, "livemode") == "true"
    }

    /// Whether the API no longer has its data.
    pub fn is_archived(self) -> bool {
        !member(self.0, "data").starts_with('{')
    }

    /// The endpoints that it was sent to, each with whether it missed the event. None if the API does not say.
    pub fn deliveries(self) -> Option<Vec<(String, bool)>> {
        let (list, mut deliveries) = (member(self.0, DELIVERIES), Vec::new());
        each_child(list, &mut |_, delivery| {
            let is_missed = MISSED_STATUSES.contains(&text_of(delivery, "status").as_str());
            deliveries.push((text_of(delivery, "webhook_endpoint"), is_missed));
        });
        list.starts_with('[').then_some(deliveries)
    }

    /// The event as it would be delivered: without the summary, and otherwise as it was written.
    pub fn payload(self) -> String {
        let (mut payload, mut start) = (String::from("{"), 1);
        each_child(self.0, &mut |name, value| {
            let end = value.as_ptr().addr() + value.len() - self.0.as_ptr().addr();
            let written = self.0[start..end].trim_ascii_start();
            start = end;
            if !SUMMARY_FIELDS.contains(&name) {
                payload += if payload.len() == 1 { written.strip_prefix(',').unwrap_or(written) } else { written };
            }
        });
        payload + "}"
    }
}

pub(super) fn text_of(object: &str, field: &str) -> String {
    as_text(member(object, field)).unwrap_or_default().into_owned()
}
