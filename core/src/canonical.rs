//! The payload as a sender builds it: compact, with `id` and `object` first in every object and the
//! other keys by code point.

use alloc::borrow::Cow;
use alloc::collections::BinaryHeap;
use alloc::string::String;

use serde_json::value::RawValue;

use crate::envelope::invalid;
use crate::json_cursor::{Cursor, as_text, plain_run};
use crate::{Error, Event};

/// How many objects and arrays a built payload may have inside one another, its envelope included.
pub const MAX_NESTING: usize = 64;

/// An event to send.
///
/// ```
/// use serde_json::value::RawValue;
///
/// let charge: &RawValue = serde_json::from_str(r#"{ "rate": 2.50, "id": "ch_1" }"#).unwrap();
/// let event = lacre::NewEvent {
///     id: "evt_1",
///     event_type: "charge.succeeded",
///     created_at: "2026-11-03T12:30:05Z",
///     livemode: false,
///     organization: Some("org_1"),
///     request_id: None,
///     object: charge,
///     previous_attributes: None,
/// };
/// assert!(event.to_payload()?.contains(r#""data":{"object":{"id":"ch_1","rate":2.50}}"#));
/// # Ok::<(), lacre::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct NewEvent<'a> {
    /// Also the `webhook-id` of each attempt.
    pub id: &'a str,
    /// Such as `invoice.paid`.
    pub event_type: &'a str,
    /// In RFC 3339.
    pub created_at: &'a str,
    /// False for a test event.
    pub livemode: bool,
    /// Where the event arose.
    pub organization: Option<&'a str>,
    /// The API request that caused it.
    pub request_id: Option<&'a str>,
    /// The resource. Its numbers stay exactly as written.
    pub object: &'a RawValue,
    /// The old values of the fields that changed.
    pub previous_attributes: Option<&'a RawValue>,
}

impl NewEvent<'_> {
    /// The canonical JSON, which is sure to pass the envelope check.
    pub fn to_payload(&self) -> Result<String, Error> {
        const DATA_DEPTH: usize = 2;
        let mut payload = String::with_capacity(self.object.get().len() + 320);
        push_field(&mut payload, r#"{"id":"#, Some(self.id));
        push_field(&mut payload, r#","object":"event","created_at":"#, Some(self.created_at));
        payload.push_str(r#","data":{"object":"#);
        push_canonical(&mut payload, &mut Cursor::new(self.object.get()), DATA_DEPTH)?;
        if let Some(previous) = self.previous_attributes {
            payload.push_str(r#","previous_attributes":"#);
            push_canonical(&mut payload, &mut Cursor::new(previous.get()), DATA_DEPTH)?;
        }
        payload.push_str(if self.livemode { r#"},"livemode":true"# } else { r#"},"livemode":false"# });
        push_field(&mut payload, r#","organization":"#, self.organization);
        push_field(&mut payload, r#","request":{"id":"#, self.request_id);
        push_field(&mut payload, r#"},"type":"#, Some(self.event_type));
        payload.push('}');
        Event::parse(payload.as_bytes())?;
        Ok(payload)
    }
}

/// Any JSON in the form of a payload.
pub fn canonical_json(json: &str) -> Result<String, Error> {
    let (mut canonical, mut cursor) = (String::new(), Cursor::new(json));
    push_canonical(&mut canonical, &mut cursor, 0)?;
    cursor.finish().map(|()| canonical)
}

fn push_field(out: &mut String, lead: &str, text: Option<&str>) {
    out.push_str(lead);
    match text {
        Some(text) if plain_run(text.as_bytes()) == text.len() => out.extend(["\"", text, "\""]),
        _ => out.push_str(&serde_json::to_string(&text).unwrap_or_default()),
    }
}

/// Writes the cursor's next value, which stands inside `depth` others.
fn push_canonical(out: &mut String, cursor: &mut Cursor, depth: usize) -> Result<(), Error> {
    match cursor.peek() {
        Some(b'{' | b'[') if depth == MAX_NESTING => return Err(invalid("data", "nested at most 64 levels deep")),
        Some(b'{') => push_object(out, cursor, depth + 1)?,
        Some(b'[') => {
            out.push('[');
            cursor.container(&mut |cursor, _| {
                push_comma(out);
                push_canonical(out, cursor, depth + 1)
            })?;
            out.push(']');
        }
        _ => push_scalar(out, cursor.value()?),
    }
    Ok(())
}

fn push_object(out: &mut String, cursor: &mut Cursor, depth: usize) -> Result<(), Error> {
    let start = out.len();
    // A heap, as the standard sort would add 3 KiB to the WebAssembly.
    let mut members = BinaryHeap::with_capacity(16);
    cursor.container(&mut |cursor, name| {
        let name = name.ok_or_else(|| invalid("each key in data", "valid Unicode"))?;
        let from = out.len() - start;
        push_field(out, "", Some(&name));
        out.push(':');
        push_canonical(out, cursor, depth)?;
        members.push(((name != "id", name != "object", name), from, out.len() - start));
        Ok(())
    })?;
    let members = members.into_sorted_vec();
    if members.windows(2).any(|pair| pair[0].0 == pair[1].0) {
        return Err(invalid("each key in data", "unique within its object"));
    }
    let unsorted = out.split_off(start);
    out.push('{');
    for (_, from, to) in members {
        push_comma(out);
        out.push_str(&unsorted[from..to]);
    }
    out.push('}');
    Ok(())
}

fn push_comma(out: &mut String) {
    if !out.ends_with(['[', '{']) {
        out.push(',');
    }
}

fn push_scalar(out: &mut String, value: &str) {
    match as_text(value) {
        Some(Cow::Owned(unescaped)) => push_field(out, "", Some(&unescaped)),
        // Numbers stay as written, and half of a surrogate pair has no other spelling.
        _ => out.push_str(value),
    }
}
