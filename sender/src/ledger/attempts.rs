//! The log of attempts.

use std::time::Duration;

use lacre::UnixTime;

use crate::db::{Query, Row, row};
use crate::{Actor, Error, Failure, Page, Paging, Result};

/// The chart counts no more than this many attempts, so that it costs the same on any ledger.
pub(crate) const MAX_TALLIED: i64 = 50_000;

/// One try at a delivery.
#[derive(Clone)]
#[non_exhaustive]
pub struct Attempt {
    /// `wa_…`.
    pub id: String,
    /// The event's id.
    pub event: String,
    /// The endpoint's id.
    pub endpoint: String,
    /// When it began.
    pub attempted_at: UnixTime,
    /// How long it took.
    pub duration: Duration,
    /// Whether it got a 2xx.
    pub is_success: bool,
    /// The status, if an answer came.
    pub http_code: Option<i64>,
    /// Why none came, and what to do.
    pub failure: Option<(Failure, String)>,
    /// The first 4 KiB of the answer. It is a stranger's text.
    pub response: Option<String>,
}

/// Which attempts to list.
#[derive(Clone, Debug, Default)]
pub struct AttemptFilter {
    /// Of this event.
    pub event: Option<String>,
    /// To this endpoint.
    pub endpoint: Option<String>,
}

impl Actor {
    /// The attempts at the organization's own endpoints.
    pub async fn attempts(&self, filter: &AttemptFilter, paging: &Paging) -> Result<Page<Attempt>> {
        let mut sql = self.sender.db().reader();
        let position = match paging.cursor()? {
            Some((param, id)) => {
                let (event, tag) =
                    id.trim().strip_prefix("wa_").and_then(|id| id.split_at_checked(16)).unwrap_or_default();
                let event = format!("evt_{event}");
                let mut query = Query::new("");
                self.select_attempts(&mut query, Some(&event), false);
                query.and("a.tag = ?", row![tag]);
                Some([query.run(&mut sql).await?.first().ok_or_else(|| Error::missing(param, "attempt"))?.get(0)?])
            }
            None => None,
        };
        let mut query = Query::new(
            "SELECT seq, tag, (SELECT id FROM lacre_events WHERE seq = whole.event), (SELECT id FROM lacre_endpoints WHERE seq = whole.endpoint),
                    attempted_at, duration, is_success, http_code, failure, message, response
             FROM lacre_attempts whole WHERE seq IN (",
        );
        self.select_attempts(&mut query, filter.event.as_deref(), filter.endpoint.is_some());
        if let Some(id) = &filter.endpoint {
            let Some(endpoint) = self.endpoint_seq(id).await? else { return Ok(paging.page(Vec::new())) };
            query.and(if filter.event.is_some() { "a.endpoint + 0 = ?" } else { "a.endpoint = ?" }, row![endpoint]);
        }
        paging.apply(&mut query, &["a.seq"], position.as_ref().map(|position| &position[..]));
        query.push(if paging.is_backwards() { ") ORDER BY seq" } else { ") ORDER BY seq DESC" }, []);
        Ok(paging.page(query.run(&mut sql).await?.iter().map(read).collect::<Result<_>>()?))
    }

    /// For each hour since then that had attempts: its number since 1970, the failed and the delivered.
    pub(crate) async fn hourly_tallies(&self, since: UnixTime) -> Result<Vec<[i64; 3]>> {
        let mut query = Query::new(&format!(
            "SELECT attempted_at / 3600000, count(CASE WHEN is_success = 0 THEN 1 END), count(CASE WHEN is_success = 1 THEN 1 END)
             FROM (SELECT a.seq, attempted_at, is_success FROM {} a WHERE 1 = 1",
            self.sender.db().indexed().attempts
        ));
        self.narrow(&mut query, "a", "owner");
        query.push("ORDER BY a.seq DESC LIMIT ?) latest WHERE attempted_at >= ? GROUP BY 1", row![MAX_TALLIED, since]);
        query
            .run(&mut self.sender.db().reader())
            .await?
            .iter()
            .map(|row| Ok([row.get(0)?, row.get(1)?, row.get(2)?]))
            .collect()
    }

    /// Adds a `SELECT` of the numbers of the attempts `a` that this actor may see.
    fn select_attempts<'a>(&'a self, query: &mut Query<'a>, event: Option<&'a str>, has_endpoint: bool) {
        let indexed = self.sender.db().indexed();
        let source = if event.is_some() { "lacre_attempts" } else { indexed.attempts };
        query.push(&format!("SELECT a.seq FROM {source} a WHERE 1 = 1"), []);
        // The expression keeps the planner on the event's or the endpoint's index.
        self.narrow(query, "a", if event.is_some() || has_endpoint { "owner || ''" } else { "owner" });
        query.and_some(
            &format!("a.event = (SELECT seq FROM {} WHERE id = ?)", indexed.keyed_events),
            event.map(str::trim),
        );
    }
}

fn read(row: &Row) -> Result<Attempt> {
    let event: String = row.get(2)?;
    Ok(Attempt {
        id: format!("wa_{}{}", event.trim_start_matches("evt_"), row.get::<&str>(1)?),
        event,
        endpoint: row.get(3)?,
        attempted_at: row.time(4)?,
        duration: Duration::from_millis(row.get::<i64>(5)?.unsigned_abs()),
        is_success: row.flag(6)?,
        http_code: row.get(7)?,
        failure: row.get::<Option<&str>>(8)?.and_then(Failure::parse).zip(row.get(9)?),
        response: row.get::<Option<&[u8]>>(10)?.map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
    })
}
