//! Walks over an endpoint's deliveries that are too long for one transaction.

use lacre::UnixTime;

use super::numbers::Table;
use super::queue::{QUEUED, Queued};
use crate::db::connection::{Bulk, Connection};
use crate::db::row::row;
use crate::db::value::values;
use crate::model::endpoint::Endpoint;
use crate::model::lease::Place;
use crate::model::tenant::Tenant;
use crate::{Result, moment};

pub(super) const IS_MISSED: &str = "(d.status = 'failed' OR d.status = 'discarded')";
const HAS_PAYLOAD: &str = "EXISTS (SELECT 1 FROM lacre_payloads WHERE event = d.event)";

row! {
    struct Sweep {
        endpoint: i64,
        /// Else it discards the open deliveries that may no longer be sent.
        is_recovery: bool,
        after_time: i64,
        after_event: i64,
        last_event: i64,
        asked_at: i64,
    }
}

row! {
    /// Where a delivery stands in a sweep.
    struct Swept {
        /// When it is due or, in a recovery, when its event was published.
        time: i64,
        /// False while another transaction has it. The sweep must wait there, as waiting here could deadlock.
        is_free: bool,
    }
}

row! {
    /// How many missed deliveries are of one organization and type.
    struct Missed {
        event_type: String,
        count: i64,
    }
}

impl Sweep {
    fn kind(&self) -> &'static str {
        if self.is_recovery { "recover" } else { "discard" }
    }
}

