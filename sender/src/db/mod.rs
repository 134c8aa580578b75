//! The two databases behind one interface. All that differs between them is in this module.

mod dialect;
mod migrate;
mod query;
mod row;
mod sql;
mod sqlite;
mod value;
mod write_error;
mod writer;

use std::path::Path;
use std::time::Duration;

pub(crate) use query::Query;
pub(crate) use row::Row;
pub(crate) use sql::Sql;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool, Postgres, Sqlite, SqlitePool};
use tokio::task::JoinHandle;
pub(crate) use value::{Value, row};

use self::sqlite::SqliteFile;
use crate::{Error, Result};

const WAIT: Duration = Duration::from_secs(10);
pub(crate) const STUCK: Duration = Duration::from_secs(15);

/// A connection that worked this recently is used with no ping, which would cost a round trip.
const TRUSTED: Duration = Duration::from_millis(20);

/// Where the ledger lives.
pub enum Database {
    /// A SQLite file's path, or a `postgres://` URL.
    Location(String),
    /// The app's own SQLite pool. Its file is switched to write-ahead logging.
    Sqlite(SqlitePool),
    /// The app's own PostgreSQL pool.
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

/// The app's own open transaction, on the ledger's database.
pub struct AppTransaction<'a>(pub(crate) Sql<'a>);

impl<'a> From<&'a mut sqlx::Transaction<'_, Sqlite>> for AppTransaction<'a> {
    fn from(transaction: &'a mut sqlx::Transaction<'_, Sqlite>) -> Self {
        Self(Sql::Sqlite(transaction))
    }
}

impl<'a> From<&'a mut sqlx::Transaction<'_, Postgres>> for AppTransaction<'a> {
    fn from(transaction: &'a mut sqlx::Transaction<'_, Postgres>) -> Self {
        Self(Sql::Postgres(transaction))
    }
}

pub(crate) enum Db {
    Sqlite(SqliteFile),
    Postgres(PgPool),
}

pub(crate) enum Transaction {
    Sqlite(writer::Write),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

/// The advisory lock's number is "lacre" in ASCII. Tables start empty and grow in seconds, so a
/// cached plan that scans one would soon be ruinous.
macro_rules! begin_postgres {
    ($lock:literal) => {
        concat!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT ",
            $lock,
            "(465524912741), ",
            "set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true), ",
            "set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true), ",
            "set_config('jit', 'off', true)"
        )
    };
}

impl Db {
    pub async fn open(database: Database) -> Result<Self> {
        let db = match database {
            Database::Location(location) => Self::connect(lacre::unquote(&location)).await?,
            Database::Sqlite(pool) => Self::Sqlite(SqliteFile::beside(pool).await?),
            Database::Postgres(pool) => Self::Postgres(pool),
        };
        migrate::run(&db).await?;
        Ok(db)
    }

    async fn connect(location: &str) -> Result<Self> {
        match location.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase()).as_deref() {
            Some("postgres" | "postgresql") => {
                // PgBouncer refuses a connection that sets `extra_float_digits`.
                let options =
                    location.parse::<PgConnectOptions>()?.extra_float_digits(None).disable_statement_logging();
                // A pool would retry until its timeout, and then not say why.
                options.connect().await?.close().await?;
                let pool = PgPoolOptions::new().acquire_timeout(WAIT).test_before_acquire(false);
                let pool = pool.before_acquire(|connection, about| {
                    Box::pin(async move { Ok(about.idle_for < TRUSTED || connection.ping().await.is_ok()) })
                });
                Ok(Self::Postgres(pool.connect_lazy_with(options)))
            }
            None if !location.is_empty() && location != ":memory:" && !location.starts_with("sqlite:") => {
                SqliteFile::create(Path::new(location)).await.map(Self::Sqlite)
            }
            _ => Err(Error::Setup("the database must be a file's path, or a postgres:// URL".into())),
        }
    }

    pub fn reader(&self) -> Sql<'_> {
        match self {
            Self::Sqlite(file) => Sql::SqlitePool(&file.readers),
            Self::Postgres(pool) => Sql::PostgresPool(pool),
        }
    }

    /// For the quick reads that publishing and delivery wait on, which slow lists must not hold up.
    pub fn urgent_reader(&self) -> Sql<'_> {
        match self {
            Self::Sqlite(file) => Sql::SqlitePool(&file.urgent_reader),
            Self::Postgres(_) => self.reader(),
        }
    }

    /// Starts work that is mostly writes, where those are quickest.
    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
        match self {
            Self::Sqlite(_) => writer::spawn(work),
            Self::Postgres(_) => tokio::spawn(work),
        }
    }

    /// On PostgreSQL, many of these run at once.
    pub async fn write(&self) -> Result<Transaction> {
        self.begin(begin_postgres!("pg_advisory_xact_lock_shared")).await
    }

    /// One statement, in a transaction of its own.
    pub async fn write_one(&self, statement: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let mut transaction = self.write().await?;
        let rows = transaction.sql().run(statement, values).await?;
        transaction.commit().await.map(|()| rows)
    }

    /// Runs alone, so that a change to many deliveries cannot deadlock with a batch of results.
    pub async fn write_alone(&self) -> Result<Transaction> {
        self.begin(begin_postgres!("pg_advisory_xact_lock")).await
    }

    async fn begin(&self, on_postgres: &'static str) -> Result<Transaction> {
        let pool = match self {
            Self::Sqlite(file) => return file.writer.begin().await.map(Transaction::Sqlite),
            Self::Postgres(pool) => pool.clone(),
        };
        // A task of its own, since a BEGIN that is cancelled midway leaves its connection holding the lock.
        let beginning = tokio::spawn(async move { pool.begin_with(on_postgres).await });
        Ok(Transaction::Postgres(outcome_of(beginning).await??))
    }
}

/// What a task gave. Its panic goes on here.
pub(crate) async fn outcome_of<T>(task: JoinHandle<T>) -> Result<T> {
    task.await.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => sqlx::Error::WorkerCrashed.into(),
    })
}

/// Gives up on work whose connection is probably dead.
pub(crate) async fn within_limit<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(STUCK, work).await.unwrap_or_else(|_| Err(sqlx::Error::PoolTimedOut.into()))
}

impl Transaction {
    pub fn sql(&mut self) -> Sql<'_> {
        match self {
            Self::Sqlite(write) => Sql::SqliteWriter(write),
            Self::Postgres(transaction) => Sql::Postgres(transaction),
        }
    }

    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(mut write) => write.run("COMMIT", &[]).await.map(drop),
            Self::Postgres(transaction) => Ok(transaction.commit().await?),
        }
    }
}
