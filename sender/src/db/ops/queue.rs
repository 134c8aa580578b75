//! Deliveries as a queue. One is open while it has `due_at`. A claim is a lease: it moves `due_at`
//! ahead, so work that a dead process held falls due again by itself.

use lacre::UnixTime;

use super::events::ITS_PAYLOAD;
use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::row;
use crate::db::value::values;
use crate::model::endpoint::Endpoint;
use crate::model::event::{DeliveryStatus, Event};
use crate::model::lease::{Lease, Place};
use crate::model::tenant::Tenant;

pub(crate) struct NewDelivery<'a> {
    pub event: &'a Event,
    pub endpoint: &'a Endpoint,
    pub status: DeliveryStatus,
    pub due_at: Option<Place>,
    /// The token of the lease that it starts under.
    pub lease: Option<i64>,
}

row! {
    /// A delivery, with what decides whether it may be sent.
    struct Queued {
        event: i64,
        endpoint: i64,
        event_type: String,
        pauses: i64,
    }
}

row! {
    /// What else it takes to send one.
    struct Due {
        event_id: String,
        created_at: UnixTime,
        due_at: Place,
        tries: i64,
        /// Of the payload. `None` if it is archived.
        bytes: Option<usize>,
    }
}

row! {
    struct Backlog {
        open: i64,
        /// The first place, of those that are due whatever the time.
        first_queued: Option<Place>,
        /// The first place, of retries and leases.
        first_scheduled: Option<Place>,
    }
}

/// What an attempt means for its delivery.
pub(crate) struct Progress {
    pub event: i64,
    pub endpoint: i64,
    /// Of the lease that it ran under.
    pub token: Option<i64>,
    pub is_success: bool,
    pub attempted_at: UnixTime,
    pub http_code: Option<i64>,
    pub tries: i64,
    pub retry_at: Option<UnixTime>,
}

pub(super) const QUEUED: &str = "d.event, d.endpoint, d.pauses, e.organization, e.livemode, e.type AS event_type";

/// Each endpoint that has open deliveries. It hops from one to the next, so no backlog is ever walked.
pub(super) const BUSY: &str = "WITH RECURSIVE busy (endpoint) AS (
    SELECT min(endpoint) FROM lacre_deliveries WHERE due_at IS NOT NULL
    UNION ALL
    SELECT (SELECT min(endpoint) FROM lacre_deliveries WHERE due_at IS NOT NULL AND endpoint > busy.endpoint)
    FROM busy WHERE endpoint IS NOT NULL
  )";
const FIRST_PLACE: &str =
    "SELECT min(due_at) FROM lacre_deliveries WHERE due_at IS NOT NULL AND endpoint = busy.endpoint";

