use std::fmt;

use bytes::Bytes;
use lacre::UnixTime;

use super::words::words;

/// An event in the ledger.
#[derive(Clone)]
pub struct Event {
    pub(crate) seq: i64,
    /// `evt_…`.
    pub id: String,
    /// Such as `invoice.paid`.
    pub event_type: String,
    /// Where it arose.
    pub organization: String,
    /// False for a test event.
    pub livemode: bool,
    /// When it was published.
    pub created_at: UnixTime,
    /// The API request that caused it.
    pub request_id: Option<String>,
    /// The bytes that every attempt sends; `None` once archived.
    pub payload: Option<Bytes>,
    /// Its deliveries to the endpoints that the actor may see.
    pub deliveries: Vec<Delivery>,
}

/// How an event stands with one endpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Delivery {
    /// The endpoint's id.
    pub endpoint: String,
    /// Where the endpoint is now.
    pub url: String,
    /// How it stands.
    pub status: DeliveryStatus,
    /// The time of the attempt that gave it that status.
    pub attempted_at: Option<UnixTime>,
    /// What that attempt was answered.
    pub http_code: Option<i64>,
    /// When it is next tried, if it is waiting for that.
    pub retry_at: Option<UnixTime>,
    /// Whether an attempt is under way or still to come.
    pub is_open: bool,
}

words! {
    /// How a delivery stands.
    pub enum DeliveryStatus {
        /// An attempt got a 2xx.
        Delivered = "delivered",
        /// No attempt has succeeded. There may be more to come.
        Failed = "failed",
        /// Its endpoint was paused, disabled, removed or made ineligible.
        Discarded = "discarded",
        /// It awaits its first attempt.
        Pending = "pending",
    }
}

/// Which events to list. Every field that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    /// An exact type, or a family such as `invoice.*`.
    pub event_type: Option<String>,
    /// `data.object.object`.
    pub object_type: Option<String>,
    /// `data.object.id`.
    pub related_object: Option<String>,
    /// Arose in this organization, for a platform that sees several.
    pub organization: Option<String>,
    /// Created then or later.
    pub from: Option<UnixTime>,
    /// Created before then.
    pub before: Option<UnixTime>,
    /// False for events with a failed delivery, and true for those with none.
    pub delivery_success: Option<bool>,
    /// Has a delivery in this status.
    pub status: Option<DeliveryStatus>,
    /// Has a delivery to this endpoint; with `status`, it is that delivery's.
    pub endpoint: Option<String>,
}

impl EventFilter {
    /// The status of a missed delivery that each of its events must have, if there is one.
    pub(crate) fn missed_status(&self) -> Option<DeliveryStatus> {
        let missed = self.status.filter(|status| matches!(status, DeliveryStatus::Failed | DeliveryStatus::Discarded));
        missed.or((self.delivery_success == Some(false)).then_some(DeliveryStatus::Failed))
    }
}

impl Event {
    /// How many endpoints' last attempt failed and was not discarded.
    pub fn pending_webhooks(&self) -> usize {
        self.deliveries.iter().filter(|delivery| delivery.status == DeliveryStatus::Failed).count()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut shown = formatter.debug_struct("Event");
        shown
            .field("id", &self.id)
            .field("type", &self.event_type)
            .field("deliveries", &self.deliveries)
            .finish_non_exhaustive()
    }
}
