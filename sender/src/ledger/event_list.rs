//! Lists of events. Each way of seeing one is a scan of an index that is already in list order.

use lacre::UnixTime;

use crate::db::{Query, row};
use crate::{Actor, DeliveryStatus, Error, Event, Page, Paging, Result};

/// Which events to list. Every field that is set must hold.
#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    /// The exact type.
    pub event_type: Option<String>,
    /// `data.object.object`.
    pub object_type: Option<String>,
    /// `data.object.id`.
    pub related_object: Option<String>,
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

#[derive(Clone, Copy, PartialEq)]
enum Scan {
    Own,
    /// The few events about one object.
    Object,
    /// A platform's, through the deliveries to its endpoints.
    Foreign,
    /// Failed and discarded deliveries, which are few.
    Missed,
}

impl Actor {
    /// The organization's own events, and those sent to its endpoints.
    pub async fn events(&self, filter: &EventFilter, paging: &Paging) -> Result<Page<Event>> {
        let mut sql = self.sender.db().reader();
        let position = match paging.cursor()? {
            Some((param, id)) => {
                Some(self.event_position(&mut sql, id).await?.ok_or_else(|| Error::missing(param, "event"))?)
            }
            None => None,
        };
        if filter.event_type.as_ref().is_some_and(|name| name.contains(['*', ','])) {
            return Err(Error::invalid("type", "must be one exact type."));
        }
        let endpoint = match &filter.endpoint {
            Some(id) => Some(self.endpoint_seq(id).await?.unwrap_or(-1)),
            None => None,
        };
        let wants_missed = filter.delivery_success == Some(false)
            || matches!(filter.status, Some(DeliveryStatus::Failed | DeliveryStatus::Discarded));
        let scans: &[Scan] = match (wants_missed, &self.organization) {
            _ if filter.related_object.is_some() => &[Scan::Object],
            (true, _) => &[Scan::Missed],
            (false, None) => &[Scan::Own],
            (false, Some(_)) => &[Scan::Own, Scan::Foreign],
        };
        let mut found = Vec::<(i64, i64)>::new();
        for &scan in scans {
            let (mut query, columns) = self.scan(scan, filter, endpoint);
            paging.apply(&mut query, &columns, position.as_ref().map(|position| &position[..]));
            for row in query.run(&mut sql).await? {
                found.push((row.get(0)?, row.get(1)?));
            }
        }
        found.sort_unstable_by(|left, right| if paging.is_backwards() { left.cmp(right) } else { right.cmp(left) });
        let Page { data: seqs, has_more } = paging.page(found.into_iter().map(|(_, seq)| seq).collect());
        Ok(Page { data: self.load_events(&mut sql, &seqs).await?, has_more })
    }

    fn scan<'a>(
        &'a self,
        scan: Scan,
        filter: &'a EventFilter,
        endpoint: Option<i64>,
    ) -> (Query<'a>, [&'static str; 2]) {
        const THROUGH_DELIVERIES: &str = "SELECT DISTINCT d.created_at, d.event FROM lacre_deliveries d CROSS JOIN lacre_events e WHERE e.seq = d.event";
        let (mut query, columns) = match scan {
            Scan::Own | Scan::Object => {
                let indexed = self.sender.db().indexed();
                let view = if scan == Scan::Own { indexed.events } else { indexed.keyed_events };
                (
                    Query::new(&format!("SELECT e.created_at, e.seq FROM {view} e WHERE 1 = 1")),
                    ["e.created_at", "e.seq"],
                )
            }
            Scan::Foreign | Scan::Missed => (Query::new(THROUGH_DELIVERIES), ["d.created_at", "d.event"]),
        };
        match scan {
            Scan::Object => self.and_visible(&mut query),
            Scan::Own => self.narrow(&mut query, "e", "organization"),
            Scan::Foreign | Scan::Missed => {
                self.narrow(&mut query, "d", "owner");
                query.and(
                    if scan == Scan::Foreign {
                        "d.is_foreign = 1"
                    } else {
                        "(d.status = 'failed' OR d.status = 'discarded')"
                    },
                    [],
                );
            }
        }
        query.and_some("e.type = ?", filter.event_type.as_ref());
        query.and_some("e.object_type = ?", filter.object_type.as_ref());
        query.and_some("e.object_id = ?", filter.related_object.as_ref());
        query.and_some(&format!("{} >= ?", columns[0]), filter.from);
        query.and_some(&format!("{} < ?", columns[0]), filter.before);
        if let Some(is_success) = filter.delivery_success {
            self.and_has_delivery(&mut query, !is_success, Some(DeliveryStatus::Failed), None);
        }
        if filter.status.is_some() || endpoint.is_some() {
            self.and_has_delivery(&mut query, true, filter.status, endpoint);
        }
        (query, columns)
    }

    fn and_has_delivery<'a>(
        &'a self,
        query: &mut Query<'a>,
        has: bool,
        status: Option<DeliveryStatus>,
        endpoint: Option<i64>,
    ) {
        query.and(
            "? = (SELECT CASE WHEN count(*) > 0 THEN 1 ELSE 0 END FROM lacre_deliveries x WHERE x.event = e.seq",
            row![has],
        );
        query.and_some("x.owner || '' = ?", self.organization.as_ref());
        query.and_some("x.status || '' = ?", status.map(DeliveryStatus::as_str));
        query.and_some("x.endpoint = ?", endpoint);
        query.push(")", []);
    }
}
