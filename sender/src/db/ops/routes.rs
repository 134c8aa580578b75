//! What routes an organization's events: its version, its endpoints and its platforms.

use super::secrets::Sealed;
use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::row::{FromRow, row};
use crate::db::value::values;
use crate::model::endpoint::Endpoint;
use crate::model::tenant::Tenant;

row! {
    struct Version {
        version: i64,
    }
}

row! {
    struct Link {
        platform: String,
    }
}

impl Connection<'_> {
    /// Gives the organization a new version, and locks it until the commit. Every change to its
    /// endpoints or connections starts here.
    pub async fn lock_tenant(&mut self, tenant: &Tenant) -> Result<()> {
        let statement = "INSERT INTO lacre_organizations VALUES ($1, $2, $3)
                         ON CONFLICT (organization, livemode) DO UPDATE SET version = excluded.version";
        self.execute(statement, &values![&tenant.organization, tenant.livemode, rand::random::<i64>()]).await.map(drop)
    }

    /// One that has never had an endpoint or a platform has none.
    pub async fn versions(&mut self, tenants: &[Tenant]) -> Result<Vec<(Tenant, Version)>> {
        self.of_tenants("t.*", "lacre_organizations t", "TRUE", tenants).await
    }

    pub async fn platforms(&mut self, tenants: &[Tenant]) -> Result<Vec<(Tenant, Link)>> {
        self.of_tenants("t.*", "lacre_connections t", "TRUE", tenants).await
    }

    /// Less the removed ones, and without their health.
    pub async fn endpoints_with_secrets(&mut self, tenants: &[Tenant]) -> Result<Vec<(Endpoint, Sealed)>> {
        let (columns, tables) = ("t.*, s.sealed_by, s.secrets", "lacre_endpoints t CROSS JOIN lacre_secrets s");
        self.of_tenants(columns, tables, "s.endpoint = t.seq", tenants).await
    }

    pub async fn connect_platform(&mut self, merchant: &Tenant, platform: &str) -> Result<()> {
        let statement = "INSERT INTO lacre_connections (organization, livemode, platform) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        self.execute(statement, &values![&merchant.organization, merchant.livemode, platform]).await.map(drop)
    }

    /// False if it was not connected.
    pub async fn disconnect_platform(&mut self, merchant: &Tenant, platform: &str) -> Result<bool> {
        let statement =
            "DELETE FROM lacre_connections WHERE organization = $1 AND livemode = $2 AND platform = $3 RETURNING 1";
        Ok(self.execute(statement, &values![&merchant.organization, merchant.livemode, platform]).await? > 0)
    }

    /// Whether any organization is connected to it.
    pub async fn has_merchants(&mut self, platform: &Tenant) -> Result<bool> {
        let statement = "SELECT EXISTS (SELECT 1 FROM lacre_connections WHERE platform = $1 AND livemode = $2)";
        self.one(statement, &values![&platform.organization, platform.livemode]).await
    }

    async fn of_tenants<T: FromRow>(
        &mut self,
        columns: &str,
        tables: &str,
        join: &str,
        tenants: &[Tenant],
    ) -> Result<Vec<T>> {
        let sqlite =
            &format!("SELECT {columns} FROM {tables} WHERE {join} AND t.organization = $1 AND t.livemode = $2");
        let postgres = &format!(
            "SELECT {columns} FROM unnest($1, $2) wanted (name, mode), {tables}
             WHERE {join} AND t.organization = wanted.name AND t.livemode = wanted.mode"
        );
        let rows = tenants.iter().map(|tenant| values![&tenant.organization, tenant.livemode]);
        self.all_of_each(Bulk { sqlite, postgres }, rows.collect()).await
    }
}
