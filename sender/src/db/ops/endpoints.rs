//! Endpoints. A removed one keeps its row, since its deliveries and attempts name it.

use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::query::Query;
use crate::db::row::from_row;
use crate::db::value::values;
use crate::model::endpoint::{Endpoint, EndpointFilter, EndpointHealth};
use crate::model::page::Paging;
use crate::model::tenant::{Sight, Tenant};
use crate::model::views::to_json;

from_row!(Endpoint {
    seq, pauses, recover_since, id, organization, livemode, url, description, events, header_names, is_platform, status,
    overlap_until, created_at; health: EndpointHealth::default()
});
from_row!(EndpointHealth { failing_since, last_success_at, last_failure_at, open_deliveries });

const WITH_HEALTH: &str = "
    SELECT p.*, h.failing_since, h.last_success_at, h.last_failure_at,
      CASE WHEN p.status = 'active'
        THEN (SELECT count(*) FROM lacre_deliveries WHERE endpoint = p.seq AND due_at IS NOT NULL) ELSE 0
      END AS open_deliveries
    FROM lacre_endpoints p LEFT JOIN lacre_health h ON h.endpoint = p.seq";

pub(super) const REMOVE: &str =
    "UPDATE lacre_endpoints SET status = 'removed', pauses = pauses + 1, header_names = '[]'";

impl Connection<'_> {
    pub async fn insert_endpoint(&mut self, new: &Endpoint) -> Result<()> {
        let columns = "seq, id, organization, livemode, is_platform, created_at, url, events, status";
        let row =
            values![new.seq, &new.id, &new.organization, new.livemode, new.is_platform, new.created_at, "", "", ""];
        self.insert("lacre_endpoints", columns, vec![row]).await?;
        self.insert("lacre_health", "endpoint", vec![values![new.seq]]).await?;
        self.update_endpoint(new).await
    }

    pub async fn update_endpoint(&mut self, endpoint: &Endpoint) -> Result<()> {
        let statement =
            "UPDATE lacre_endpoints SET url = $2, events = $3, status = $4, description = $5, header_names = $6,
                           overlap_until = $7, pauses = $8, recover_since = $9 WHERE seq = $1";
        let (events, header_names) = (to_json(&endpoint.events), to_json(&endpoint.header_names));
        let values = values![
            endpoint.seq,
            &endpoint.url,
            &events,
            endpoint.status.as_str(),
            endpoint.description.as_ref(),
            &header_names,
            endpoint.overlap_until,
            endpoint.pauses,
            endpoint.recover_since
        ];
        self.execute(statement, &values).await.map(drop)
    }

    /// Also forgets its secrets.
    pub async fn remove_endpoint(&mut self, endpoint: i64) -> Result<()> {
        self.execute_among(&format!("{REMOVE} WHERE seq"), &[endpoint]).await?;
        self.execute_among("DELETE FROM lacre_secrets WHERE endpoint", &[endpoint]).await
    }

    pub async fn count_endpoints(&mut self, tenant: &Tenant) -> Result<usize> {
        let statement =
            "SELECT count(*) FROM lacre_endpoints WHERE organization = $1 AND livemode = $2 AND status <> 'removed'";
        self.one(statement, &values![&tenant.organization, tenant.livemode]).await
    }

    /// Without its health.
    pub async fn find_endpoint(&mut self, sight: Sight<'_>, id: &str) -> Result<Option<Endpoint>> {
        let mut query = in_sight("SELECT * FROM lacre_endpoints p", sight);
        query.and_value("p.id =", id.trim());
        query.first(self).await
    }

    /// Without its health. With `is_locked`, publishers who saw it inactive commit first.
    pub async fn endpoint_by_number(&mut self, endpoint: i64, is_locked: bool) -> Result<Option<Endpoint>> {
        let lock = if is_locked { self.for_update() } else { "" };
        let statement = format!("SELECT * FROM lacre_endpoints WHERE seq = $1 AND status <> 'removed' {lock}");
        self.first(&statement, &values![endpoint]).await
    }

    pub async fn endpoint_with_health(&mut self, sight: Sight<'_>, id: &str) -> Result<Option<Endpoint>> {
        let mut query = in_sight(WITH_HEALTH, sight);
        query.and_value("p.id =", id.trim());
        Ok(query.first(self).await?.map(with_health))
    }

    /// Of a removed endpoint too.
    pub async fn endpoint_number(&mut self, sight: Sight<'_>, id: &str) -> Result<Option<i64>> {
        let mut query = Query::new("SELECT seq FROM lacre_endpoints p");
        query.and_owned(sight, "p", "organization");
        query.and_value("p.id =", id.trim());
        query.first(self).await
    }

    /// Nearest to the cursor first, and one too many if there are more.
    pub async fn endpoint_page(
        &mut self,
        sight: Sight<'_>,
        filter: &EndpointFilter,
        paging: &Paging,
        cursor: Option<i64>,
    ) -> Result<Vec<Endpoint>> {
        let mut query = in_sight(WITH_HEALTH, sight);
        query.and_some("p.status =", filter.status.map(|status| status.as_str()));
        if filter.is_failing {
            query.and("h.failing_since IS NOT NULL");
        }
        if let Some(text) = &filter.text {
            let (position, text) = (self.either("instr", "strpos"), query.bind(text));
            query.and(&format!(
                "{position}(lower(p.id || ' ' || p.url || ' ' || coalesce(p.description, '')), lower({text})) > 0"
            ));
        }
        query.page(paging, ["p.seq"], cursor.map(|seq| values![seq]));
        Ok(query.all(self).await?.into_iter().map(with_health).collect())
    }

    /// Without their health, whose count of open deliveries costs as much as their backlogs.
    pub async fn newest_endpoints(&mut self, sight: Sight<'_>) -> Result<Vec<Endpoint>> {
        let mut query = in_sight("SELECT * FROM lacre_endpoints p", sight);
        query.page(&Paging { limit: 100, ..Paging::default() }, ["p.seq"], None);
        query.all(self).await
    }

    /// The platform endpoints of an organization.
    pub async fn platform_endpoints(&mut self, platform: &Tenant) -> Result<Vec<i64>> {
        let statement = "SELECT seq FROM lacre_endpoints
                         WHERE organization = $1 AND livemode = $2 AND is_platform = 1 AND status = 'active' ORDER BY seq";
        self.all(statement, &values![&platform.organization, platform.livemode]).await
    }

    /// Those of the endpoints that are not active, and that nobody can make so before the commit.
    /// Only their deliveries may be discarded: a recovery that ran meanwhile would miss them.
    pub async fn hold_inactive(&mut self, endpoints: &[i64]) -> Result<Vec<i64>> {
        let bulk = Bulk {
            sqlite: "SELECT seq FROM lacre_endpoints WHERE seq = $1 AND status <> 'active'",
            postgres: "SELECT seq FROM lacre_endpoints WHERE seq = ANY($1) AND status <> 'active' FOR KEY SHARE SKIP LOCKED",
        };
        self.all_of_each(bulk, endpoints.iter().map(|&endpoint| values![endpoint]).collect()).await
    }
}

fn in_sight<'a>(start: &str, sight: Sight<'a>) -> Query<'a> {
    let mut query = Query::new(start);
    query.and("p.status <> 'removed'");
    query.and_owned(sight, "p", "organization");
    query
}

fn with_health((endpoint, health): (Endpoint, EndpointHealth)) -> Endpoint {
    Endpoint { health, ..endpoint }
}
