//! An event on its way into the ledger: checked, and with its payload built.

use bytes::Bytes;
use lacre::{NewEvent, UnixTime};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::idempotency::Receipt;
use crate::{Actor, Error, Event, Result, ids, rfc3339};

/// The most that a request, or an event's data, may weigh.
pub(crate) const MAX_BYTES: usize = 1024 * 1024;

/// An event's `data`. Its numbers stay exactly as written.
#[derive(Clone)]
pub struct Data {
    /// The resource as it is after the event.
    pub object: Box<RawValue>,
    /// The old values of the fields that changed.
    pub previous_attributes: Option<Box<RawValue>>,
}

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
    pub event: Event,
    pub subject: Subject,
    pub receipt: Option<Receipt>,
}

/// What `object_type` and `related_object` filter by.
#[derive(Clone)]
pub(crate) struct Subject {
    pub object_type: Option<String>,
    pub object_id: Option<String>,
}

impl Actor {
    pub(crate) fn require_publisher(&self) -> Result<()> {
        self.require_operator(None, "publish, since a merchant must not be able to invent a payment")
    }

    pub(crate) fn draft(&self, publication: Publication) -> Result<Draft> {
        self.require_publisher()?;
        let Publication { event_type, data, request_id, idempotency_key } = publication;
        let event_type = ids::check_name("type", &event_type)?;
        if event_type.contains(['*', ',']) || event_type.split('.').any(str::is_empty) {
            return Err(Error::invalid("type", "must be a dotted name, such as invoice.paid."));
        }
        let mut event = Event {
            seq: 0,
            id: ids::new_id("evt_"),
            event_type: event_type.to_owned(),
            organization: self.require_organization()?.to_owned(),
            livemode: self.livemode,
            created_at: self.sender.now(),
            request_id: request_id.map(|id| ids::check_name("request.id", &id).map(str::to_owned)).transpose()?,
            payload: None,
            deliveries: Vec::new(),
        };
        event.payload = Some(event.payload_with(&data)?);
        let receipt = idempotency_key.map(|key| {
            // Without its id and time, so that a retry has the same one, however it was spaced.
            let timeless = Event { id: "-".into(), created_at: UnixTime::from_millis(0), ..event.clone() };
            self.receipt(&key, &[&timeless.payload_with(&data)?])
        });
        let Identity { id, object } = serde_json::from_str(data.object.get()).unwrap_or_default();
        let subject = Subject { object_type: indexable(object), object_id: indexable(id) };
        Ok(Draft { event, subject, receipt: receipt.transpose()? })
    }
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

    /// The same event under a new id, which is the first thing in a payload.
    pub(crate) fn twin(&self) -> Self {
        const START: &[u8] = br#"{"id":""#;
        let id = ids::new_id("evt_");
        let payload = self
            .payload
            .as_ref()
            .map(|payload| [START, id.as_bytes(), &payload[START.len() + self.id.len()..]].concat().into());
        Self { id, payload, ..self.clone() }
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
