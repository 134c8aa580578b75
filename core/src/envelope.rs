use alloc::borrow::Cow;
use alloc::format;
use core::fmt;

use serde::Deserialize;

use crate::catalogue::Resource;
use crate::json_cursor::{Cursor, as_text};
use crate::{Code, Error, json, rfc3339};

/// A Chargefy event whose envelope was checked. The resource inside is read on demand.
///
/// ```
/// let body = br#"{"id":"evt_1","object":"event","created_at":"2026-11-03T12:30:05Z","livemode":false,
///                 "type":"charge.succeeded","data":{"object":{"id":"ch_1","amount":9900}}}"#;
/// let event = lacre::Event::parse(body)?;
/// assert_eq!(event.event_type, "charge.succeeded");
/// assert_eq!(event.object::<serde_json::Value>()?["amount"], 9900);
/// # Ok::<(), lacre::Error>(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Event<'a> {
    /// `evt_…`, the same on every attempt.
    pub id: Cow<'a, str>,
    /// Such as `invoice.paid`. Types that lacre does not know pass through.
    pub event_type: Cow<'a, str>,
    /// In RFC 3339.
    pub created_at: Cow<'a, str>,
    /// False for a test event.
    pub livemode: bool,
    /// Where the event arose.
    pub organization: Option<Cow<'a, str>>,
    /// The API request that caused it.
    pub request_id: Option<Cow<'a, str>>,
    pub(crate) object: &'a str,
    pub(crate) previous_attributes: Option<&'a str>,
}

impl<'a> Event<'a> {
    /// Checks an event that was verified earlier, as a queue's consumer gets it. For a request, use
    /// [`Verified::event`](crate::Verified::event).
    pub fn parse(body: &'a [u8]) -> Result<Self, Error> {
        Self::check(&Fields::read(body)?, None)
    }

    pub(crate) fn check(fields: &Fields<'a>, header_id: Option<&str>) -> Result<Self, Error> {
        if !fields.is_object {
            return Err(invalid("the body", "a JSON object"));
        }
        let text = |value| as_text(value).filter(|text| !text.is_empty());
        let id = text(fields.id).ok_or_else(|| invalid("id", "text"))?;
        if header_id.is_some_and(|header_id| header_id != id) {
            return Err(invalid("id", "equal to the webhook-id header"));
        }
        text(fields.kind).filter(|kind| kind == "event").ok_or_else(|| invalid("object", "\"event\""))?;
        let event_type = text(fields.event_type).ok_or_else(|| invalid("type", "text"))?;
        let created_at = text(fields.created_at)
            .filter(|time| rfc3339::is_valid(time))
            .ok_or_else(|| invalid("created_at", "an RFC 3339 time"))?;
        let livemode = fields.livemode.parse().map_err(|_| invalid("livemode", "true or false"))?;
        let organization = optional_text(fields.organization, "organization")?;
        optional_object(fields.request, "request")?;
        let request_id = optional_text(fields.request_id, "request.id")?;
        let object = optional_object(fields.object, "data.object")?;
        let object = object.ok_or_else(|| invalid("data.object", "an object"))?;
        let previous_attributes = optional_object(fields.previous_attributes, "data.previous_attributes")?;
        Ok(Self { id, event_type, created_at, livemode, organization, request_id, object, previous_attributes })
    }

    /// `data.object`, the resource as it was after the event.
    pub fn object<T: Deserialize<'a>>(&self) -> Result<T, Error> {
        json::read(self.object)
    }

    /// `data.object` as the [catalogue](crate::catalogue)'s struct for this event's type.
    pub fn resource(&self) -> Result<Resource, Error> {
        Resource::of(self)
    }

    /// `data.previous_attributes`, the old values of the fields that changed.
    pub fn previous_attributes<T: Deserialize<'a>>(&self) -> Result<Option<T>, Error> {
        self.previous_attributes.map(json::read).transpose()
    }

    /// `data.object`, as the part of the body that holds it.
    pub fn object_json(&self) -> &'a str {
        self.object
    }

    /// `data.previous_attributes`, as the part of the body that holds it.
    pub fn previous_attributes_json(&self) -> Option<&'a str> {
        self.previous_attributes
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Event").field("id", &self.id).field("type", &self.event_type).finish_non_exhaustive()
    }
}

/// The JSON text of each of the envelope's fields, unchecked; empty where one is absent.
#[derive(Default)]
pub(crate) struct Fields<'a> {
    is_object: bool,
    pub id: &'a str,
    kind: &'a str,
    pub event_type: &'a str,
    created_at: &'a str,
    pub livemode: &'a str,
    pub organization: &'a str,
    request: &'a str,
    request_id: &'a str,
    object: &'a str,
    previous_attributes: &'a str,
}

impl<'a> Fields<'a> {
    /// One pass over the body. Of a repeated key the last wins, as in JavaScript and Python.
    pub fn read(body: &'a [u8]) -> Result<Self, Error> {
        let mut fields = Self::default();
        if !body.is_empty() {
            let mut cursor = Cursor::new(json::json_text(body)?);
            fields.is_object =
                cursor.members(&mut |cursor, name| fields.read_member(cursor, name.as_deref()))?.starts_with('{');
            cursor.finish()?;
        }
        Ok(fields)
    }

    fn read_member(&mut self, cursor: &mut Cursor<'a>, name: Option<&str>) -> Result<(), Error> {
        match name.unwrap_or_default() {
            "id" => self.id = cursor.value()?,
            "object" => self.kind = cursor.value()?,
            "type" => self.event_type = cursor.value()?,
            "created_at" => self.created_at = cursor.value()?,
            "livemode" => self.livemode = cursor.value()?,
            "organization" => self.organization = cursor.value()?,
            "request" => self.request = pick(cursor, &mut [("id", &mut self.request_id)])?,
            "data" => {
                pick(
                    cursor,
                    &mut [("object", &mut self.object), ("previous_attributes", &mut self.previous_attributes)],
                )?;
            }
            _ => _ = cursor.value()?,
        }
        Ok(())
    }
}

/// Reads a value, and sets each slot to its member of that name.
fn pick<'a>(cursor: &mut Cursor<'a>, slots: &mut [(&str, &mut &'a str)]) -> Result<&'a str, Error> {
    slots.iter_mut().for_each(|(_, slot)| **slot = "");
    cursor.members(&mut |cursor, name| {
        let value = cursor.value()?;
        if let Some((_, slot)) = slots.iter_mut().find(|(wanted, _)| name.as_deref() == Some(wanted)) {
            **slot = value;
        }
        Ok(())
    })
}

fn optional_text<'a>(value: &'a str, field: &str) -> Result<Option<Cow<'a, str>>, Error> {
    match value {
        "" | "null" => Ok(None),
        _ => as_text(value).map(Some).ok_or_else(|| invalid(field, "text or null")),
    }
}

fn optional_object<'a>(value: &'a str, field: &str) -> Result<Option<&'a str>, Error> {
    match value {
        "" | "null" => Ok(None),
        _ if value.starts_with('{') => Ok(Some(value)),
        _ => Err(invalid(field, "an object")),
    }
}

pub(crate) fn invalid(field: &str, expected: &str) -> Error {
    Error::new(Code::EnvelopeInvalid, format!("in a Chargefy event, {field} must be {expected}."))
}
