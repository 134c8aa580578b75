//! The JSON of each object, for the API, its document and notices. `id` and `object` come first,
//! and the other keys by code point, as in a payload.

use lacre::UnixTime;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::attempt::{Attempt, Failure};
use super::endpoint::{Endpoint, EndpointStatus};
use super::event::{DeliveryStatus, Event};
use super::key::{Key, Scope};
use super::words::words;
use crate::moment::{TIME_RULE, read_time, rfc3339};

/// RFC 3339.
#[derive(Clone, Copy, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub(crate) struct Time(pub UnixTime);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&rfc3339(self.0))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = read_time(&String::deserialize(deserializer)?);
        time.map(Self).ok_or_else(|| de::Error::custom(format_args!("expected {TIME_RULE}")))
    }
}

words! {
    /// Whose events an endpoint gets.
    pub(crate) enum EventsFrom {
        /// Its own organization's.
        Organization = "organization",
        /// Those of the organizations that are connected to it.
        Platform = "platform",
    }
}

/// Where events are sent.
#[derive(Serialize, ToSchema)]
#[schema(as = Endpoint)]
pub(crate) struct EndpointView {
    id: String,
    object: &'static str,
    created_at: Time,
    description: Option<String>,
    events: Vec<String>,
    events_from: EventsFrom,
    /// The names of the headers that are added to each request. Their values are never shown.
    headers: Vec<String>,
    health: HealthView,
    livemode: bool,
    organization: String,
    /// Only when the endpoint is made, and when its secret is rotated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    status: EndpointStatus,
    url: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Health)]
struct HealthView {
    /// The first failure since the last success.
    failing_since: Option<Time>,
    last_failure_at: Option<Time>,
    last_success_at: Option<Time>,
    open_deliveries: i64,
}

impl From<Endpoint> for EndpointView {
    fn from(endpoint: Endpoint) -> Self {
        let health = endpoint.health;
        Self {
            id: endpoint.id,
            object: "webhook_endpoint",
            created_at: Time(endpoint.created_at),
            description: endpoint.description,
            events: endpoint.events,
            events_from: if endpoint.is_platform { EventsFrom::Platform } else { EventsFrom::Organization },
            headers: endpoint.header_names,
            health: HealthView {
                failing_since: health.failing_since.map(Time),
                last_failure_at: health.last_failure_at.map(Time),
                last_success_at: health.last_success_at.map(Time),
                open_deliveries: health.open_deliveries,
            },
            livemode: endpoint.livemode,
            organization: endpoint.organization,
            secret: None,
            status: endpoint.status,
            url: endpoint.url,
        }
    }
}

/// One try at a delivery.
#[derive(Serialize, ToSchema)]
#[schema(as = Attempt)]
pub(crate) struct AttemptView {
    id: String,
    object: &'static str,
    attempted_at: Time,
    duration_ms: u64,
    event: String,
    failure: Option<FailureView>,
    http_code: Option<i64>,
    /// The first 4 KiB.
    response_body: Option<String>,
    status: DeliveryStatus,
    /// What was dialled, less any login.
    url: Option<String>,
    webhook_endpoint: String,
}

/// Why no answer came.
#[derive(Serialize, ToSchema)]
#[schema(as = AttemptFailure)]
struct FailureView {
    message: String,
    r#type: Failure,
}

