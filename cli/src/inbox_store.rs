//! Opens the database of an inbox.

use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lacre::receive::STORE_TIMEOUT_MILLIS;
use lacre::unquote;
use lacre_receiver::SqlStore;
use sqlx::postgres::PgPoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{Postgres, Sqlite, SqlitePool};

pub enum InboxStore {
    Postgres(SqlStore<Postgres>),
    Sqlite(SqlStore<Sqlite>),
}

impl InboxStore {
    /// Unless `is_ours`, the database is an app's, in which nothing may be made or moved.
    pub async fn open(location: &str, is_ours: bool) -> Result<Self> {
        let location = unquote(location);
        let scheme = location.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        let file = match scheme.as_deref() {
            Some("postgres" | "postgresql") => {
                let options = PgPoolOptions::new().acquire_timeout(Duration::from_millis(STORE_TIMEOUT_MILLIS));
                let store = SqlStore::new(options.connect(location).await.context("cannot reach --database")?);
                return Ok(Self::Postgres(if is_ours { store } else { store.without_creating_table() }));
            }
            _ if location.starts_with("sqlite:") => SqliteConnectOptions::from_str(location)?,
            Some(_) => bail!("--database must be a SQLite file, or a postgres:// URL"),
            None => SqliteConnectOptions::new().filename(location),
        };
        let file = if is_ours { file.create_if_missing(true).journal_mode(SqliteJournalMode::Wal) } else { file };
        let pool = SqlitePool::connect_with(file)
            .await
            .with_context(|| format!("cannot open {location}. Check --database"))?;
        // SQLite has many spellings for a database in memory or a temporary one, and gives a path for none of them.
        let path: String = sqlx::query_scalar("SELECT file FROM pragma_database_list").fetch_one(&pool).await?;
        ensure!(std::path::Path::new(&path).is_file(), "--database must name a file, or events would be lost");
        Ok(Self::Sqlite(if is_ours { SqlStore::new(pool) } else { SqlStore::new(pool).without_creating_table() }))
    }
}
