//! Reading the log of attempts.

use std::collections::BTreeMap;

use lacre::UnixTime;

use crate::db::ops::attempts::{AttemptList, Tally};
use crate::model::attempt::split_attempt_id;
use crate::{Actor, Attempt, AttemptFilter, Error, Page, Paging, Result};

/// The chart counts about this many attempts at most, so that it costs the same on any ledger.
pub(crate) const MAX_TALLIED: i64 = 50_000;

impl Actor {
    /// The attempts at the organization's own endpoints.
    pub async fn attempts(&self, filter: &AttemptFilter, paging: &Paging) -> Result<Page<Attempt>> {
        let (mut db, sight) = (self.read().await?, self.sight());
        let cursor = match paging.cursor()? {
            Some((param, id)) => {
                let (event, tag) = split_attempt_id(id).unwrap_or_default();
                Some(db.attempt_number(sight, &event, tag).await?.ok_or_else(|| Error::missing(param, "attempt"))?)
            }
            None => None,
        };
        let endpoint = self.filtered_endpoint(&mut db, filter.endpoint.as_deref()).await?;
        let list = AttemptList { sight, event: filter.event.as_deref(), endpoint };
        Ok(paging.page(db.attempt_page(list, paging, cursor).await?))
    }

    /// For each hour since then that had attempts, at one endpoint or at all.
    pub(crate) async fn hourly_tallies(&self, since: UnixTime, endpoint_id: Option<&str>) -> Result<Vec<Tally>> {
        let (mut db, mut hours) = (self.read().await?, BTreeMap::<i64, Tally>::new());
        let list = AttemptList {
            sight: self.sight(),
            event: None,
            endpoint: self.filtered_endpoint(&mut db, endpoint_id).await?,
        };
        for Tally { hour, failed, delivered } in db.hourly_tallies(list, since, MAX_TALLIED).await? {
            let sum = hours.entry(hour).or_default();
            *sum = Tally { hour, failed: sum.failed + failed, delivered: sum.delivered + delivered };
        }
        Ok(hours.into_values().collect())
    }
}
