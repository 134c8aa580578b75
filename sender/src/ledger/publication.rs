//! An event on its way into the ledger: checked, and with its payload built.

use std::sync::Arc;

use bytes::Bytes;
use lacre::{NewEvent, UnixTime};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::db::ops::events::Subject;
use crate::db::ops::receipts::Receipt;
use crate::model::payload;
use crate::model::tenant::Tenant;
use crate::{Data, Error, Event, Result, ids, rfc3339};

/// The most that a request, or an event's data, may weigh.
pub(crate) const MAX_BYTES: usize = 1024 * 1024;

/// An event to publish.
#[derive(Clone)]
pub struct Publication {
    /// Any dotted name, such as `invoice.paid`.
    pub event_type: String,
    /// What happened.
    pub data: Data,
    /// The API request that caused it.
    pub request_id: Option<String>,
    /// For 24 hours, publishing again under this key gives the first event and makes no other.
    pub idempotency_key: Option<String>,
}

impl Publication {
    /// Of a resource, with nothing optional.
    pub fn new(event_type: impl Into<String>, object: &impl Serialize) -> Result<Self> {
        let object = to_raw_value(object).map_err(|_| Error::invalid("data.object", "cannot be written as JSON."))?;
        let data = Data { object, previous_attributes: None };
        Ok(Self { event_type: event_type.into(), data, request_id: None, idempotency_key: None })
    }
}

pub(crate) struct Draft {
    pub tenant: Tenant,
    pub event: Event,
    pub subject: Subject,
    pub receipt: Option<Receipt>,
    /// The id of an API key that was taken on trust. The commit checks that it is not revoked.
    pub trusted_key: Option<Arc<str>>,
}

pub(crate) enum Published {
    New(Event),
    /// The id of the event that the idempotency key made before.
    Replayed(String),
}

impl Draft {
    pub fn new(tenant: Tenant, publication: &Publication, now: UnixTime) -> Result<Self> {
        let Publication { event_type, data, request_id, .. } = publication;
        let mut event = Event {
            seq: 0,
            id: ids::event_id(now),
            event_type: check_type(event_type)?.to_owned(),
            organization: tenant.organization.to_string(),
            livemode: tenant.livemode,
            created_at: now,
            request_id: request_id
                .as_ref()
                .map(|id| ids::check_name("request.id", id).map(str::to_owned))
                .transpose()?,
            payload: None,
            deliveries: Vec::new(),
        };
        event.payload = Some(event.payload_with(data)?);
        let Identity { id, object } = serde_json::from_str(data.object.get()).unwrap_or_default();
        let subject = Subject { object_type: indexable(object), object_id: indexable(id) };
        Ok(Self { tenant, event, subject, receipt: None, trusted_key: None })
    }

    /// The payload without its id and time, so that a retry has the same one, however it was spaced.
    pub fn timeless_payload(&self, data: &Data) -> Result<Bytes> {
        Event { id: "-".into(), created_at: UnixTime::from_millis(0), ..self.event.clone() }.payload_with(data)
    }
}

pub(crate) fn check_type(text: &str) -> Result<&str> {
    let event_type = ids::check_name("type", text)?;
    if event_type.contains(['*', ',']) || event_type.split('.').any(str::is_empty) {
        return Err(Error::invalid("type", "must be a dotted name, such as invoice.paid."));
    }
    Ok(event_type)
}

impl Event {
    pub(crate) fn payload_with(&self, data: &Data) -> Result<Bytes> {
        let previous_attributes = data.previous_attributes.as_deref();
        for (param, value) in [("data.object", Some(&*data.object)), ("data.previous_attributes", previous_attributes)]
        {
            if value.is_some_and(|value| !value.get().starts_with('{')) {
                return Err(Error::invalid(param, "must be an object."));
            }
        }
        if data.object.get().len() + previous_attributes.map_or(0, |previous| previous.get().len()) > MAX_BYTES {
            return Err(Error::invalid("data", "must be at most 1 MiB."));
        }
        let event = NewEvent {
            id: &self.id,
            event_type: &self.event_type,
            created_at: &rfc3339(self.created_at),
            livemode: self.livemode,
            organization: Some(&self.organization),
            request_id: self.request_id.as_deref(),
            object: &data.object,
            previous_attributes,
        };
        event.to_payload().map(Bytes::from).map_err(|error| Error::rejected("data", &error))
    }

    /// Gives the event its place in lists.
    pub(super) fn stamp(&mut self, seq: i64, now: UnixTime) {
        (self.seq, self.created_at) = (seq, now);
        self.payload = self.payload.take().map(|built| payload::with_time(built, &self.id, now));
    }

    /// The same event under a new id, for another endpoint. It has no copy of the payload.
    pub(super) fn twin(&self) -> Self {
        Self { id: ids::event_id(self.created_at), payload: None, ..self.clone() }
    }
}

#[derive(Default, Deserialize)]
struct Identity<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
}

fn indexable(value: Option<&RawValue>) -> Option<String> {
    let text = value?.get();
    let is_number = text.starts_with(|letter: char| letter.is_ascii_digit());
    let text = if is_number { text.to_owned() } else { serde_json::from_str(text).ok()? };
    (text.len() <= 255 && !text.contains('\0')).then_some(text)
}
