//! Making, reading, changing and removing endpoints.

use super::endpoint_rules::{check_events, check_headers, check_secret, check_url, new_secret};
use crate::actor::Right;
use crate::db::ops::numbers::Table;
use crate::db::{Connection, Purpose};
use crate::vault::Secrets;
use crate::{
    Actor, Endpoint, EndpointChange, EndpointFilter, EndpointHealth, EndpointStatus, Error, NewEndpoint, Page, Paging,
    Result, ids,
};

impl Actor {
    /// Gives the endpoint and its secret, which is not shown again.
    pub async fn create_endpoint(&self, new: NewEndpoint) -> Result<(Endpoint, String)> {
        self.require(Right::Change)?;
        let (tenant, settings) = (self.tenant()?, &self.sender.0.settings);
        let headers = check_headers(new.headers.into_iter().map(|(name, value)| (name, Some(value))).collect(), &[])?;
        let mut endpoint = Endpoint {
            seq: 0,
            pauses: 0,
            recover_since: None,
            id: ids::new_id("we_"),
            organization: tenant.organization.to_string(),
            livemode: tenant.livemode,
            url: check_url(&settings.addresses, &new.url)?,
            description: ids::check_remark("description", new.description.as_deref().unwrap_or_default())?,
            events: check_events(&new.events)?,
            header_names: headers.iter().map(|(name, _)| name.clone()).collect(),
            is_platform: new.is_platform,
            status: EndpointStatus::Active,
            health: EndpointHealth::default(),
            overlap_until: None,
            created_at: self.sender.now(),
        };
        let secret = new.secret.as_deref().map_or_else(|| Ok(new_secret()), check_secret)?;

        let mut db = self.sender.connect(Purpose::Change).await?;
        db.lock_tenant(&tenant).await?;
        if db.count_endpoints(&tenant).await? >= settings.max_endpoints {
            let message = format!(
                "An organization may have {} endpoints in each mode. Remove one first.",
                settings.max_endpoints
            );
            return Err(Error::refused(400, "endpoint_limit_reached", Some("Organization"), message));
        }
        endpoint.seq = db.new_number(Table::Endpoints).await?;
        db.insert_endpoint(&endpoint).await?;
        self.sender
            .put_secrets(&mut db, &endpoint, &Secrets { signing: vec![(secret.clone().into(), None)], headers })
            .await?;
        self.commit_endpoint(db, &endpoint, "an endpoint was created").await.map(|()| (endpoint, secret))
    }

    /// One endpoint.
    pub async fn endpoint(&self, id: &str) -> Result<Endpoint> {
        self.read().await?.endpoint_with_health(self.sight(), id).await?.ok_or_else(|| missing("id"))
    }

    /// The endpoints, less the removed ones.
    pub async fn endpoints(&self, paging: &Paging) -> Result<Page<Endpoint>> {
        self.search_endpoints(&EndpointFilter::default(), paging).await
    }

    /// Those of them that pass a filter.
    pub async fn search_endpoints(&self, filter: &EndpointFilter, paging: &Paging) -> Result<Page<Endpoint>> {
        let mut db = self.read().await?;
        let cursor = match paging.cursor()? {
            Some((param, id)) => Some(db.endpoint_number(self.sight(), id).await?.ok_or_else(|| missing(param))?),
            None => None,
        };
        Ok(paging.page(db.endpoint_page(self.sight(), filter, paging, cursor).await?))
    }

    /// Making a disabled endpoint active also recovers what it missed.
    pub async fn update_endpoint(&self, id: &str, change: EndpointChange) -> Result<Endpoint> {
        if change.status == Some(EndpointStatus::Disabled) {
            return Err(Error::invalid("status", "must be active or paused. Only the sender disables an endpoint."));
        }
        let url = change.url.map(|url| check_url(&self.sender.0.settings.addresses, &url)).transpose()?;
        let events = change.events.map(|events| check_events(&events)).transpose()?;
        let description = change.description.map(|text| ids::check_remark("description", &text)).transpose()?;
        let (mut db, old) = self.lock_endpoint("id", id).await?;
        let mut new = Endpoint {
            url: url.unwrap_or_else(|| old.url.clone()),
            events: events.unwrap_or_else(|| old.events.clone()),
            description: description.unwrap_or_else(|| old.description.clone()),
            status: change.status.unwrap_or(old.status),
            ..old.clone()
        };
        if let Some(headers) = change.headers {
            let mut secrets = self.sender.secrets(&mut db, &old).await?;
            secrets.headers = check_headers(headers, &secrets.headers)?;
            new.header_names = secrets.headers.iter().map(|(name, _)| name.clone()).collect();
            self.sender.put_secrets(&mut db, &new, &secrets).await?;
        }

        let is_resumed = new.is_active() && !old.is_active();
        if old.is_active() && !new.is_active() {
            new.pauses += 1;
            db.stop_recovery(new.seq).await?;
        }
        if new.pauses > old.pauses || old.events.iter().any(|pattern| !new.events.contains(pattern)) {
            db.start_discarding(new.seq).await?;
        }
        if let Some(since) = new.recover_since.take_if(|_| is_resumed) {
            db.start_recovery(new.seq, since, self.sender.now()).await?;
        }
        if is_resumed || new.url != old.url {
            self.sender.change_health(&mut db, &[new.seq], |_, health| health.forgive()).await?;
        }
        db.update_endpoint(&new).await?;
        let deed = match new.status {
            EndpointStatus::Active if is_resumed => "an endpoint was made active",
            EndpointStatus::Paused if new.status != old.status => "an endpoint was paused",
            _ => "an endpoint was changed",
        };
        self.commit_endpoint(db, &new, deed).await?;
        self.sender.begin_sweeping(new.seq).await;
        self.endpoint(id).await
    }

    /// Discards its open deliveries and forgets its secrets. Its attempts stay in the log.
    pub async fn remove_endpoint(&self, id: &str) -> Result<()> {
        let (mut db, endpoint) = self.lock_endpoint("id", id).await?;
        db.remove_endpoint(endpoint.seq).await?;
        db.stop_recovery(endpoint.seq).await?;
        db.start_discarding(endpoint.seq).await?;
        self.commit_endpoint(db, &endpoint, "an endpoint was removed").await?;
        self.sender.begin_sweeping(endpoint.seq).await;
        Ok(())
    }

    /// Without its health.
    pub(super) async fn find_endpoint(&self, db: &mut Connection<'_>, param: &str, id: &str) -> Result<Endpoint> {
        db.find_endpoint(self.sight(), id).await?.ok_or_else(|| missing(param))
    }

    /// Begins a change to an endpoint. End it with [`commit_endpoint`](Self::commit_endpoint).
    pub(super) async fn lock_endpoint(&self, param: &str, id: &str) -> Result<(Connection<'static>, Endpoint)> {
        self.require(Right::Change)?;
        let mut db = self.sender.connect(Purpose::Change).await?;
        let found = self.find_endpoint(&mut db, param, id).await?;
        db.lock_tenant(&found.tenant()).await?;
        let endpoint = db.endpoint_by_number(found.seq, true).await?.ok_or_else(|| missing(param))?;
        Ok((db, endpoint))
    }

    pub(super) async fn commit_endpoint(&self, db: Connection<'_>, endpoint: &Endpoint, deed: &str) -> Result<()> {
        self.sender.commit_routes(db, &endpoint.tenant()).await?;
        self.log_change(&endpoint.organization, &endpoint.id, deed);
        Ok(())
    }
}

fn missing(param: &str) -> Error {
    Error::missing(param, "webhook endpoint")
}
