//! Erasing an organization.

use crate::actor::Right;
use crate::db::Purpose;
use crate::model::tenant::Tenant;
use crate::{Actor, Error, Result, Sender, ids};

/// How much is deleted before the caller is answered.
const FIRST_STEPS: usize = 12;
const FIRST_STEP_ROWS: usize = 32;

impl Actor {
    /// Erases all that is the organization's in this mode: events, endpoints, attempts, keys and connections.
    /// It is all gone from every query at once. False if the running loop has yet to delete some of it.
    ///
    /// Unless `is_forced`, it is refused while a platform still awaits one of the organization's events.
    pub async fn erase_organization(&self, organization: &str, is_forced: bool) -> Result<bool> {
        self.require(Right::Administer)?;
        let (sender, tenant) =
            (&self.sender, Tenant::new(ids::check_name("organization", organization)?, self.livemode));
        if self.organization.as_deref().is_some_and(|acted_for| *acted_for != *tenant.organization) {
            return Err(Error::invalid("Organization", "must be left out, or be the organization to erase."));
        }
        if !is_forced && self.read().await?.is_awaited(&tenant).await? {
            let message = "A platform still awaits one of its events. Wait for that, or pass force=true to drop it.";
            return Err(Error::refused(409, "deliveries_open", Some("organization"), message));
        }
        let mut db = sender.connect(Purpose::Change).await?;
        db.lock_tenant(&tenant).await?;
        db.start_erasure(&tenant, sender.now()).await?;
        sender.commit_routes(db, &tenant).await?;
        self.log_change(&tenant.organization, &tenant.organization, "an organization is being erased");
        for _ in 0..FIRST_STEPS {
            if matches!(sender.erase_step(&tenant, FIRST_STEP_ROWS).await, Ok(false)) {
                return Ok(true);
            }
        }
        sender.0.has_chores.notify_one();
        Ok(false)
    }

    /// Whether rows of the organization are still being deleted.
    pub(crate) async fn is_being_erased(&self, organization: &str) -> Result<bool> {
        Ok(self.read().await?.tenants_being_erased().await?.contains(&Tenant::new(organization, self.livemode)))
    }
}

impl Sender {
    /// Deletes up to so many rows, and says whether there may be more.
    pub(crate) async fn erase_step(&self, tenant: &Tenant, limit: usize) -> Result<bool> {
        let mut db = self.connect(Purpose::Change).await?;
        let Some(erasure) = db.lock_erasure(tenant).await? else { return Ok(false) };
        if db.erase_some(tenant, &erasure, limit).await? {
            return db.commit().await.map(|()| true);
        }
        drop(db);
        if !self.0.db.forget_deleted().await? {
            return Ok(true);
        }
        let mut db = self.connect(Purpose::Change).await?;
        db.lock_tenant(tenant).await?;
        db.end_erasure(tenant, &erasure).await?;
        self.commit_routes(db, tenant).await?;
        tracing::info!(organization = &*tenant.organization, livemode = tenant.livemode, "an organization was erased");
        Ok(false)
    }
}