impl Connection<'_> {
    /// Starts from the first open delivery again, if one is under way.
    pub async fn start_discarding(&mut self, endpoint: i64) -> Result<()> {
        let statement = "INSERT INTO lacre_sweeps VALUES ($1, 'discard', $2, 0, 0, 0)
                         ON CONFLICT (endpoint, kind) DO UPDATE SET after_time = excluded.after_time";
        self.execute(statement, &values![endpoint, i64::MIN]).await.map(drop)
    }

    /// One that is under way goes back to `since`, if it has passed that.
    pub async fn start_recovery(&mut self, endpoint: i64, since: UnixTime, now: UnixTime) -> Result<()> {
        let statement = "INSERT INTO lacre_sweeps AS old VALUES ($1, 'recover', $2, 0, $3, $4)
                         ON CONFLICT (endpoint, kind) DO UPDATE SET after_event = 0, last_event = $3, asked_at = $4,
                           after_time = CASE WHEN old.after_time < $2 THEN old.after_time ELSE $2 END";
        let last_event = self.new_number(Table::Events).await?;
        self.execute(statement, &values![endpoint, moment::stored(since), last_event, now]).await.map(drop)
    }

    /// Ends the endpoint's recovery, and gives the time that it had come to.
    pub async fn stop_recovery(&mut self, endpoint: i64) -> Result<Option<UnixTime>> {
        let statement = "DELETE FROM lacre_sweeps WHERE endpoint = $1 AND kind = 'recover' RETURNING after_time";
        self.first(statement, &values![endpoint]).await
    }

    pub async fn endpoints_being_swept(&mut self) -> Result<Vec<i64>> {
        self.all("SELECT DISTINCT endpoint FROM lacre_sweeps", &[]).await
    }

    /// Locked. Discarding comes first, since a recovery must find what it leaves.
    pub async fn next_sweep(&mut self, endpoint: i64) -> Result<Option<Sweep>> {
        let statement = format!(
            "SELECT *, kind = 'recover' AS is_recovery FROM lacre_sweeps WHERE endpoint = $1 ORDER BY kind LIMIT 1 {}",
            self.for_update()
        );
        self.first(&statement, &values![endpoint]).await
    }

    /// The next deliveries, in order.
    pub async fn sweep_page(&mut self, sweep: &Sweep, limit: usize) -> Result<Vec<((Tenant, Queued), Swept)>> {
        let (index, among, time) = match sweep.is_recovery {
            true => ("lacre_deliveries_missed_by_endpoint", IS_MISSED, "d.created_at"),
            false => ("lacre_deliveries_open", "d.due_at IS NOT NULL", "d.due_at"),
        };
        let lock = "EXISTS (SELECT 1 FROM lacre_deliveries WHERE (event, endpoint) = (d.event, d.endpoint) FOR UPDATE SKIP LOCKED)";
        let statement = format!(
            "SELECT {QUEUED}, d.time, {is_free} AS is_free FROM (
               SELECT d.event, d.endpoint, d.pauses, {time} AS time FROM lacre_deliveries d {hint}
               WHERE d.endpoint = $1 AND {among} AND ({time}, d.event) > ($2, $3) ORDER BY {time}, d.event LIMIT $4
             ) d CROSS JOIN lacre_events e WHERE e.seq = d.event ORDER BY d.time, d.event",
            is_free = self.either("TRUE", lock),
            hint = self.indexed_by(index),
        );
        self.all(&statement, &values![sweep.endpoint, sweep.after_time, sweep.after_event, limit]).await
    }

    pub async fn save_sweep(&mut self, sweep: &Sweep) -> Result<()> {
        let statement = "UPDATE lacre_sweeps SET after_time = $3, after_event = $4 WHERE endpoint = $1 AND kind = $2";
        self.execute(statement, &values![sweep.endpoint, sweep.kind(), sweep.after_time, sweep.after_event])
            .await
            .map(drop)
    }

    pub async fn end_sweep(&mut self, sweep: &Sweep) -> Result<()> {
        let statement = "DELETE FROM lacre_sweeps WHERE endpoint = $1 AND kind = $2";
        self.execute(statement, &values![sweep.endpoint, sweep.kind()]).await.map(drop)
    }

    /// Starts the schedule again for those that are not delivered, under way or archived.
    pub async fn reopen(&mut self, deliveries: &[(&Queued, &Endpoint)], place: Place) -> Result<()> {
        const REOPEN: &str = "UPDATE lacre_deliveries AS d
            SET status = CASE WHEN attempted_at IS NULL THEN 'pending' ELSE 'failed' END, tries = 0";
        let guard = format!("d.status <> 'delivered' AND d.lease IS NULL AND {HAS_PAYLOAD}");
        let sqlite = &format!("{REOPEN}, pauses = $3, due_at = $4 WHERE event = $1 AND endpoint = $2 AND {guard}");
        let postgres = &format!(
            "{REOPEN}, pauses = v.pauses, due_at = v.due_at FROM unnest($1, $2, $3, $4) v (event, endpoint, pauses, due_at)
             WHERE (d.event, d.endpoint) = (v.event, v.endpoint) AND {guard}"
        );
        let rows =
            deliveries.iter().map(|(delivery, endpoint)| values![delivery.event, endpoint.seq, endpoint.pauses, place]);
        self.execute_each(Bulk { sqlite, postgres }, rows.collect()).await
    }

    /// What a recovery would come across: the missed deliveries, and the void ones that are yet to be discarded.
    pub async fn count_missed(&mut self, endpoint: &Endpoint, since: UnixTime) -> Result<Vec<(Tenant, Missed)>> {
        let statement = format!(
            "SELECT e.organization, e.livemode, e.type AS event_type, count(*) AS count FROM (
               SELECT event FROM lacre_deliveries d
               WHERE endpoint = $1 AND created_at >= $2 AND {IS_MISSED} AND (lease IS NULL OR pauses < $3)
               UNION ALL
               SELECT event FROM lacre_deliveries
               WHERE endpoint = $1 AND due_at IS NOT NULL AND created_at >= $2 AND status = 'pending' AND pauses < $3
             ) d CROSS JOIN lacre_events e WHERE e.seq = d.event AND {HAS_PAYLOAD} GROUP BY 1, 2, 3"
        );
        self.all(&statement, &values![endpoint.seq, since, endpoint.pauses]).await
    }
}