impl Connection<'_> {
    pub async fn insert_deliveries(&mut self, deliveries: &[NewDelivery<'_>]) -> Result<()> {
        let rows = deliveries.iter().map(|&NewDelivery { event, endpoint, status, due_at, lease }| {
            values![
                event.seq,
                endpoint.seq,
                &endpoint.organization,
                event.livemode,
                endpoint.organization != event.organization,
                event.created_at,
                endpoint.pauses,
                status.as_str(),
                due_at,
                lease
            ]
        });
        let columns = "event, endpoint, owner, livemode, is_foreign, created_at, pauses, status, due_at, lease";
        self.insert("lacre_deliveries", columns, rows.collect()).await
    }

    pub async fn endpoints_with_due_work(&mut self, now: UnixTime) -> Result<Vec<i64>> {
        self.all(&format!("{BUSY} SELECT endpoint FROM busy WHERE ({FIRST_PLACE}) <= $1"), &values![now]).await
    }

    /// For each endpoint, up to so many that wait for their first turn, and as many retries.
    /// No other process can take them before the commit.
    pub async fn due_deliveries(
        &mut self,
        wanted: &[(i64, usize)],
        now: UnixTime,
    ) -> Result<Vec<((Tenant, Queued), Due)>> {
        let columns = format!(
            "{QUEUED}, e.id AS event_id, e.created_at, d.due_at, d.tries,
             (SELECT length(payload) {ITS_PAYLOAD}) AS bytes"
        );
        let sqlite = &format!(
            "SELECT {columns} FROM lacre_deliveries d INDEXED BY lacre_deliveries_open CROSS JOIN lacre_events e
             WHERE d.endpoint = $1 AND d.due_at BETWEEN $2 AND $3 AND e.seq = d.event ORDER BY d.due_at LIMIT $4 + 0"
        );
        let postgres = &format!(
            "SELECT {columns} FROM unnest($1, $2, $3, $4) wanted (endpoint, first, last, count), LATERAL (
               SELECT * FROM lacre_deliveries WHERE endpoint = wanted.endpoint AND due_at BETWEEN first AND last
               ORDER BY due_at, event LIMIT count FOR UPDATE SKIP LOCKED
             ) d, lacre_events e WHERE e.seq = d.event"
        );
        let ranges = wanted.iter().flat_map(|&(endpoint, count)| {
            [values![endpoint, i64::MIN, -1_i64, count], values![endpoint, 0_i64, now, count]]
        });
        self.all_of_each(Bulk { sqlite, postgres }, ranges.collect()).await
    }

    pub async fn take_leases(&mut self, leases: &[Lease], end: UnixTime) -> Result<()> {
        let bulk = Bulk {
            sqlite: "UPDATE lacre_deliveries SET lease = $3, due_at = $4 WHERE event = $1 AND endpoint = $2",
            postgres: "UPDATE lacre_deliveries d SET lease = v.lease, due_at = v.due_at
                       FROM unnest($1, $2, $3, $4) v (event, endpoint, lease, due_at)
                       WHERE (d.event, d.endpoint) = (v.event, v.endpoint)",
        };
        let rows = leases.iter().map(|lease| values![lease.event, lease.endpoint, lease.token, end]);
        self.execute_each(bulk, rows.collect()).await
    }

    /// Extends the leases that are still ours or, with no `end`, puts their deliveries back in their places.
    pub async fn move_leases(&mut self, leases: &[Lease], end: Option<UnixTime>) -> Result<()> {
        let bulk = Bulk {
            sqlite: "UPDATE lacre_deliveries SET lease = $4, due_at = $5 WHERE event = $1 AND endpoint = $2 AND lease = $3",
            postgres: "UPDATE lacre_deliveries d SET lease = v.lease, due_at = v.due_at
                       FROM unnest($1, $2, $3, $4, $5) v (event, endpoint, ours, lease, due_at)
                       WHERE (d.event, d.endpoint) = (v.event, v.endpoint) AND d.lease = v.ours",
        };
        let rows = leases.iter().map(|&Lease { event, endpoint, token, place }| {
            values![event, endpoint, token, end.map(|_| token), end.map_or(place, Place::at)]
        });
        self.execute_each(bulk, rows.collect()).await
    }

    /// Closes those that are still open.
    pub async fn discard(&mut self, deliveries: &[&Queued]) -> Result<()> {
        const DISCARD: &str = "UPDATE lacre_deliveries AS d SET status = 'discarded', due_at = NULL, lease = NULL";
        // With `IS NOT NULL`, PostgreSQL could walk all of the endpoint's open deliveries for each row.
        let sqlite = &format!("{DISCARD} WHERE event = $1 AND endpoint = $2 AND due_at IS NOT NULL");
        let postgres = &format!(
            "{DISCARD} FROM unnest($1, $2) v (event, endpoint)
             WHERE (d.event, d.endpoint) = (v.event, v.endpoint) AND num_nonnulls(d.due_at) = 1"
        );
        let rows = deliveries.iter().map(|delivery| values![delivery.event, delivery.endpoint]);
        self.execute_each(Bulk { sqlite, postgres }, rows.collect()).await
    }

    /// A success closes a delivery and is never undone. A failure moves the schedule only under its
    /// own lease, so a resend, or a holder whose lease ran out, leaves it alone. Running it twice
    /// changes nothing more. No delivery may be in the list twice.
    pub async fn note_progress(&mut self, attempts: &[Progress]) -> Result<()> {
        let update = |[event, endpoint, lease, is_success, attempted_at, http_code, tries, retry_at]: [&str; 8],
                      from| {
            format!(
                "UPDATE lacre_deliveries AS d SET
                   status = CASE WHEN {is_success} = 1 THEN 'delivered' WHEN d.status = 'discarded' THEN d.status ELSE 'failed' END,
                   attempted_at = {attempted_at},
                   http_code = {http_code},
                   tries = CASE WHEN d.lease = {lease} THEN {tries} ELSE d.tries END,
                   due_at = CASE WHEN {is_success} = 1 OR d.lease = {lease} THEN {retry_at} ELSE d.due_at END,
                   lease = CASE WHEN {is_success} = 1 OR d.lease = {lease} THEN NULL ELSE d.lease END
                 {from} WHERE d.event = {event} AND d.endpoint = {endpoint} AND ({is_success} = 1 OR d.status <> 'delivered')"
            )
        };
        let sqlite = &update(["$1", "$2", "$3", "$4", "$5", "$6", "$7", "$8"], "");
        let postgres = &update(
            ["v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8"],
            "FROM unnest($1, $2, $3, $4, $5, $6, $7, $8) v (v1, v2, v3, v4, v5, v6, v7, v8)",
        );
        let rows = attempts.iter().map(|each| {
            let Progress { event, endpoint, token, is_success, attempted_at, http_code, tries, retry_at } = *each;
            values![event, endpoint, token, is_success, attempted_at, http_code, tries, retry_at]
        });
        self.execute_each(Bulk { sqlite, postgres }, rows.collect()).await
    }

    pub async fn backlog(&mut self) -> Result<Backlog> {
        let statement = format!(
            "{BUSY} SELECT (SELECT count(*) FROM lacre_deliveries WHERE due_at IS NOT NULL) AS open,
               min(({FIRST_PLACE} AND due_at < 0)) AS first_queued, min(({FIRST_PLACE} AND due_at >= 0)) AS first_scheduled
             FROM busy"
        );
        self.one(&statement, &[]).await
    }

    /// When the oldest event that the endpoint still awaits was published.
    pub async fn oldest_open(&mut self, endpoint: i64) -> Result<Option<UnixTime>> {
        let statement = "SELECT min(created_at) FROM lacre_deliveries WHERE endpoint = $1 AND due_at IS NOT NULL";
        self.one(statement, &values![endpoint]).await
    }
}
