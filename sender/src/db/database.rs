use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{PgPool, SqlitePool};
use tokio::task::JoinHandle;

use super::connection::{Connection, Session};
use super::pool::Purpose;
use super::postgres::Postgres;
use super::sqlite::Sqlite;
use super::threads;
use crate::{Error, Result};

/// Where the ledger lives.
pub enum Database {
    /// A SQLite file's path, or a `postgres://` URL.
    Location(String),
    /// The app's own SQLite pool. Its file is switched to write-ahead logging.
    Sqlite(SqlitePool),
    /// The app's own PostgreSQL pool. The sender takes up to 11 connections out of it, and the pool opens others.
    Postgres(PgPool),
}

impl From<&str> for Database {
    fn from(location: &str) -> Self {
        Self::Location(location.to_owned())
    }
}

impl From<SqlitePool> for Database {
    fn from(pool: SqlitePool) -> Self {
        Self::Sqlite(pool)
    }
}

impl From<PgPool> for Database {
    fn from(pool: PgPool) -> Self {
        Self::Postgres(pool)
    }
}

pub(crate) struct Db(Driver);

enum Driver {
    Sqlite(Box<Sqlite>),
    Postgres(Postgres),
}

impl Db {
    pub(super) async fn reach(database: Database) -> Result<Self> {
        let sqlite = match database {
            Database::Postgres(pool) => return Ok(Self(Driver::Postgres(Postgres::beside(pool)))),
            Database::Sqlite(pool) => Sqlite::with(SqliteConnectOptions::clone(&pool.connect_options())).await?,
            Database::Location(location) => {
                let location = lacre::unquote(&location);
                match location.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase()).as_deref() {
                    Some("postgres" | "postgresql") => return Ok(Self(Driver::Postgres(Postgres::at(location)?))),
                    None if !location.is_empty() && location != ":memory:" && !location.starts_with("sqlite:") => {
                        Sqlite::at(Path::new(location)).await?
                    }
                    _ => return Err(Error::Setup("the database must be a file's path, or a postgres:// URL".into())),
                }
            }
        };
        Ok(Self(Driver::Sqlite(Box::new(sqlite))))
    }

    pub async fn connect(&self, purpose: Purpose) -> Result<Connection<'static>> {
        Ok(Connection::new(match &self.0 {
            Driver::Sqlite(sqlite) => Session::Sqlite(sqlite.connect(purpose).await?),
            Driver::Postgres(postgres) => Session::Postgres(postgres.connect(purpose).await?),
        }))
    }

    /// Starts work that is mostly statements, where those are quickest.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        match self.0 {
            Driver::Sqlite(_) => threads::spawn(work),
            Driver::Postgres(_) => tokio::spawn(work),
        }
    }

    /// Takes what was deleted out of SQLite's write-ahead log too. False if that must be tried again.
    pub async fn forget_deleted(&self) -> Result<bool> {
        match &self.0 {
            Driver::Sqlite(sqlite) => sqlite.empty_log().await,
            Driver::Postgres(_) => Ok(true),
        }
    }
}
