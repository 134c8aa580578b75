//! The one place where an endpoint's secrets stand. A removed endpoint has no row here.

use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::row;
use crate::db::value::values;

row! {
    /// As the vault left them.
    #[derive(Clone)]
    struct Sealed {
        /// The id of the encryption key. With none, they are readable.
        sealed_by: Option<String>,
        secrets: String,
    }
}

row! {
    struct Holder {
        seq: i64,
        id: String,
    }
}

impl Connection<'_> {
    pub async fn secrets(&mut self, endpoint: i64) -> Result<Option<Sealed>> {
        self.first("SELECT sealed_by, secrets FROM lacre_secrets WHERE endpoint = $1", &values![endpoint]).await
    }

    pub async fn put_secrets(&mut self, secrets: &[(i64, Sealed)]) -> Result<()> {
        const REPLACE: &str =
            "ON CONFLICT (endpoint) DO UPDATE SET sealed_by = excluded.sealed_by, secrets = excluded.secrets";
        let sqlite = &format!("INSERT INTO lacre_secrets VALUES ($1, $2, $3) {REPLACE}");
        let postgres = &format!("INSERT INTO lacre_secrets SELECT * FROM unnest($1, $2, $3) {REPLACE}");
        let rows =
            secrets.iter().map(|(endpoint, sealed)| values![*endpoint, sealed.sealed_by.as_ref(), &sealed.secrets]);
        self.execute_each(Bulk { sqlite, postgres }, rows.collect()).await
    }

    /// The ids of the keys that have sealed something.
    pub async fn sealing_keys(&mut self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT sealed_by FROM lacre_secrets WHERE sealed_by IS NOT NULL", &[]).await
    }

    /// The next few that this key did not seal, locked.
    pub async fn secrets_not_sealed_by(&mut self, key_id: &str, after: i64) -> Result<Vec<(Holder, Sealed)>> {
        let statement = format!(
            "SELECT endpoint AS seq, (SELECT id FROM lacre_endpoints WHERE seq = s.endpoint) AS id, sealed_by, secrets
             FROM lacre_secrets s WHERE endpoint > $2 AND coalesce(sealed_by, '') <> $1 ORDER BY endpoint LIMIT 500 {}",
            self.for_update()
        );
        self.all(&statement, &values![key_id, after]).await
    }

    /// When SQLite moves a row within a page, its old bytes may stay there. Emptying a table zeroes
    /// its pages whole, so this empties and refills the two that have held readable secrets.
    pub async fn rewrite_secrets(&mut self) -> Result<()> {
        for table in self.either(&["lacre_secrets", "lacre_endpoints"][..], &[]) {
            let rewrite = format!(
                "CREATE TEMP TABLE lacre_copy AS SELECT * FROM {table}; DELETE FROM {table};
                 INSERT INTO {table} SELECT * FROM lacre_copy; DROP TABLE lacre_copy"
            );
            self.script(&rewrite).await?;
        }
        Ok(())
    }
}
