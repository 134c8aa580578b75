//! Each endpoint's [`Health`].

use lacre::UnixTime;
use lacre::send::Health;

use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::{from_row, row};
use crate::db::value::values;

row! {
    struct Review {
        endpoint: i64,
        /// When the health next calls for a change.
        review_at: Option<UnixTime>,
    }
}

row! {
    struct Unhealthy {
        failing: i64,
        disabled: i64,
    }
}

from_row!(Health {
    last_success_at,
    last_failure_at,
    failing_since,
    counted_since,
    gone_since,
    first_refused,
    has_refused_another,
    oldest_refused_at,
    is_announced
});

impl Connection<'_> {
    /// Locked, in the one order that every process uses.
    pub async fn lock_health(&mut self, endpoints: &[i64]) -> Result<Vec<(Review, Health)>> {
        let bulk = Bulk {
            sqlite: "SELECT * FROM lacre_health WHERE endpoint = $1",
            postgres: "SELECT * FROM lacre_health WHERE endpoint = ANY($1) ORDER BY endpoint FOR UPDATE",
        };
        self.all_of_each(bulk, endpoints.iter().map(|&endpoint| values![endpoint]).collect()).await
    }

    pub async fn update_health(&mut self, updates: &[(Review, Health)]) -> Result<()> {
        const UPDATE: &str = "UPDATE lacre_health SET (review_at, last_success_at, last_failure_at, failing_since,
            counted_since, gone_since, first_refused, has_refused_another, oldest_refused_at, is_announced)";
        let sqlite = &format!("{UPDATE} = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11) WHERE endpoint = $1");
        let postgres = &format!(
            "{UPDATE} = (v2, v3, v4, v5, v6, v7, v8, v9, v10, v11)
             FROM unnest($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) v (v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11)
             WHERE endpoint = v1"
        );
        let rows = updates.iter().map(|(review, health)| {
            values![
                review.endpoint,
                review.review_at,
                health.last_success_at,
                health.last_failure_at,
                health.failing_since,
                health.counted_since,
                health.gone_since,
                health.first_refused,
                health.has_refused_another,
                health.oldest_refused_at,
                health.is_announced
            ]
        });
        self.execute_each(Bulk { sqlite, postgres }, rows.collect()).await
    }

    pub async fn due_reviews(&mut self, now: UnixTime, limit: usize) -> Result<Vec<i64>> {
        let statement = "SELECT endpoint FROM lacre_health WHERE review_at <= $1 ORDER BY review_at LIMIT $2";
        self.all(statement, &values![now, limit]).await
    }

    pub async fn count_unhealthy(&mut self) -> Result<Unhealthy> {
        let statement = "SELECT count(*) FILTER (WHERE status = 'active') AS failing,
                           count(*) FILTER (WHERE status = 'disabled') AS disabled
                         FROM lacre_endpoints CROSS JOIN lacre_health
                         WHERE endpoint = seq AND (failing_since IS NOT NULL OR status = 'disabled')";
        self.one(statement, &[]).await
    }
}
