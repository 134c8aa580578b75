use std::fmt;

use bytes::Bytes;
use lacre::UnixTime;
use serde_json::{Value, json};

use crate::db::{Query, Row, Sql, row};
use crate::routing::Target;
use crate::{Actor, Error, Result, rfc3339};

const COLUMNS: &str = "e.seq, e.id, e.type, e.organization, e.livemode, e.created_at, e.request_id, e.payload";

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
}

/// How a delivery stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeliveryStatus {
    /// It awaits its first attempt.
    Pending,
    /// An attempt got a 2xx.
    Delivered,
    /// No attempt has succeeded. There may be more to come.
    Failed,
    /// Its endpoint was paused, removed or made ineligible.
    Discarded,
}

impl DeliveryStatus {
    pub(crate) const ALL: [Self; 4] = [Self::Delivered, Self::Failed, Self::Discarded, Self::Pending];

    /// As the API spells it.
    pub fn as_str(self) -> &'static str {
        ["pending", "delivered", "failed", "discarded"][self as usize]
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.as_str() == text)
    }
}

impl Delivery {
    pub(crate) fn unattempted(target: &Target) -> Self {
        let status = if target.is_active() { DeliveryStatus::Pending } else { DeliveryStatus::Discarded };
        Self {
            endpoint: target.endpoint.id.clone(),
            url: target.endpoint.url.clone(),
            status,
            attempted_at: None,
            http_code: None,
            retry_at: None,
        }
    }
}

impl Event {
    /// How many endpoints' last attempt failed and was not discarded.
    pub fn pending_webhooks(&self) -> usize {
        self.deliveries.iter().filter(|delivery| delivery.status == DeliveryStatus::Failed).count()
    }

    /// As the API gives it: the payload as stored, then the summary. An archived one has null `data`.
    pub fn to_json(&self) -> String {
        let metadata;
        let json = match self.payload.as_deref().map(str::from_utf8) {
            Some(Ok(payload)) => payload,
            _ => {
                metadata = self.without_data().to_string();
                &metadata
            }
        };
        let listed =
            self.deliveries.iter().filter(|delivery| delivery.status != DeliveryStatus::Pending).map(|delivery| {
                json!({
                    "attempted_at": delivery.attempted_at.map(rfc3339),
                    "http_code": delivery.http_code,
                    "status": delivery.status.as_str(),
                    "webhook_endpoint": delivery.endpoint,
                })
            });
        let (pending, listed) = (self.pending_webhooks().to_string(), Value::from_iter(listed).to_string());
        let open = json.strip_suffix('}').unwrap_or(json);
        [open, r#","pending_webhooks":"#, &pending, r#","webhook_deliveries":"#, &listed, "}"].concat()
    }

    fn without_data(&self) -> Value {
        json!({
            "id": self.id, "object": "event", "created_at": rfc3339(self.created_at), "data": null, "livemode": self.livemode,
            "organization": self.organization, "request": { "id": self.request_id }, "type": self.event_type,
        })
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

impl Actor {
    /// One event: the organization's own, or one that was sent to its endpoints.
    pub async fn event(&self, id: &str) -> Result<Event> {
        self.find_event(&mut self.sender.db().reader(), "id", id).await
    }

    pub(crate) async fn find_event(&self, sql: &mut Sql<'_>, param: &str, id: &str) -> Result<Event> {
        let [_, seq] = self.event_position(sql, id).await?.ok_or_else(|| Error::missing(param, "event"))?;
        self.load_events(sql, &[seq]).await?.pop().ok_or_else(|| Error::missing(param, "event"))
    }

    /// Where a visible event stands in the order of lists.
    pub(crate) async fn event_position(&self, sql: &mut Sql<'_>, id: &str) -> Result<Option<[i64; 2]>> {
        let mut query =
            Query::new(&format!("SELECT e.created_at, e.seq FROM {} e WHERE", self.sender.db().indexed().keyed_events));
        query.push("e.id = ?", row![id.trim()]);
        self.and_visible(&mut query);
        query.run(sql).await?.first().map(|row| Ok([row.get(0)?, row.get(1)?])).transpose()
    }

    /// Narrows a query that has found its few events `e` some other way.
    pub(super) fn and_visible<'a>(&'a self, query: &mut Query<'a>) {
        query.and("e.livemode = ?", row![self.livemode]);
        if let Some(organization) = &self.organization {
            let was_sent = "EXISTS (SELECT 1 FROM lacre_deliveries d WHERE d.event = e.seq AND d.owner || '' = ?)";
            query.and(&format!("(e.organization = ? OR {was_sent})"), row![organization, organization]);
        }
    }

    /// Events that are known to be visible, newest first, each with the deliveries that are.
    pub(crate) async fn load_events(&self, sql: &mut Sql<'_>, seqs: &[i64]) -> Result<Vec<Event>> {
        let seqs: Vec<_> = seqs.iter().map(|&seq| row![seq]).collect();
        let statement = format!(
            "SELECT {COLUMNS} FROM lacre_events e WHERE e.seq IN ({{rows}}) ORDER BY e.created_at DESC, e.seq DESC"
        );
        let mut events = sql.bulk(&statement, &seqs).await?.iter().map(read_event).collect::<Result<Vec<_>>>()?;
        let statement = "SELECT d.event, d.owner, p.id, p.url, d.status, d.attempted_at, d.http_code, CASE WHEN d.lease IS NULL THEN d.due_at END
                         FROM lacre_deliveries d CROSS JOIN lacre_endpoints p
                         WHERE d.event IN ({rows}) AND p.seq = d.endpoint ORDER BY d.event, d.endpoint";
        for row in sql.bulk(statement, &seqs).await? {
            let (seq, owner): (i64, &str) = (row.get(0)?, row.get(1)?);
            let is_ours = self.organization.as_ref().is_none_or(|organization| organization == owner);
            if let Some(event) = events.iter_mut().find(|event| is_ours && event.seq == seq) {
                event.deliveries.push(Delivery {
                    endpoint: row.get(2)?,
                    url: row.get(3)?,
                    status: DeliveryStatus::parse(row.get(4)?).unwrap_or(DeliveryStatus::Pending),
                    attempted_at: row.optional_time(5)?,
                    http_code: row.get(6)?,
                    retry_at: row.optional_time(7)?,
                });
            }
        }
        Ok(events)
    }
}

fn read_event(row: &Row) -> Result<Event> {
    Ok(Event {
        seq: row.get(0)?,
        id: row.get(1)?,
        event_type: row.get(2)?,
        organization: row.get(3)?,
        livemode: row.flag(4)?,
        created_at: row.time(5)?,
        request_id: row.get(6)?,
        payload: row.get::<Option<Vec<u8>>>(7)?.map(Bytes::from),
        deliveries: Vec::new(),
    })
}
