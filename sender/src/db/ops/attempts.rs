//! The log of attempts.

use std::time::Duration;

use bytes::Bytes;
use lacre::UnixTime;

use super::erasures::ATTEMPT_IS_NOT_ERASED;
use super::numbers::Table;
use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::query::Query;
use crate::db::row::{FromRow, Row, row};
use crate::db::value::values;
use crate::model::attempt::{Attempt, Failure, attempt_id};
use crate::model::endpoint::Endpoint;
use crate::model::page::Paging;
use crate::model::tenant::Sight;

pub(crate) struct NewAttempt<'a> {
    pub event: i64,
    pub tag: &'a str,
    pub endpoint: &'a Endpoint,
    pub url: &'a str,
    pub attempted_at: UnixTime,
    pub duration: Duration,
    pub is_success: bool,
    pub http_code: Option<i64>,
    pub failure: Option<&'a (Failure, String)>,
    pub response: Option<&'a [u8]>,
}

/// The attempts in sight, or those of them that are of one event or at one endpoint.
#[derive(Clone, Copy)]
pub(crate) struct AttemptList<'a> {
    pub sight: Sight<'a>,
    pub event: Option<&'a str>,
    pub endpoint: Option<i64>,
}

row! {
    /// The attempts that began in one hour.
    #[derive(Clone, Copy, Default)]
    struct Tally {
        /// Since 1970.
        hour: i64,
        failed: i64,
        delivered: i64,
    }
}

row! {
    struct Numbered {
        seq: i64,
    }
}

impl FromRow for Attempt {
    fn from_row(row: &mut Row) -> Result<Self> {
        let event: String = row.take("event_id")?;
        Ok(Self {
            id: attempt_id(&event, &row.take::<String>("tag")?),
            event,
            endpoint: row.take("endpoint_id")?,
            url: row.take("url")?,
            attempted_at: row.take("attempted_at")?,
            duration: Duration::from_millis(row.take::<i64>("duration")?.unsigned_abs()),
            is_success: row.take("is_success")?,
            http_code: row.take("http_code")?,
            failure: row.take::<Option<Failure>>("failure")?.zip(row.take("message")?),
            response: row.take::<Option<Bytes>>("response")?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        })
    }
}