impl From<Attempt> for AttemptView {
    fn from(attempt: Attempt) -> Self {
        Self {
            id: attempt.id,
            object: "webhook_attempt",
            attempted_at: Time(attempt.attempted_at),
            duration_ms: attempt.duration.as_millis() as u64,
            event: attempt.event,
            failure: attempt.failure.map(|(r#type, message)| FailureView { message, r#type }),
            http_code: attempt.http_code,
            response_body: attempt.response,
            status: if attempt.is_success { DeliveryStatus::Delivered } else { DeliveryStatus::Failed },
            url: attempt.url,
            webhook_endpoint: attempt.endpoint,
        }
    }
}

/// An API key.
#[derive(Serialize, ToSchema)]
#[schema(as = Key)]
pub(crate) struct KeyView {
    id: String,
    object: &'static str,
    created_at: Time,
    expires_at: Option<Time>,
    /// Its prefix and last four letters.
    hint: String,
    label: Option<String>,
    livemode: bool,
    organization: Option<String>,
    revoked_at: Option<Time>,
    scope: Scope,
    /// Only when the key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

impl From<Key> for KeyView {
    fn from(key: Key) -> Self {
        Self {
            id: key.id,
            object: "key",
            created_at: Time(key.created_at),
            expires_at: key.expires_at.map(Time),
            hint: key.hint,
            label: key.label,
            livemode: key.livemode,
            organization: key.organization,
            revoked_at: key.revoked_at.map(Time),
            scope: key.scope,
            secret: None,
        }
    }
}

/// What is left of something that was removed.
#[derive(Serialize, ToSchema)]
pub(crate) struct Deleted {
    id: String,
    object: &'static str,
    deleted: bool,
}

impl Deleted {
    pub fn new(id: &str, object: &'static str) -> Self {
        Self { id: id.to_owned(), object, deleted: true }
    }
}

/// The payload as it is sent, and how its deliveries stand.
#[derive(Serialize, ToSchema)]
#[schema(as = Event)]
pub(crate) struct EventView {
    id: String,
    object: &'static str,
    created_at: Time,
    /// Null once the payload is archived.
    data: Option<Data>,
    livemode: bool,
    organization: String,
    request: RequestView,
    r#type: String,
    /// How many deliveries have failed.
    pending_webhooks: usize,
    /// Less those that await their first attempt.
    webhook_deliveries: Vec<DeliveryView>,
}

/// An event's `data`. Its numbers stay exactly as written.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Data {
    /// The resource as it is after the event.
    #[schema(value_type = HashMap<String, Value>)]
    pub object: Box<RawValue>,
    /// The old values of the fields that changed.
    #[schema(value_type = Option<HashMap<String, Value>>)]
    pub previous_attributes: Option<Box<RawValue>>,
}

/// The API request that caused an event.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Request)]
pub(crate) struct RequestView {
    pub id: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Delivery)]
struct DeliveryView {
    attempted_at: Option<Time>,
    http_code: Option<i64>,
    status: DeliveryStatus,
    webhook_endpoint: String,
}

impl Event {
    /// As the API gives it: the payload as stored, then the summary. An archived one has null `data`.
    pub fn to_json(&self) -> String {
        let attempted = self.deliveries.iter().filter(|delivery| delivery.status != DeliveryStatus::Pending);
        let deliveries = attempted.map(|delivery| DeliveryView {
            attempted_at: delivery.attempted_at.map(Time),
            http_code: delivery.http_code,
            status: delivery.status,
            webhook_endpoint: delivery.endpoint.clone(),
        });
        let (pending_webhooks, webhook_deliveries) = (self.pending_webhooks(), deliveries.collect());
        match self.payload.as_deref().and_then(|payload| str::from_utf8(payload).ok()?.strip_suffix('}')) {
            Some(open) => {
                let (pending, deliveries) = (to_json(&pending_webhooks), to_json(&webhook_deliveries));
                [open, r#","pending_webhooks":"#, &pending, r#","webhook_deliveries":"#, &deliveries, "}"].concat()
            }
            None => to_json(&EventView {
                id: self.id.clone(),
                object: "event",
                created_at: Time(self.created_at),
                data: None,
                livemode: self.livemode,
                organization: self.organization.clone(),
                request: RequestView { id: self.request_id.clone() },
                r#type: self.event_type.clone(),
                pending_webhooks,
                webhook_deliveries,
            }),
        }
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("our own types have only text for keys")
}
