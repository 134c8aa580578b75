//! Dashboard sessions and portal links. Each stands for a key, and ends with it.

use std::time::Duration;

use lacre::UnixTime;

use crate::actor::Right;
use crate::db::Purpose;
use crate::db::ops::keys::Portal;
use crate::{Actor, Error, Result, Scope, Sender, ids};

pub(crate) const SESSION_LIFE: Duration = Duration::from_secs(12 * 60 * 60);
const LINK_LIFE: Duration = Duration::from_secs(10 * 60);

/// Opens the dashboard for one organization, once, with no key.
#[derive(Clone)]
#[non_exhaustive]
pub struct PortalLink {
    /// Where to send the merchant's browser. It is a secret until it is used.
    pub url: String,
    /// Ten minutes after it was made.
    pub expires_at: UnixTime,
}

impl Actor {
    /// For the organization that this operator acts for. It needs [`public_url`](crate::Settings::public_url),
    /// and an actor from [`Sender::authenticate`], since the session ends with that key.
    pub async fn create_portal_link(&self, scope: Scope) -> Result<PortalLink> {
        let base = self.sender.0.settings.public_url.as_deref();
        self.portal_link_at(base.ok_or_else(|| Error::Setup("a portal link needs the public URL".into()))?, scope).await
    }

    /// `base` is the dashboard's address.
    pub(crate) async fn portal_link_at(&self, base: &str, scope: Scope) -> Result<PortalLink> {
        let organization = self.administered()?;
        if scope == Scope::Publish {
            return Err(Error::invalid("scope", "must be full or read."));
        }
        let portal = Portal { portal_organization: Some(organization.to_owned()), portal_scope: Some(scope) };
        let (token, expires_at) = self.start_session(&portal, LINK_LIFE).await?;
        self.log_change(organization, scope.as_str(), "a portal link was created");
        Ok(PortalLink { url: format!("{}/portal/{token}", base.trim_end_matches('/')), expires_at })
    }

    async fn start_session(&self, portal: &Portal, life: Duration) -> Result<(String, UnixTime)> {
        let (key, token) = (self.key.as_deref().ok_or_else(Error::unauthenticated)?, ids::random("", 43));
        let (mut db, expires_at) = (self.sender.connect(Purpose::Change).await?, self.sender.now() + life);
        db.insert_session(&ids::token_hash(&token), key, portal, expires_at).await?;
        db.commit().await.map(|()| (token, expires_at))
    }
}

impl Sender {
    /// Gives the session's token.
    pub(crate) async fn sign_in(&self, key: &str) -> Result<String> {
        let actor = self.authenticate(key).await?;
        actor.require(Right::Read)?;
        actor.start_session(&Portal::default(), SESSION_LIFE).await.map(|(token, _)| token)
    }

    /// Who a link would let in. This does not use it up.
    pub(crate) async fn preview_link(&self, link_token: &str) -> Result<Actor> {
        self.actor_by_token(link_token, true).await
    }

    /// Uses a link up, and gives the session's token.
    pub(crate) async fn follow_link(&self, link_token: &str) -> Result<String> {
        self.preview_link(link_token).await?;
        let (mut db, token) = (self.connect(Purpose::Change).await?, ids::random("", 43));
        if !db.trade_link(&ids::token_hash(link_token), &ids::token_hash(&token), self.now() + SESSION_LIFE).await? {
            return Err(Error::unauthenticated());
        }
        db.commit().await.map(|()| token)
    }

    pub(crate) async fn resume_session(&self, token: &str) -> Result<Actor> {
        self.actor_by_token(token, false).await
    }

    pub(crate) async fn sign_out(&self, token: &str) -> Result<()> {
        let mut db = self.connect(Purpose::Change).await?;
        db.delete_session(&ids::token_hash(token)).await?;
        db.commit().await
    }

    async fn actor_by_token(&self, token: &str, is_link: bool) -> Result<Actor> {
        let found = self.connect(Purpose::Read).await?.session(&ids::token_hash(token), is_link, self.now()).await?;
        let (key, portal) = found.ok_or_else(Error::unauthenticated)?;
        self.actor_of(Some(&key), portal)
    }
}
