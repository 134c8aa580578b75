use crate::actor::Right;
use crate::db::{Connection, Purpose};
use crate::model::tenant::Tenant;
use crate::{Actor, Error, Result, ids};

impl Actor {
    /// From now on the organization's events also go to the platform's platform endpoints.
    pub async fn connect(&self, platform: &str, organization: &str) -> Result<()> {
        let (mut db, platform, merchant) = self.lock_connection(platform, organization).await?;
        db.connect_platform(&merchant, &platform.organization).await?;
        self.sender.commit_routes(db, &merchant).await?;
        self.log_change(&merchant.organization, &platform.organization, "a platform was connected");
        Ok(())
    }

    /// Stops that, and discards the deliveries that are still open.
    pub async fn disconnect(&self, platform: &str, organization: &str) -> Result<()> {
        let (mut db, platform, merchant) = self.lock_connection(platform, organization).await?;
        if !db.disconnect_platform(&merchant, &platform.organization).await? {
            return Ok(());
        }
        let endpoints = db.platform_endpoints(&platform).await?;
        for &endpoint in &endpoints {
            db.start_discarding(endpoint).await?;
        }
        self.sender.commit_routes(db, &merchant).await?;
        self.log_change(&merchant.organization, &platform.organization, "a platform was disconnected");
        for endpoint in endpoints {
            self.sender.begin_sweeping(endpoint).await;
        }
        Ok(())
    }

    /// Whether any organization is connected to this one.
    pub async fn is_platform(&self) -> Result<bool> {
        self.read().await?.has_merchants(&self.tenant()?).await
    }

    /// Gives the platform, then the merchant.
    async fn lock_connection(
        &self,
        platform: &str,
        organization: &str,
    ) -> Result<(Connection<'static>, Tenant, Tenant)> {
        self.require(Right::Administer)?;
        let tenant = |param, name| ids::check_name(param, name).map(|name| Tenant::new(name, self.livemode));
        let (platform, merchant) = (tenant("platform", platform)?, tenant("organization", organization)?);
        if platform == merchant {
            return Err(Error::invalid("organization", "cannot be its own platform."));
        }
        let mut db = self.sender.connect(Purpose::Change).await?;
        db.lock_tenant(&merchant).await.map(|()| (db, platform, merchant))
    }
}
