//! API keys, which are stored only as hashes.

use std::time::Instant;

use lacre::UnixTime;
use tokio::sync::Mutex;

use crate::db::{Row, row};
use crate::{Actor, Error, Mode, Result, Sender, ids};

pub(super) const COLUMNS: &str = "id, hint, organization, livemode, created_at, revoked_at";

/// What is known of an API key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Key {
    /// `key_…`, to revoke it by.
    pub id: String,
    /// Its prefix and last four letters.
    pub hint: String,
    /// `None` for an operator's.
    pub organization: Option<String>,
    /// Whether it sees live or test data.
    pub livemode: bool,
    /// When it was made.
    pub created_at: UnixTime,
    /// When it stopped working.
    pub revoked_at: Option<UnixTime>,
}

/// Requests with one key share a lookup, but only one that began after they arrived, so a
/// revocation in any process takes effect at once.
#[derive(Default)]
pub(crate) struct KeyLookups([Mutex<Option<Lookup>>; 16]);

struct Lookup {
    hash: String,
    began: Instant,
    key: Option<Key>,
}

impl Sender {
    /// Makes a key for one organization, or an operator's. This is the only time that it is seen.
    pub async fn create_key(&self, organization: Option<&str>, mode: Mode) -> Result<String> {
        let organization = organization.map(|name| ids::check_name("organization", name)).transpose()?;
        let prefix = if mode == Mode::Live { "lk_live_" } else { "lk_test_" };
        let key = ids::random(prefix, 32);
        let hint = format!("{prefix}…{}", &key[key.len() - 4..]);
        let (hash, id) = (hash(&key), ids::new_id("key_"));
        let values = row![&hash, &id, &hint, organization, mode == Mode::Live, self.now()];
        self.db().write_one("INSERT INTO lacre_keys VALUES ($1, $2, $3, $4, $5, $6, NULL)", &values).await?;
        Ok(key)
    }

    /// Every key, oldest first.
    pub async fn keys(&self) -> Result<Vec<Key>> {
        let rows =
            self.db().reader().run(&format!("SELECT {COLUMNS} FROM lacre_keys ORDER BY created_at, id"), &[]).await?;
        rows.iter().map(read).collect()
    }

    /// Stops a key, given as itself or by its id, and with it its dashboard sessions.
    pub async fn revoke_key(&self, key_or_id: &str) -> Result<()> {
        let statement =
            "UPDATE lacre_keys SET revoked_at = coalesce(revoked_at, $1) WHERE id = $2 OR hash = $3 RETURNING id";
        let revoked = self.db().write_one(statement, &row![self.now(), key_or_id.trim(), &hash(key_or_id)]).await?;
        if revoked.is_empty() { Err(Error::missing("id", "key")) } else { Ok(()) }
    }

    /// Whose key this is.
    pub async fn authenticate(&self, key: &str) -> Result<Actor> {
        let (arrived, hash) = (Instant::now(), hash(key));
        let mut last = self.0.key_lookups.0[usize::from_str_radix(&hash[..1], 16).unwrap_or(0)].lock().await;
        if !last.as_ref().is_some_and(|last| last.began > arrived && last.hash == hash) {
            let began = Instant::now();
            let row = self
                .db()
                .urgent_reader()
                .first(&format!("SELECT {COLUMNS} FROM lacre_keys WHERE hash = $1"), &row![&hash])
                .await?;
            *last = Some(Lookup { hash, began, key: row.as_ref().map(read).transpose()? });
        }
        self.actor_of(last.as_ref().and_then(|last| last.key.clone()))
    }

    pub(super) fn actor_of(&self, key: Option<Key>) -> Result<Actor> {
        let Key { organization, livemode, .. } =
            key.filter(|key| key.revoked_at.is_none()).ok_or_else(Error::unauthenticated)?;
        Ok(Actor { sender: self.clone(), livemode, is_operator: organization.is_none(), organization })
    }
}

/// Keys are long and random, so a slow hash would add nothing.
pub(super) fn hash(pasted: &str) -> String {
    ids::digest(&[lacre::unquote(pasted).as_bytes()])
}

pub(super) fn read(row: &Row) -> Result<Key> {
    Ok(Key {
        id: row.get(0)?,
        hint: row.get(1)?,
        organization: row.get(2)?,
        livemode: row.flag(3)?,
        created_at: row.time(4)?,
        revoked_at: row.optional_time(5)?,
    })
}
