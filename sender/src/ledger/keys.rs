//! API keys.

use crate::actor::Right;
use crate::db::Purpose;
use crate::db::ops::keys::Portal;
use crate::{Actor, Error, Key, Mode, NewKey, Page, Paging, Result, Scope, Sender, ids};

impl Sender {
    /// Makes a key with every right, for one organization or for an operator. This is the only time that it is seen.
    pub async fn create_key(&self, organization: Option<&str>, mode: Mode) -> Result<String> {
        self.create_key_with(organization, mode, NewKey::default()).await.map(|(_, secret)| secret)
    }

    /// The same, with a label, a scope or an end. Gives what is known of the key, and the key itself.
    pub async fn create_key_with(&self, organization: Option<&str>, mode: Mode, new: NewKey) -> Result<(Key, String)> {
        let organization = organization.map(|name| ids::check_name("organization", name)).transpose()?;
        if organization.is_some() && new.scope == Scope::Publish {
            return Err(Error::invalid("scope", "must be full or read. Only an operator's key may publish."));
        }
        if new.expires_at.is_some_and(|end| end <= self.now()) {
            return Err(Error::invalid("expires_at", "must be in the future."));
        }
        let prefix = if mode == Mode::Live { "lk_live_" } else { "lk_test_" };
        let secret = ids::random(prefix, 32);
        let key = Key {
            id: ids::new_id("key_"),
            hint: format!("{prefix}…{}", &secret[secret.len() - 4..]),
            label: ids::check_remark("label", new.label.as_deref().unwrap_or_default())?,
            organization: organization.map(str::to_owned),
            livemode: mode == Mode::Live,
            scope: new.scope,
            created_at: self.now(),
            expires_at: new.expires_at,
            revoked_at: None,
        };
        let mut db = self.connect(Purpose::Change).await?;
        db.insert_key(&ids::token_hash(&secret), &key).await?;
        db.commit().await.map(|()| (key, secret))
    }

    /// Every key, oldest first.
    pub async fn keys(&self) -> Result<Vec<Key>> {
        self.connect(Purpose::Read).await?.all_keys().await
    }

    /// Stops a key, given as itself or by its id, and with it its dashboard sessions and portal links.
    pub async fn revoke_key(&self, key_or_id: &str) -> Result<()> {
        let mut db = self.connect(Purpose::Change).await?;
        let revoked = db.revoke_key(key_or_id.trim(), &ids::token_hash(key_or_id), self.now()).await?;
        revoked.ok_or_else(|| Error::missing("id", "key"))?;
        db.commit().await
    }

    /// Whose key this is. For an organization's key, each call counts toward its rate limit.
    pub async fn authenticate(&self, key: &str) -> Result<Actor> {
        let key = self.0.keys.look_up(&self.0.db, ids::token_hash(key)).await?;
        self.actor_of(key.as_deref(), Portal::default())
    }

    /// An operator whose key has worked here before, with no lookup: the publish's own commit checks it.
    pub(crate) fn trusted_publisher(&self, key: &str) -> Option<Actor> {
        let key = self.0.keys.remembered_operator(&ids::token_hash(key));
        Some(Actor { is_taken_on_trust: true, ..self.actor_of(key.as_deref(), Portal::default()).ok()? })
    }

    pub(super) fn actor_of(&self, key: Option<&Key>, portal: Portal) -> Result<Actor> {
        let key = key.filter(|key| key.works_at(self.now())).ok_or_else(Error::unauthenticated)?;
        let organization = portal.portal_organization.or_else(|| key.organization.clone());
        if let Some((organization, limit)) = organization.as_deref().zip(self.0.settings.rate_limit)
            && !self.0.rates.admits(organization, limit, self.now())
        {
            return Err(Error::too_many(&format!("This organization may make {limit} requests a second.")));
        }
        Ok(Actor {
            sender: self.clone(),
            livemode: key.livemode,
            is_operator: organization.is_none(),
            organization,
            scope: portal.portal_scope.unwrap_or(key.scope),
            key: Some(key.id.as_str().into()),
            is_taken_on_trust: false,
        })
    }
}

impl Actor {
    /// Makes a key for the organization that this operator acts for. Gives what is known of it, and the key itself.
    pub async fn create_key(&self, new: NewKey) -> Result<(Key, String)> {
        let (organization, mode) = (self.administered()?, if self.livemode { Mode::Live } else { Mode::Test });
        let (key, secret) = self.sender.create_key_with(Some(organization), mode, new).await?;
        self.log_change(organization, &key.id, "a key was created");
        Ok((key, secret))
    }

    /// One of that organization's keys.
    pub async fn key(&self, id: &str) -> Result<Key> {
        self.find_key("id", id).await
    }

    /// That organization's keys, less the revoked ones.
    pub async fn keys(&self, paging: &Paging) -> Result<Page<Key>> {
        self.administered()?;
        let cursor = match paging.cursor()? {
            Some((param, id)) => Some(self.find_key(param, id).await?),
            None => None,
        };
        Ok(paging.page(self.read().await?.key_page(self.sight(), paging, cursor.as_ref()).await?))
    }

    /// Stops one of that organization's keys, and its sessions.
    pub async fn revoke_key(&self, id: &str) -> Result<()> {
        let key = self.key(id).await?;
        self.sender.revoke_key(&key.id).await?;
        self.log_change(self.administered()?, &key.id, "a key was revoked");
        Ok(())
    }

    /// The organization that this actor acts for as an operator with every right.
    pub(super) fn administered(&self) -> Result<&str> {
        self.require(Right::Administer)?;
        self.organization.as_deref().ok_or_else(|| Error::required("Organization"))
    }

    async fn find_key(&self, param: &str, id: &str) -> Result<Key> {
        self.administered()?;
        self.read().await?.find_key(self.sight(), id).await?.ok_or_else(|| Error::missing(param, "key"))
    }
}
