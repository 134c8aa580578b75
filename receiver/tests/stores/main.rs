//! What every store must do, on each one.

mod claims;
mod inbox;
mod processes;
mod transactions;

use lacre::Webhook;
use lacre_receiver::{Builder, Receiver, Store};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use sqlx::{PgPool, SqlitePool};
use tempfile::TempDir;

fn webhook() -> Webhook {
    Webhook::new("whsec_c2VsbyBkZSBjZXJh").unwrap()
}

fn builder(store: impl Store) -> Builder {
    Receiver::builder(webhook(), store).namespace("rust")
}

async fn sqlite() -> (SqlitePool, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let options = SqliteConnectOptions::new().filename(folder.path().join("claims.db")).create_if_missing(true);
    (SqlitePool::connect_with(options.journal_mode(SqliteJournalMode::Wal)).await.unwrap(), folder)
}

/// A pool of ten on a database of its own.
async fn postgres() -> PgPool {
    let server = PgPool::connect(&std::env::var("TEST_POSTGRES_URL").unwrap()).await.unwrap();
    let name = format!("rust_{:x}", fastrand::u64(..));
    sqlx::raw_sql(sqlx::AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&server).await.unwrap();
    PgPool::connect_with((*server.connect_options()).clone().database(&name)).await.unwrap()
}

/// Defines a test of this name for each store, from a function that takes one.
macro_rules! on_each_store {
    ($($name:ident),*) => {$(
        mod $name {
            use lacre_receiver::{MemoryStore, SqlStore};

            #[tokio::test]
            async fn memory() {
                super::$name(MemoryStore::default()).await;
            }

            #[tokio::test]
            async fn sqlite() {
                let (pool, _folder) = crate::sqlite().await;
                super::$name(SqlStore::new(pool)).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL: `make test-services` runs it"]
            async fn postgres() {
                super::$name(SqlStore::new(crate::postgres().await)).await;
            }
        }
    )*};
}

/// The same for each database, from a function that takes a pool.
macro_rules! on_each_database {
    ($($name:ident),*) => {$(
        mod $name {
            #[tokio::test]
            async fn sqlite() {
                let (pool, _folder) = crate::sqlite().await;
                super::$name(pool).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL: `make test-services` runs it"]
            async fn postgres() {
                super::$name(crate::postgres().await).await;
            }
        }
    )*};
}

use {on_each_database, on_each_store};
