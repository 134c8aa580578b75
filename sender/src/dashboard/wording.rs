//! The ledger's refusals and counts, in the words of the pages.

use http::StatusCode;

use crate::{Actor, Error};

/// What the pages call the API's fields.
const FIELDS: [(&str, &str); 6] = [
    ("url", "The URL"),
    ("events", "An event type"),
    ("type", "The event type"),
    ("headers", "The headers"),
    ("description", "The description"),
    ("Organization", "The organization"),
];

/// A refusal of the dashboard's own.
pub(super) fn refuse(message: impl Into<String>) -> Error {
    Error::refused(400, "invalid_request", None, message)
}

/// The status, and what to tell this person.
pub(super) fn explain(actor: &Actor, error: &Error) -> (StatusCode, String) {
    let (status, message) = error.for_client();
    let param = if let Error::Refused { param: Some(param), .. } = error { param.as_str() } else { "" };
    let text = match (error.code(), param) {
        ("idempotency_key_in_progress", _) => "This is still being done. Open the page again in a moment.".into(),
        (_, "overlap_seconds") => {
            "Eight secrets are signing already. Stop the old ones first, or reset with no overlap.".into()
        }
        (_, "starting_after" | "ending_before") => "This page of the list no longer exists.".into(),
        // The cure that it names is a flag of the server.
        (_, "url") if !actor.is_operator && message.contains("--allow") => {
            "The URL must start with https:// and be reachable from the internet.".into()
        }
        _ => {
            let named = FIELDS.iter().find(|(field, _)| *field == param);
            let reworded = named.and_then(|(field, name)| Some(format!("{name}{}", message.strip_prefix(field)?)));
            reworded.unwrap_or_else(|| message.to_owned())
        }
    };
    (status, text)
}

pub(super) fn deliveries(count: i64) -> String {
    format!("{} {}", grouped(count), if count == 1 { "delivery" } else { "deliveries" })
}

/// Such as `12,345`.
pub(super) fn grouped(count: i64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// At most so many bytes of a text, with a mark where it was cut.
pub(super) fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}
