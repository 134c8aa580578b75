//! Lists of events. A list merges one or more scans, each of an index that is already in list order.

use lacre::UnixTime;

use super::erasures::EVENT_IS_NOT_ERASED;
use super::events::{Position, and_own_or_sent};
use super::numbers::Table;
use super::sweeps::IS_MISSED;
use crate::Result;
use crate::db::connection::Connection;
use crate::db::query::Query;
use crate::db::value::values;
use crate::model::event::{DeliveryStatus, EventFilter};
use crate::model::page::Paging;
use crate::model::tenant::Sight;

/// An event's type and its object's, as they are indexed. A type has no space in it.
const KIND: &str = "(e.type || ' ' || coalesce(e.object_type, ''))";

const SEGMENTS: &str = "WITH RECURSIVE down (segment) AS (
    SELECT listed >> 16 FROM lacre_numbers WHERE name = 'events' UNION ALL SELECT segment - 1 FROM down WHERE segment > 0
  ) SELECT segment FROM down";

/// One page of one list.
pub(crate) struct EventList<'a> {
    pub sight: Sight<'a>,
    pub filter: &'a EventFilter,
    /// The number of the filter's endpoint.
    pub endpoint: Option<i64>,
    pub paging: &'a Paging,
    pub cursor: Option<Position>,
    /// A delivery that is due later is a retry, and so is not pending.
    pub leases_end_by: UnixTime,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::db) enum Scan<'a> {
    /// All the events that are in sight as their own.
    Own,
    /// Those of them that are of one [`KIND`].
    Kind(&'a str),
    /// The few events about one object.
    Object,
    /// Those that are not in the three indexes above yet, on SQLite.
    Unlisted,
    /// A platform's, through the deliveries to its endpoints.
    Foreign,
    /// Through the failed, or the discarded, deliveries.
    Missed(DeliveryStatus),
    /// A [shortlist](super::shortlist), as a JSON list of numbers.
    Among(&'a str),
}

impl<'a> Scan<'a> {
    pub(super) fn of_own_events(kinds: &'a Option<Vec<String>>, has_unlisted: bool) -> Vec<Self> {
        let listed =
            kinds.as_ref().map_or(vec![Self::Own], |kinds| kinds.iter().map(|kind| Self::Kind(kind)).collect());
        listed.into_iter().chain(has_unlisted.then_some(Self::Unlisted)).collect()
    }
}

impl Connection<'_> {
    /// Nearest to the cursor first, and at least one too many if there are more.
    pub async fn event_page(&mut self, list: &EventList<'_>) -> Result<Vec<Position>> {
        let erased_at = self.erasure_in_sight(list.sight).await?.map(|erasure| erasure.erased_at);
        let filter = &EventFilter { from: list.filter.from.max(erased_at), ..list.filter.clone() };
        let list = &EventList { filter, ..*list };
        let (numbers, kinds);
        let scans = if filter.related_object.is_some() {
            [Scan::Object].into_iter().chain(self.is_sqlite().then_some(Scan::Unlisted)).collect()
        } else if let Some(events) = self.shortlist(list).await? {
            numbers = format!("{events:?}");
            vec![Scan::Among(&numbers)]
        } else if let Some(status) = filter.missed_status() {
            vec![Scan::Missed(status)]
        } else {
            kinds = self.kinds_wanted(list).await?;
            let mut scans = Scan::of_own_events(&kinds, self.is_sqlite());
            scans.extend(list.sight.organization.map(|_| Scan::Foreign));
            scans
        };
        let mut found = Vec::new();
        for scan in scans {
            found.extend(self.scan_events(list, scan).await?);
        }
        found.sort_unstable();
        found.dedup();
        if !list.paging.is_backwards() {
            found.reverse();
        }
        Ok(found)
    }

    /// The types of the events that are in sight as their own, in order.
    pub async fn event_types(&mut self, sight: Sight<'_>) -> Result<Vec<String>> {
        let mut kinds = self.listed_kinds(sight).await?;
        if self.is_sqlite() {
            let mut query = Query::new(&format!("SELECT DISTINCT {KIND} FROM lacre_events e NOT INDEXED"));
            query.and(&Table::Events.unlisted("e"));
            query.and_owned(sight, "e", "organization");
            kinds.extend(query.all(self).await?);
        }
        let mut types: Vec<_> = kinds.iter().filter_map(|kind| Some(kind.split_once(' ')?.0.to_owned())).collect();
        types.sort_unstable();
        types.dedup();
        Ok(types)
    }

    /// `None` if the filter takes any.
    pub(super) async fn kinds_wanted(&mut self, list: &EventList<'_>) -> Result<Option<Vec<String>>> {
        let EventFilter { event_type, object_type, .. } = list.filter;
        if event_type.is_none() && object_type.is_none() {
            return Ok(None);
        }
        let is_wanted = |(name, object): (&str, &str)| {
            let is_of =
                |wanted: &String| wanted.strip_suffix('*').map_or(name == wanted, |start| name.starts_with(start));
            event_type.as_ref().is_none_or(is_of) && object_type.as_ref().is_none_or(|wanted| wanted == object)
        };
        let mut kinds = self.listed_kinds(list.sight).await?;
        kinds.retain(|kind| kind.split_once(' ').is_some_and(is_wanted));
        Ok(Some(kinds))
    }

    /// Hops from each kind in the index to the next.
    pub(in crate::db) async fn listed_kinds(&mut self, sight: Sight<'_>) -> Result<Vec<String>> {
        let index = self.indexed_by(kind_index(sight));
        let mut query = Query::new(&format!("SELECT {KIND} FROM lacre_events e {index}"));
        query.and(&self.listed("e"));
        query.and_owned(sight, "e", "organization");
        query.wrap(|next| {
            format!(
                "WITH RECURSIVE kinds (kind) AS (
                   SELECT ({next} ORDER BY 1 LIMIT 1)
                   UNION ALL SELECT ({next} AND {KIND} > kinds.kind ORDER BY 1 LIMIT 1) FROM kinds WHERE kind IS NOT NULL
                 ) SELECT kind FROM kinds WHERE kind IS NOT NULL"
            )
        });
        query.all(self).await
    }

    pub(in crate::db) async fn scan_events(&mut self, list: &EventList<'_>, scan: Scan<'_>) -> Result<Vec<Position>> {
        let (mut query, columns) = self.start_scan(list, scan);
        let EventList { sight, filter, endpoint, .. } = *list;
        if !matches!(scan, Scan::Kind(_)) {
            match filter.event_type.as_deref().map(|name| name.strip_suffix('*').ok_or(name)) {
                Some(Ok(start)) => query.and_value(&format!("substr(e.type, 1, {}) =", start.chars().count()), start),
                Some(Err(name)) => query.and_value("e.type =", name),
                None => {}
            }
            query.and_some("e.object_type =", filter.object_type.as_ref());
        }
        query.and_some("e.object_id =", filter.related_object.as_ref());
        query.and_some("e.organization || '' =", filter.organization.as_ref());
        query.and_some(&format!("{} >=", columns[0]), filter.from);
        query.and_some(&format!("{} <", columns[0]), filter.before);
        if let Some(is_success) = filter.delivery_success {
            and_count_of_deliveries(
                &mut query,
                sight,
                Some(DeliveryStatus::Failed),
                None,
                if is_success { "= 0" } else { "> 0" },
            );
        }
        if filter.status.is_some() || endpoint.is_some() {
            and_count_of_deliveries(&mut query, sight, filter.status, endpoint, "> 0");
        }
        query.and(EVENT_IS_NOT_ERASED);
        query.page(list.paging, columns, list.cursor.map(|cursor| values![cursor.created_at, cursor.seq]));
        query.all(self).await
    }

    /// Also gives the columns that it is in the order of.
    fn start_scan<'a>(&self, list: &EventList<'a>, scan: Scan<'a>) -> (Query<'a>, [&'static str; 2]) {
        let (sight, is_for_all) = (list.sight, list.sight.organization.is_none());
        let index = match scan {
            Scan::Own if is_for_all => "lacre_events_by_time",
            Scan::Own => "lacre_events_by_organization",
            Scan::Kind(_) => kind_index(sight),
            Scan::Object => "lacre_events_by_object",
            Scan::Unlisted | Scan::Among(_) => "",
            Scan::Foreign => "lacre_deliveries_foreign",
            Scan::Missed(_) if list.endpoint.is_some() && list.filter.status.is_some() => {
                "lacre_deliveries_missed_by_endpoint"
            }
            Scan::Missed(_) if is_for_all => "lacre_deliveries_missed_by_time",
            Scan::Missed(_) => "lacre_deliveries_missed_by_owner",
        };
        let hint = if index.is_empty() { self.either("NOT INDEXED", "").into() } else { self.indexed_by(index) };
        if let Scan::Foreign | Scan::Missed(_) = scan {
            let mut query = Query::new(&format!(
                "SELECT DISTINCT d.created_at, d.event AS seq FROM lacre_deliveries d {hint} CROSS JOIN lacre_events e"
            ));
            query.and("e.seq = d.event");
            query.and_owned(sight, "d", "owner");
            if let Scan::Missed(status) = scan {
                query.and(IS_MISSED);
                query.and(&format!("d.status = '{}'", status.as_str()));
                query.and_some("d.endpoint =", list.endpoint.filter(|_| list.filter.status == Some(status)));
            } else {
                query.and("d.is_foreign = 1");
            }
            return (query, ["d.created_at", "d.event"]);
        }
        let mut query = Query::new(&format!("SELECT e.created_at, e.seq FROM lacre_events e {hint}"));
        let part = match scan {
            Scan::Among(numbers) => {
                let numbers = query.bind(numbers);
                let sqlite = format!("e.seq IN (SELECT value FROM json_each({numbers}))");
                self.either(sqlite, format!("e.seq = ANY(CAST(translate({numbers}, '[]', '{{}}') AS BIGINT[]))"))
            }
            Scan::Unlisted => Table::Events.unlisted("e"),
            _ => self.listed("e"),
        };
        query.and(&part);
        match scan {
            Scan::Kind(kind) => query.and_value(&format!("{KIND} ="), kind),
            Scan::Object if self.is_sqlite() => query.and(&format!("e.seq >> 16 IN ({SEGMENTS})")),
            _ => {}
        }
        if list.filter.related_object.is_some() || matches!(scan, Scan::Among(_)) {
            and_own_or_sent(&mut query, sight);
        } else {
            query.and_owned(sight, "e", "organization");
        }
        (query, ["e.created_at", "e.seq"])
    }
}

fn kind_index(sight: Sight) -> &'static str {
    if sight.organization.is_some() { "lacre_events_by_organization_and_kind" } else { "lacre_events_by_kind" }
}

/// Counts among the event's own few deliveries, so that the planner has only their primary key to use.
fn and_count_of_deliveries<'a>(
    query: &mut Query<'a>,
    sight: Sight<'a>,
    status: Option<DeliveryStatus>,
    endpoint: Option<i64>,
    comparison: &str,
) {
    let conditions = [
        sight.organization.map(|owner| format!("x.owner = {}", query.bind(owner))),
        status.map(|status| format!("x.status = '{}'", status.as_str())),
        endpoint.map(|endpoint| format!("x.endpoint = {}", query.bind(endpoint))),
    ];
    let conditions = conditions.into_iter().flatten().collect::<Vec<_>>().join(" AND ");
    query.and(&format!(
        "(SELECT count(*) FILTER (WHERE {conditions}) FROM lacre_deliveries x WHERE x.event = e.seq) {comparison}"
    ));
}
