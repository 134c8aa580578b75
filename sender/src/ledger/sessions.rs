//! Dashboard sessions. Each stands for a key, and is stored only as a hash.

use std::time::Duration;

use super::keys::{COLUMNS, hash, read};
use crate::db::row;
use crate::{Actor, Result, Sender, ids};

pub(crate) const SESSION_LIFE: Duration = Duration::from_secs(12 * 60 * 60);

impl Sender {
    /// Gives the session's token.
    pub(crate) async fn sign_in(&self, key: &str) -> Result<String> {
        self.authenticate(key).await?;
        let token = ids::random("", 43);
        let (token_hash, key_hash) = (hash(&token), hash(key));
        self.db()
            .write_one(
                "INSERT INTO lacre_sessions VALUES ($1, $2, $3)",
                &row![&token_hash, &key_hash, self.now() + SESSION_LIFE],
            )
            .await?;
        Ok(token)
    }

    pub(crate) async fn resume_session(&self, token: &str) -> Result<Actor> {
        let statement = format!(
            "SELECT {COLUMNS} FROM lacre_keys WHERE hash = (SELECT key_hash FROM lacre_sessions WHERE hash = $1 AND expires_at > $2)"
        );
        let row = self.db().reader().first(&statement, &row![&hash(token), self.now()]).await?;
        self.actor_of(row.as_ref().map(read).transpose()?)
    }

    pub(crate) async fn sign_out(&self, token: &str) -> Result<()> {
        self.db().write_one("DELETE FROM lacre_sessions WHERE hash = $1", &row![&hash(token)]).await.map(drop)
    }
}
