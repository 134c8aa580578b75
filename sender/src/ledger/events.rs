//! Reading events.

use crate::db::Connection;
use crate::db::ops::event_list::EventList;
use crate::{Actor, Error, Event, EventFilter, Page, Paging, Result};

impl Actor {
    /// One event: the organization's own, or one that was sent to its endpoints.
    pub async fn event(&self, id: &str) -> Result<Event> {
        self.find_event(&mut self.read().await?, "id", id).await
    }

    /// The organization's own events, and those sent to its endpoints. A page of large ones has fewer than asked for.
    pub async fn events(&self, filter: &EventFilter, paging: &Paging) -> Result<Page<Event>> {
        let horizon = if paging.is_backwards() { self.read().await?.horizon().await? } else { None };
        let (mut db, sight) = (self.read().await?, self.sight());
        let cursor = match paging.cursor()? {
            Some((param, id)) => {
                Some(db.event_position(sight, id).await?.ok_or_else(|| Error::missing(param, "event"))?)
            }
            None => None,
        };
        if filter.event_type.as_ref().is_some_and(|name| name.strip_suffix(".*").unwrap_or(name).contains(['*', ','])) {
            return Err(Error::invalid("type", "must be one type, or one family such as invoice.*"));
        }
        let endpoint = self.filtered_endpoint(&mut db, filter.endpoint.as_deref()).await?;
        if endpoint == Some(NO_ENDPOINT) {
            return Ok(paging.page(Vec::new()));
        }
        let leases_end_by = self.sender.leases_end_by();
        let mut found = db.event_page(&EventList { sight, filter, endpoint, paging, cursor, leases_end_by }).await?;
        if let Some(too_new) = horizon.and_then(|horizon| found.iter().position(|event| !horizon.has_passed(event))) {
            found.truncate(too_new);
        }
        let mut numbers: Vec<_> = found.iter().take(paging.limit).map(|position| position.seq).collect();
        db.keep_first_bytes(&mut numbers).await?;
        Ok(Page { data: db.events(sight, &numbers).await?, has_more: found.len() > numbers.len() })
    }

    /// The types of the events that the ledger holds for the organization, in order.
    pub async fn event_types(&self) -> Result<Vec<String>> {
        self.read().await?.event_types(self.sight()).await
    }

    pub(super) async fn find_event(&self, db: &mut Connection<'_>, param: &str, id: &str) -> Result<Event> {
        let position = db.event_position(self.sight(), id).await?.ok_or_else(|| Error::missing(param, "event"))?;
        db.events(self.sight(), &[position.seq]).await?.pop().ok_or_else(|| Error::missing(param, "event"))
    }

    /// The number of the endpoint that a filter names. One that is out of sight matches nothing.
    pub(super) async fn filtered_endpoint(&self, db: &mut Connection<'_>, id: Option<&str>) -> Result<Option<i64>> {
        let Some(id) = id else { return Ok(None) };
        Ok(Some(db.endpoint_number(self.sight(), id).await?.unwrap_or(NO_ENDPOINT)))
    }
}

const NO_ENDPOINT: i64 = -1;
