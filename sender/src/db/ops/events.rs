//! Storing events, and reading them by id or by number.

use std::collections::HashMap;

use bytes::Bytes;
use lacre::UnixTime;

use super::erasures::EVENT_IS_NOT_ERASED;
use crate::Result;
use crate::db::connection::Connection;
use crate::db::query::Query;
use crate::db::row::{from_row, row};
use crate::db::value::values;
use crate::model::event::{Delivery, Event};
use crate::model::payload;
use crate::model::tenant::Sight;

/// What `object_type` and `related_object` filter by.
#[derive(Clone)]
pub(crate) struct Subject {
    pub object_type: Option<String>,
    pub object_id: Option<String>,
}

row! {
    /// Where an event stands in the order of lists.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    struct Position {
        created_at: UnixTime,
        seq: i64,
    }
}

pub(crate) struct NewEvent<'a> {
    pub event: &'a Event,
    pub subject: &'a Subject,
    /// The number of the event that holds its payload, if it is a twin.
    pub payload_of: Option<i64>,
}

row! {
    struct Payload {
        event: i64,
        payload: Option<Bytes>,
        /// Its own id, if the payload is another event's and has that one's.
        twin_id: Option<String>,
    }
}

row! {
    struct PayloadSize {
        event: i64,
        bytes: Option<usize>,
    }
}

row! {
    struct Addressee {
        event: i64,
        owner: String,
        number: i64,
    }
}

from_row!(Event {
    seq, id, event_type, organization, livemode, created_at, request_id; payload: None, deliveries: Vec::new()
});
from_row!(Delivery { endpoint, url, status, attempted_at, http_code, retry_at, is_open });

/// Ends a subquery for the payload of the event `e`.
pub(super) const ITS_PAYLOAD: &str = "FROM lacre_payloads WHERE event = coalesce(e.payload_of, e.seq)";

/// An open delivery that a sweep has yet to discard is shown as if it had been.
const DELIVERIES: &str = "
    SELECT event, owner, number, endpoint, url, attempted_at, http_code, due_at IS NOT NULL AND NOT is_void AS is_open,
      CASE WHEN is_void THEN 'discarded' ELSE status END AS status,
      CASE WHEN lease IS NULL AND due_at >= 0 AND NOT is_void THEN due_at END AS retry_at
    FROM (
      SELECT d.event, d.owner, p.seq AS number, p.id AS endpoint, p.url, d.attempted_at, d.http_code, d.status, d.due_at, d.lease,
        d.due_at IS NOT NULL AND d.pauses < p.pauses AS is_void
      FROM lacre_deliveries d CROSS JOIN lacre_endpoints p WHERE p.seq = d.endpoint
    ) shown WHERE event";

impl Connection<'_> {
    pub async fn insert_events(&mut self, events: &[NewEvent<'_>]) -> Result<()> {
        const COLUMNS: &str =
            "seq, id, organization, livemode, created_at, type, object_type, object_id, request_id, payload_of";
        let rows: Vec<_> = events
            .iter()
            .map(|&NewEvent { event, subject, payload_of }| {
                values![
                    event.seq,
                    &event.id,
                    &event.organization,
                    event.livemode,
                    event.created_at,
                    &event.event_type,
                    subject.object_type.as_ref(),
                    subject.object_id.as_ref(),
                    event.request_id.as_ref(),
                    payload_of,
                    event.payload.as_deref().unwrap_or_default()
                ]
            })
            .collect();
        if !self.is_sqlite() {
            return self.insert("lacre_events", &format!("{COLUMNS}, payload"), rows).await;
        }
        let (payloads, rows) = rows.into_iter().map(|[row @ .., payload]| ([row[0], payload], row)).unzip();
        self.insert("lacre_events", COLUMNS, rows).await?;
        self.insert("lacre_payloads", "event, payload", payloads).await
    }

    /// Of an event that is in sight: the organization's own, or one that was sent to its endpoints.
    pub async fn event_position(&mut self, sight: Sight<'_>, id: &str) -> Result<Option<Position>> {
        let mut query = Query::new("SELECT e.created_at, e.seq FROM lacre_events e");
        query.and_value("e.id =", id.trim());
        and_own_or_sent(&mut query, sight);
        query.and(EVENT_IS_NOT_ERASED);
        query.first(self).await
    }

    /// Events that are known to be in sight, newest first, each with the deliveries that are.
    pub async fn events(&mut self, sight: Sight<'_>, numbers: &[i64]) -> Result<Vec<Event>> {
        let statement = "SELECT seq, id, type AS event_type, organization, livemode, created_at, request_id
                         FROM lacre_events e WHERE seq";
        let mut events: Vec<Event> = self.all_among(statement, numbers).await?;
        let mut payloads = self.payloads(numbers).await?;
        events.iter_mut().for_each(|event| event.payload = payloads.remove(&event.seq));
        events.sort_unstable_by_key(|event| std::cmp::Reverse((event.created_at, event.seq)));
        let mut deliveries: Vec<(Addressee, Delivery)> = self.all_among(DELIVERIES, numbers).await?;
        deliveries.sort_unstable_by_key(|(addressee, _)| addressee.number);
        for (addressee, delivery) in deliveries {
            let is_ours = sight.organization.is_none_or(|organization| organization == addressee.owner);
            if let Some(event) = events.iter_mut().find(|event| is_ours && event.seq == addressee.event) {
                event.deliveries.push(delivery);
            }
        }
        Ok(events)
    }

    /// Less those that are archived.
    pub async fn payloads(&mut self, events: &[i64]) -> Result<HashMap<i64, Bytes>> {
        let statement = format!(
            "SELECT seq AS event, (SELECT payload {ITS_PAYLOAD}) AS payload, CASE WHEN payload_of IS NOT NULL THEN id END AS twin_id
             FROM lacre_events e WHERE seq"
        );
        let own = |Payload { event, payload, twin_id }| match twin_id {
            Some(id) => Some((event, payload::with_id(payload?, &id))),
            None => Some((event, payload?)),
        };
        Ok(self.all_among(&statement, events).await?.into_iter().filter_map(own).collect())
    }

    /// Cuts the list where its payloads pass 2 MiB, which is as much as one page or one step should handle.
    pub async fn keep_first_bytes(&mut self, events: &mut Vec<i64>) -> Result<()> {
        let statement = &format!(
            "SELECT seq AS event, (SELECT length(payload) {ITS_PAYLOAD}) AS bytes FROM lacre_events e WHERE seq"
        );
        let sizes: Vec<PayloadSize> = self.all_among(statement, events).await?;
        let (sizes, mut total): (HashMap<_, _>, _) =
            (sizes.into_iter().filter_map(|size| Some((size.event, size.bytes?))).collect(), 0);
        events.retain(|event| {
            let has_room = total < 2 * 1024 * 1024;
            total += sizes.get(event).unwrap_or(&0);
            has_room
        });
        Ok(())
    }
}

/// Narrows a query that has found its few events `e` some other way.
pub(super) fn and_own_or_sent<'a>(query: &mut Query<'a>, sight: Sight<'a>) {
    // The product keeps the planner from walking an index that has the mode in it.
    query.and_value("e.livemode * 1 =", sight.livemode);
    if let Some(organization) = sight.organization {
        let organization = query.bind(organization);
        query.and(&format!(
            "(e.organization = {organization}
              OR {organization} IN (SELECT sent.owner FROM lacre_deliveries sent WHERE sent.event = e.seq))"
        ));
    }
}
