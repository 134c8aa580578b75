//! API keys and dashboard sessions. Each is stored only as a hash.

use lacre::UnixTime;

use crate::Result;
use crate::db::connection::{Bulk, Connection};
use crate::db::query::Query;
use crate::db::row::{from_row, row};
use crate::db::value::values;
use crate::model::key::{Key, Scope};
use crate::model::page::Paging;
use crate::model::tenant::Sight;

from_row!(Key { id, hint, label, organization, livemode, scope, created_at, expires_at, revoked_at });

row! {
    /// What a portal's session is narrowed to. Any other has its key's rights.
    #[derive(Default)]
    struct Portal {
        portal_organization: Option<String>,
        portal_scope: Option<Scope>,
    }
}

impl Connection<'_> {
    pub async fn insert_key(&mut self, hash: &str, key: &Key) -> Result<()> {
        let row = values![
            hash,
            &key.id,
            &key.hint,
            key.label.as_ref(),
            key.organization.as_ref(),
            key.livemode,
            key.scope.as_str(),
            key.created_at,
            key.expires_at
        ];
        self.insert(
            "lacre_keys",
            "hash, id, hint, label, organization, livemode, scope, created_at, expires_at",
            vec![row],
        )
        .await
    }

    pub async fn key_by_hash(&mut self, hash: &str) -> Result<Option<Key>> {
        self.first("SELECT * FROM lacre_keys WHERE hash = $1", &values![hash]).await
    }

    /// Those of the ids whose keys are not revoked.
    pub async fn unrevoked_keys(&mut self, ids: &[&str]) -> Result<Vec<String>> {
        let bulk = Bulk {
            sqlite: "SELECT id FROM lacre_keys WHERE id = $1 AND revoked_at IS NULL",
            postgres: "SELECT id FROM lacre_keys WHERE id = ANY($1) AND revoked_at IS NULL",
        };
        self.all_of_each(bulk, ids.iter().map(|&id| values![id]).collect()).await
    }

    /// Oldest first.
    pub async fn all_keys(&mut self) -> Result<Vec<Key>> {
        self.all("SELECT * FROM lacre_keys ORDER BY created_at, id", &[]).await
    }

    pub async fn find_key(&mut self, sight: Sight<'_>, id: &str) -> Result<Option<Key>> {
        let mut query = Query::new("SELECT * FROM lacre_keys k");
        query.and_owned(sight, "k", "organization");
        query.and_value("k.id =", id.trim());
        query.first(self).await
    }

    /// Those that are not revoked, nearest to the cursor first, and one too many if there are more.
    pub async fn key_page(&mut self, sight: Sight<'_>, paging: &Paging, cursor: Option<&Key>) -> Result<Vec<Key>> {
        let mut query = Query::new("SELECT * FROM lacre_keys k");
        query.and_owned(sight, "k", "organization");
        query.and("k.revoked_at IS NULL");
        query.page(paging, ["k.created_at", "k.id"], cursor.map(|key| values![key.created_at, &key.id]));
        query.all(self).await
    }

    /// Gives its id, if there is such a key.
    pub async fn revoke_key(&mut self, id: &str, hash: &str, now: UnixTime) -> Result<Option<String>> {
        let statement =
            "UPDATE lacre_keys SET revoked_at = coalesce(revoked_at, $3) WHERE id = $1 OR hash = $2 RETURNING id";
        self.first(statement, &values![id, hash, now]).await
    }

    /// With a portal, it is a link, which must be traded for a session.
    pub async fn insert_session(
        &mut self,
        hash: &str,
        key_id: &str,
        portal: &Portal,
        expires_at: UnixTime,
    ) -> Result<()> {
        let statement = "INSERT INTO lacre_sessions (hash, key_hash, expires_at, organization, scope, is_link)
                         SELECT $1, hash, $3, $4, $5, $6 FROM lacre_keys WHERE id = $2";
        let (organization, scope) = (portal.portal_organization.as_ref(), portal.portal_scope.map(Scope::as_str));
        self.execute(statement, &values![hash, key_id, expires_at, organization, scope, organization.is_some()])
            .await
            .map(drop)
    }

    pub async fn session(&mut self, hash: &str, is_link: bool, now: UnixTime) -> Result<Option<(Key, Portal)>> {
        let statement = "SELECT k.*, s.organization AS portal_organization, s.scope AS portal_scope
                         FROM lacre_sessions s CROSS JOIN lacre_keys k
                         WHERE s.hash = $1 AND s.is_link = $2 AND s.expires_at > $3 AND k.hash = s.key_hash";
        self.first(statement, &values![hash, is_link, now]).await
    }

    /// Turns a link into a session under a new hash. False if it was used already.
    pub async fn trade_link(&mut self, link_hash: &str, session_hash: &str, expires_at: UnixTime) -> Result<bool> {
        let statement = "UPDATE lacre_sessions SET hash = $2, expires_at = $3, is_link = 0 WHERE hash = $1 AND is_link = 1 RETURNING 1";
        Ok(self.execute(statement, &values![link_hash, session_hash, expires_at]).await? > 0)
    }

    pub async fn delete_session(&mut self, hash: &str) -> Result<()> {
        self.execute("DELETE FROM lacre_sessions WHERE hash = $1", &values![hash]).await.map(drop)
    }
}
