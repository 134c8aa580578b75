use alloc::format;
use alloc::string::String;

use super::order::Standing;
use super::wire::{FIELD_SEPARATOR, Object, storable, text_of};
use crate::receive::Admission;
use crate::{Code, Error, Event, json_text};

/// The most events that share one commit.
pub const BATCH_EVENTS: usize = 256;

/// A batch takes no more rows once it would pass this size, which is half of what D1 lets a parameter hold.
pub const BATCH_BYTES: usize = 1_000_000;

/// Events that arrive while this many batches are in flight wait to share the next.
pub const BATCHES_AT_ONCE: usize = 2;

/// A PostgreSQL index refuses a long key, and would fail the whole batch.
const MAX_ID_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 512;

/// An event that a receiver has admitted.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    /// The receiver's.
    pub namespace: &'a str,
    /// The `webhook-id`.
    pub id: &'a str,
    /// The signed bytes.
    pub body: &'a [u8],
    /// Whether it is a Chargefy event, and so has an object.
    pub envelope: bool,
    /// Without the envelope, the field that holds its type, if not `type`.
    pub type_field: Option<&'a str>,
    /// Whether it came in a request. Only such a resend revives a failed event.
    pub is_signed: bool,
}

impl Arrival<'_> {
    /// Its item in the JSON array that [`Store`](super::Operation::Store) takes.
    pub fn row(&self) -> Result<String, Error> {
        if !is_key(self.id, MAX_ID_BYTES) {
            let message = "an inbox takes an id of at most 1024 bytes, with no control characters.";
            return Err(Error::new(Code::EnvelopeInvalid, message));
        }
        let json = json_text(self.body)?;
        let event = if self.envelope { Some(Event::parse(self.body)?) } else { None };
        let standing = event.as_ref().map(Standing::of);
        let lane = event.as_ref().and_then(lane_of);
        let plain = Admission { envelope: false, livemode: None, organization: None, type_field: self.type_field };
        let event_type = match event {
            Some(event) => event.event_type,
            None => plain.admit_stored(self.body, Some(self.id), ["*"])?.event_type,
        };

        let mut row = Object::new();
        row.text("namespace", self.namespace).text("id", self.id).flag("signed", self.is_signed);
        row.text("type", &storable(&event_type, MAX_NAME_BYTES));
        row.number("place", standing.as_ref().map_or(0, Standing::place));
        row.number_or_null("rank", lane.as_ref().and(standing).map(|standing| standing.rank));
        // An event with no object waits for no other.
        row.text("lane", &lane.unwrap_or_else(|| format!("\t{}", self.id)));
        let has_mark = json.len() < self.body.len();
        Ok(if has_mark { row.text("body", &format!("\u{feff}{json}")) } else { row.text("body", json) }.end())
    }
}

/// The line that [`Store`](super::Operation::Store) answers if it queued this event.
pub fn queued_line(namespace: &str, id: &str) -> String {
    format!("{namespace}{FIELD_SEPARATOR}{id}")
}

/// The object's id comes first, so that all its lanes are one range of an index.
fn lane_of(event: &Event) -> Option<String> {
    let object = text_of(event.object, "id").filter(|id| !id.is_empty() && is_key(id, MAX_NAME_BYTES))?;
    let organization = storable(event.organization.as_deref().unwrap_or_default(), MAX_NAME_BYTES);
    Some(format!("{object}\t{} {organization}", if event.livemode { "live" } else { "test" }))
}

/// The id of a lane's object, if it has one.
pub(super) fn object_of(lane: &str) -> Option<&str> {
    lane.split('\t').next().filter(|object| !object.is_empty())
}

fn is_key(text: &str, most: usize) -> bool {
    text.len() <= most && text.bytes().all(|byte| byte >= b' ')
}
