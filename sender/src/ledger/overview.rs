//! What the dashboard reads beside the lists.

use std::collections::HashMap;

use lacre::UnixTime;

use crate::db::ops::event_list::EventList;
use crate::db::ops::overview::DeliveryOutline;
use crate::{Actor, Endpoint, Event, EventFilter, Paging, Result};

/// A chart stops near this many events or deliveries, so that it costs the same on any ledger.
const MAX_CHARTED: usize = 10_000;
const EVENTS_PER_READ: usize = 500;

impl Actor {
    /// The latest deliveries that pass a filter. If there are too many, also gives how far back these reach.
    pub(crate) async fn delivery_outlines(
        &self,
        filter: &EventFilter,
    ) -> Result<(Vec<DeliveryOutline>, Option<UnixTime>)> {
        let (mut db, sight) = (self.read().await?, self.sight());
        let endpoint = self.filtered_endpoint(&mut db, filter.endpoint.as_deref()).await?;
        let paging = &Paging { limit: MAX_CHARTED, ..Paging::default() };
        let leases_end_by = self.sender.leases_end_by();
        let events = db.event_page(&EventList { sight, filter, endpoint, paging, cursor: None, leases_end_by }).await?;
        let is_wanted = |delivery: &DeliveryOutline| {
            sight.organization.is_none_or(|organization| organization == delivery.owner)
                && endpoint.is_none_or(|endpoint| endpoint == delivery.endpoint)
                && filter.status.is_none_or(|status| status == delivery.status)
        };
        let mut outlines = Vec::new();
        for (index, chunk) in events.chunks(EVENTS_PER_READ).enumerate() {
            if outlines.len().max(index * EVENTS_PER_READ) >= MAX_CHARTED {
                return Ok((outlines, Some(chunk[0].created_at)));
            }
            let numbers: Vec<_> = chunk.iter().map(|event| event.seq).collect();
            outlines.extend(db.delivery_outlines(&numbers).await?.into_iter().filter(is_wanted));
        }
        Ok((outlines, None))
    }

    /// The newest endpoints and the one that is chosen, without their health.
    pub(crate) async fn endpoints_to_choose_from(&self, chosen: Option<&str>) -> Result<Vec<Endpoint>> {
        let (mut db, sight) = (self.read().await?, self.sight());
        let mut endpoints = db.newest_endpoints(sight).await?;
        if let Some(id) = chosen.filter(|id| endpoints.iter().all(|each| each.id != *id)) {
            endpoints.extend(db.find_endpoint(sight, id).await?);
        }
        Ok(endpoints)
    }

    /// By id, the endpoints of the deliveries that this actor was given. Removed ones are left out.
    pub(crate) async fn endpoints_of(&self, events: &[Event]) -> Result<HashMap<String, Endpoint>> {
        let mut ids: Vec<_> = events.iter().flat_map(|event| &event.deliveries).map(|each| &*each.endpoint).collect();
        ids.sort_unstable();
        ids.dedup();
        let endpoints = self.read().await?.endpoints_by_id(&ids).await?;
        Ok(endpoints.into_iter().map(|endpoint| (endpoint.id.clone(), endpoint)).collect())
    }

    /// From when a recovery would send all that was discarded, and how many deliveries that is. `None` for none.
    pub(crate) async fn missed(&self, endpoint: &Endpoint) -> Result<Option<(UnixTime, i64)>> {
        let first = self.read().await?.first_discarded(endpoint).await?;
        let Some(since) = endpoint.recover_since.or(first) else { return Ok(None) };
        let count = self.count_recoverable(&endpoint.id, since).await?;
        Ok((count > 0).then_some((since, count)))
    }
}
