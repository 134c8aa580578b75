//! Filters that no index has in list order.
//!
//! A list in time order would walk the whole ledger to find a few events. So those that could match are first
//! fetched from whatever index has them. If there are few, they are sorted. If there are many, the walk soon
//! meets enough.

use super::event_list::{EventList, Scan};
use super::numbers::Table;
use super::queue::BUSY;
use super::sweeps::IS_MISSED;
use crate::Result;
use crate::db::connection::Connection;
use crate::db::query::Query;
use crate::db::value::values;
use crate::model::event::{DeliveryStatus, EventFilter};
use crate::model::page::Paging;
use crate::model::tenant::Sight;

const FEW: usize = 2000;

impl Connection<'_> {
    /// The numbers of all the events that could match, if they are few. Some may be out of sight.
    pub(super) async fn shortlist(&mut self, list: &EventList<'_>) -> Result<Option<Vec<i64>>> {
        let (filter, is_few) = (list.filter, |events: &Vec<i64>| events.len() <= FEW);
        let by_delivery = match list.endpoint {
            _ if filter.status == Some(DeliveryStatus::Pending) => Some(self.events_due(list).await?),
            Some(endpoint) if filter.missed_status().is_none() => Some(self.events_sent_to(endpoint).await?),
            _ => None,
        };
        match by_delivery.filter(is_few) {
            None => Ok(self.events_of_kind_or_origin(list).await?.filter(is_few)),
            few => Ok(few),
        }
    }

    /// A pending delivery is waiting its turn or under a lease, so retries that are far off are left out.
    pub(in crate::db) async fn events_due(&mut self, list: &EventList<'_>) -> Result<Vec<i64>> {
        let hint = self.indexed_by("lacre_deliveries_open");
        let mut query = Query::new(&format!(
            "{BUSY} SELECT d.event FROM busy CROSS JOIN lacre_endpoints p CROSS JOIN lacre_deliveries d {hint}"
        ));
        query.and("p.seq = busy.endpoint AND d.endpoint = p.seq");
        query.and_value("d.due_at <=", list.leases_end_by);
        query.and_some("p.organization =", list.sight.organization);
        query.and_some("p.seq =", list.endpoint);
        query.wrap(|due| format!("{due} LIMIT {}", FEW + 1));
        query.all(self).await
    }

    /// Each of an endpoint's deliveries is open, has been missed, or has an attempt.
    pub(in crate::db) async fn events_sent_to(&mut self, endpoint: i64) -> Result<Vec<i64>> {
        let [attempts, open, missed] = ["attempts_by_endpoint", "deliveries_open", "deliveries_missed_by_endpoint"]
            .map(|index| self.indexed_by(&format!("lacre_{index}")));
        let mut sources = vec![
            format!("lacre_attempts a {attempts} WHERE {}", self.listed("a")),
            format!("lacre_deliveries {open} WHERE due_at IS NOT NULL"),
            format!("lacre_deliveries d {missed} WHERE {IS_MISSED}"),
        ];
        let unlisted = format!("lacre_attempts a NOT INDEXED WHERE {}", Table::Attempts.unlisted("a"));
        sources.extend(self.is_sqlite().then_some(unlisted));
        let scans =
            Vec::from_iter(sources.iter().map(|source| format!("SELECT event FROM {source} AND endpoint = $1")));
        self.all(&format!("{} LIMIT {}", scans.join(" UNION ALL "), FEW + 1), &values![endpoint]).await
    }

    /// For a list that walks deliveries, whose indexes know neither an event's type nor its organization.
    async fn events_of_kind_or_origin(&mut self, list: &EventList<'_>) -> Result<Option<Vec<i64>>> {
        let EventFilter { event_type, object_type, organization, from, before, .. } = list.filter.clone();
        if event_type.is_none() && object_type.is_none() && organization.is_none() {
            return Ok(None);
        }
        let is_platform = self.was_sent_foreign_events(list.sight).await?;
        if !is_platform && list.filter.missed_status().is_none() {
            return Ok(None);
        }
        let origin = organization.as_deref().or(list.sight.organization.filter(|_| !is_platform));
        let wide = &EventList {
            sight: Sight { organization: origin, ..list.sight },
            filter: &EventFilter { event_type, object_type, from, before, ..EventFilter::default() },
            endpoint: None,
            paging: &Paging { limit: FEW, ..list.paging.clone() },
            ..*list
        };
        let (kinds, mut events) = (self.kinds_wanted(wide).await?, Vec::new());
        for scan in Scan::of_own_events(&kinds, self.is_sqlite()) {
            if events.len() <= FEW {
                events.extend(self.scan_events(wide, scan).await?.iter().map(|event| event.seq));
            }
        }
        Ok(Some(events))
    }

    async fn was_sent_foreign_events(&mut self, sight: Sight<'_>) -> Result<bool> {
        let statement =
            "SELECT EXISTS (SELECT 1 FROM lacre_deliveries WHERE owner = $1 AND livemode = $2 AND is_foreign = 1)";
        self.one(statement, &values![sight.organization, sight.livemode]).await
    }
}