impl Connection<'_> {
    /// Passes over one that is there already, and one whose delivery has been deleted.
    pub async fn insert_attempts(&mut self, attempts: &[NewAttempt<'_>]) -> Result<()> {
        const COLUMNS: &str = "seq, event, endpoint, tag, owner, livemode, url, attempted_at, duration, is_success, \
                               http_code, failure, message, response";
        const MARKS: &str = "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14";
        if attempts.is_empty() {
            return Ok(());
        }
        let numbers = self.new_numbers(Table::Attempts, attempts.len()).await?;
        let rows = attempts.iter().zip(numbers).map(|(attempt, seq)| {
            let (failure, message) = attempt.failure.map(|(failure, message)| (failure.as_str(), message)).unzip();
            values![
                seq,
                attempt.event,
                attempt.endpoint.seq,
                attempt.tag,
                &attempt.endpoint.organization,
                attempt.endpoint.livemode,
                attempt.url,
                attempt.attempted_at,
                attempt.duration.as_millis() as i64,
                attempt.is_success,
                attempt.http_code,
                failure,
                message,
                attempt.response
            ]
        });
        let sqlite = &format!(
            "INSERT OR IGNORE INTO lacre_attempts ({COLUMNS}, is_listed)
             SELECT {MARKS}, 0 FROM lacre_deliveries WHERE event = $2 AND endpoint = $3"
        );
        let postgres = &format!(
            "INSERT INTO lacre_attempts ({COLUMNS}) SELECT * FROM unnest({MARKS}) new ({COLUMNS})
             WHERE new.endpoint IN (SELECT endpoint FROM lacre_deliveries WHERE event = new.event) ON CONFLICT DO NOTHING"
        );
        self.execute_each(Bulk { sqlite, postgres }, rows.collect()).await
    }

    pub async fn attempt_number(&mut self, sight: Sight<'_>, event_id: &str, tag: &str) -> Result<Option<i64>> {
        let list = AttemptList { sight, event: Some(event_id), endpoint: None };
        let mut query = self.scan_attempts("a.seq", list, false);
        query.and_value("a.tag =", tag);
        query.first(self).await
    }

    /// Nearest to the cursor first, and at least one too many if there are more.
    pub async fn attempt_page(
        &mut self,
        list: AttemptList<'_>,
        paging: &Paging,
        cursor: Option<i64>,
    ) -> Result<Vec<Attempt>> {
        let mut numbers = Vec::<i64>::new();
        for mut query in self.scans_of_attempts("a.seq", list).await? {
            query.page(paging, [self.attempt_order()], cursor.map(|seq| values![seq]));
            numbers.extend(query.all::<i64>(self).await?);
        }
        let direction = if paging.is_backwards() { 1 } else { -1 };
        numbers.sort_unstable_by_key(|seq| seq * direction);
        numbers.truncate(paging.limit + 1);
        let statement = "SELECT a.*, e.id AS event_id, p.id AS endpoint_id
                         FROM lacre_attempts a CROSS JOIN lacre_events e CROSS JOIN lacre_endpoints p
                         WHERE e.seq = a.event AND p.seq = a.endpoint AND a.seq";
        let mut found: Vec<(Numbered, Attempt)> = self.all_among(statement, &numbers).await?;
        found.sort_unstable_by_key(|(numbered, _)| numbered.seq * direction);
        Ok(found.into_iter().map(|(_, attempt)| attempt).collect())
    }

    /// Counts the latest attempts, up to about `limit`, that began since then. An hour may come twice.
    pub async fn hourly_tallies(&mut self, list: AttemptList<'_>, since: UnixTime, limit: i64) -> Result<Vec<Tally>> {
        let mut tallies = Vec::new();
        for mut query in self.scans_of_attempts("a.attempted_at, a.is_success", list).await? {
            let (since, order) = (query.bind(since), self.attempt_order());
            query.wrap(|latest| {
                format!(
                    "SELECT attempted_at / 3600000 AS hour, count(*) FILTER (WHERE is_success = 0) AS failed,
                       count(*) FILTER (WHERE is_success = 1) AS delivered
                     FROM ({latest} ORDER BY {order} DESC LIMIT {limit}) latest WHERE attempted_at >= {since} GROUP BY 1"
                )
            });
            tallies.extend(query.all::<Tally>(self).await?);
        }
        Ok(tallies)
    }

    /// PostgreSQL's indexes are on `seq + 0`, so that it cannot plan a list on the primary key.
    fn attempt_order(&self) -> &'static str {
        self.either("a.seq", "a.seq + 0")
    }

    async fn scans_of_attempts<'a>(&mut self, columns: &str, list: AttemptList<'a>) -> Result<Vec<Query<'a>>> {
        let mut scans = vec![self.scan_attempts(columns, list, false)];
        scans.extend((self.is_sqlite() && list.event.is_none()).then(|| self.scan_attempts(columns, list, true)));
        let last_erased = self.erasure_in_sight(list.sight).await?.map(|erasure| erasure.last_attempt);
        scans.iter_mut().for_each(|scan| scan.and_some(&format!("{} >", self.attempt_order()), last_erased));
        Ok(scans)
    }

    fn scan_attempts<'a>(&self, columns: &str, list: AttemptList<'a>, is_unlisted: bool) -> Query<'a> {
        let AttemptList { sight, event, endpoint } = list;
        let (hint, part) = match (event, endpoint, sight.organization) {
            (Some(_), ..) => (String::new(), "TRUE".into()),
            _ if is_unlisted => ("NOT INDEXED".into(), Table::Attempts.unlisted("a")),
            (_, Some(_), _) => (self.indexed_by("lacre_attempts_by_endpoint"), self.listed("a")),
            (.., Some(_)) => (self.indexed_by("lacre_attempts_by_owner"), self.listed("a")),
            _ => (self.indexed_by("lacre_attempts_by_mode"), self.listed("a")),
        };
        let mut query = Query::new(&format!("SELECT {columns} FROM lacre_attempts a {hint}"));
        query.and(&part);
        query.and(ATTEMPT_IS_NOT_ERASED);
        if event.is_none() && endpoint.is_none() {
            query.and_owned(sight, "a", "owner");
            return query;
        }
        // The expressions keep the planner on the event's index, or else the endpoint's.
        query.and_value("a.livemode =", sight.livemode);
        query.and_some("a.owner || '' =", sight.organization);
        query.and_some(if event.is_some() { "a.endpoint + 0 =" } else { "a.endpoint =" }, endpoint);
        if let Some(id) = event {
            let id = query.bind(id.trim());
            query.and(&format!("a.event = (SELECT seq FROM lacre_events WHERE id = {id})"));
        }
        query
    }
}
