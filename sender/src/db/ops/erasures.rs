//! Erasing an organization. Its rows are hidden at once, and deleted a few at a time.

use lacre::UnixTime;

use super::deletion::Deletion;
use super::endpoints::REMOVE;
use super::numbers::Table;
use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::row;
use crate::db::value::values;
use crate::model::tenant::{Sight, Tenant};

pub(super) const EVENT_IS_NOT_ERASED: &str = "e.seq > coalesce(
    (SELECT last_event FROM lacre_erasures z WHERE z.organization = e.organization AND z.livemode = e.livemode), 0)";
pub(super) const ATTEMPT_IS_NOT_ERASED: &str = "a.endpoint > coalesce(
    (SELECT last_endpoint FROM lacre_erasures z WHERE z.organization = a.owner AND z.livemode = a.livemode), 0)";

const OWN: &str = "organization = $1 AND livemode = $2";

row! {
    /// What the organization makes afterwards has higher numbers, and stays.
    struct Erasure {
        erased_at: UnixTime,
        last_event: i64,
        last_attempt: i64,
        last_endpoint: i64,
    }
}

row! {
    struct Sent {
        event: i64,
        endpoint: i64,
    }
}

impl Connection<'_> {
    /// Whether an active endpoint of one of its platforms has an open delivery of one of its events.
    pub async fn is_awaited(&mut self, tenant: &Tenant) -> Result<bool> {
        let statement = "SELECT EXISTS (
            SELECT 1 FROM lacre_connections c CROSS JOIN lacre_endpoints p CROSS JOIN lacre_deliveries d
            WHERE c.organization = $1 AND c.livemode = $2 AND p.organization = c.platform AND p.livemode = $2
              AND p.is_platform = 1 AND d.endpoint = p.seq AND d.due_at IS NOT NULL AND d.pauses = p.pauses
              AND (SELECT organization FROM lacre_events WHERE seq = d.event) = $1)";
        self.one(statement, &values![&tenant.organization, tenant.livemode]).await
    }

    /// Hides the organization, which must be locked, and deletes all that could still act or be sent to.
    pub async fn start_erasure(&mut self, tenant: &Tenant, now: UnixTime) -> Result<()> {
        let statements = [
            format!("DELETE FROM lacre_sessions WHERE key_hash IN (SELECT hash FROM lacre_keys WHERE {OWN})"),
            "DELETE FROM lacre_sessions WHERE organization = $1 AND (SELECT livemode FROM lacre_keys WHERE hash = key_hash) = $2".into(),
            format!("DELETE FROM lacre_keys WHERE {OWN}"),
            format!("{REMOVE} WHERE {OWN}"),
            format!("DELETE FROM lacre_secrets WHERE endpoint IN (SELECT seq FROM lacre_endpoints WHERE {OWN})"),
            // Its merchants' routes name it, and would reach whoever next has its name.
            "UPDATE lacre_organizations SET version = version % 1000000007 + 1 WHERE livemode = $2
             AND organization IN (SELECT organization FROM lacre_connections WHERE platform = $1 AND livemode = $2)".into(),
            "DELETE FROM lacre_connections WHERE platform = $1 AND livemode = $2".into(),
            format!("DELETE FROM lacre_connections WHERE {OWN}"),
            format!("DELETE FROM lacre_erasures WHERE {OWN}"),
        ];
        for statement in statements {
            self.execute(&statement, &values![&tenant.organization, tenant.livemode]).await?;
        }
        self.list_arrivals(Table::Events).await?;
        let (event, attempt) = (self.new_number(Table::Events).await?, self.new_number(Table::Attempts).await?);
        let endpoint = self.new_number(Table::Endpoints).await?;
        let values = values![&tenant.organization, tenant.livemode, now, event, attempt, endpoint];
        self.execute("INSERT INTO lacre_erasures VALUES ($1, $2, $3, $4, $5, $6)", &values).await.map(drop)
    }

    pub async fn tenants_being_erased(&mut self) -> Result<Vec<Tenant>> {
        self.all("SELECT organization, livemode FROM lacre_erasures", &[]).await
    }

    pub async fn lock_erasure(&mut self, tenant: &Tenant) -> Result<Option<Erasure>> {
        let statement = format!("SELECT * FROM lacre_erasures WHERE {OWN} {}", self.for_update());
        self.first(&statement, &values![&tenant.organization, tenant.livemode]).await
    }

    /// A list of that organization starts after it, so as not to walk what is hidden.
    pub(super) async fn erasure_in_sight(&mut self, sight: Sight<'_>) -> Result<Option<Erasure>> {
        let Some(organization) = sight.organization else { return Ok(None) };
        self.first(&format!("SELECT * FROM lacre_erasures WHERE {OWN}"), &values![organization, sight.livemode]).await
    }

    /// Deletes up to `limit` of the organization's rows of one kind. False if none were left.
    pub async fn erase_some(&mut self, tenant: &Tenant, erasure: &Erasure, limit: usize) -> Result<bool> {
        let up_to = |last: i64| values![&tenant.organization, tenant.livemode, last, limit];
        let statement = format!(
            "SELECT seq FROM lacre_events e {} WHERE {} AND {OWN} AND seq + 0 <= $3 ORDER BY created_at, seq LIMIT $4",
            self.indexed_by("lacre_events_by_organization"),
            self.listed("e")
        );
        let mut events: Vec<i64> = self.all(&statement, &up_to(erasure.last_event)).await?;
        self.keep_first_bytes(&mut events).await?;
        if !events.is_empty() {
            return self.delete_events(&events, Deletion::Erasure).await.map(|()| true);
        }

        let statement = "SELECT event, endpoint FROM lacre_deliveries
                         WHERE owner = $1 AND livemode = $2 AND is_foreign = 1 AND endpoint + 0 <= $3 ORDER BY created_at, event LIMIT $4";
        let sent: Vec<Sent> = self.all(statement, &up_to(erasure.last_endpoint)).await?;
        for (table, endpoint) in [("lacre_deliveries", "endpoint"), ("lacre_attempts", "endpoint + 0")] {
            let sqlite = &format!("DELETE FROM {table} WHERE event = $1 AND {endpoint} = $2");
            let postgres =
                &format!("DELETE FROM {table} USING unnest($1, $2) v (v1, v2) WHERE event = v1 AND {endpoint} = v2");
            let rows = sent.iter().map(|sent| values![sent.event, sent.endpoint]).collect();
            self.execute_each(Bulk { sqlite, postgres }, rows).await?;
        }
        if !sent.is_empty() {
            return Ok(true);
        }

        // A key that was taken afterwards expires later than any that was taken before.
        let statement = format!(
            "DELETE FROM lacre_idempotency WHERE name IN (SELECT name FROM lacre_idempotency WHERE {OWN} AND expires_at <= $3 LIMIT $4) RETURNING 1"
        );
        if self.execute(&statement, &up_to(crate::moment::stored(erasure.erased_at + super::receipts::KEPT))).await? > 0
        {
            return Ok(true);
        }

        let statement = format!("SELECT seq FROM lacre_endpoints WHERE {OWN} AND seq <= $3 LIMIT $4");
        let endpoints: Vec<i64> = self.all(&statement, &up_to(erasure.last_endpoint)).await?;
        for start in ["lacre_endpoints WHERE seq", "lacre_sweeps WHERE endpoint", "lacre_health WHERE endpoint"] {
            self.execute_among(&format!("DELETE FROM {start}"), &endpoints).await?;
        }
        Ok(!endpoints.is_empty())
    }

    /// The organization must be locked. A later erasure of it goes on.
    pub async fn end_erasure(&mut self, tenant: &Tenant, erasure: &Erasure) -> Result<()> {
        let values = values![&tenant.organization, tenant.livemode, erasure.last_event];
        self.execute(&format!("DELETE FROM lacre_erasures WHERE {OWN} AND last_event = $3"), &values).await?;
        let statement = format!(
            "DELETE FROM lacre_organizations WHERE {OWN}
             AND NOT EXISTS (SELECT 1 FROM lacre_endpoints WHERE {OWN}) AND NOT EXISTS (SELECT 1 FROM lacre_connections WHERE {OWN})"
        );
        self.execute(&statement, &values[..2]).await.map(drop)
    }
}
