//! A SQLite ledger's connections.

use std::fs::OpenOptions;
use std::path::Path;

use sqlx::pool::PoolOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, SqlitePool};

use super::WAIT;
use super::writer::Writer;
use crate::{Error, Result};

pub(crate) struct SqliteFile {
    pub readers: SqlitePool,
    pub urgent_reader: SqlitePool,
    pub writer: Writer,
}

impl SqliteFile {
    pub async fn create(path: &Path) -> Result<Self> {
        let mut options = OpenOptions::new();
        // The ledger holds secrets. SQLite gives its other files the same mode.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        // An existing file is not opened: closing it would drop the locks that SQLite holds in this process.
        if let Err(error) = options.write(true).create_new(true).open(path)
            && error.kind() != std::io::ErrorKind::AlreadyExists
        {
            return Err(Error::Setup(format!("cannot create {}: {error}", path.display())));
        }
        let options = SqliteConnectOptions::new().filename(path).busy_timeout(WAIT).disable_statement_logging();
        Self::beside(PoolOptions::new().max_connections(4).test_before_acquire(false).connect_lazy_with(options)).await
    }

    pub async fn beside(readers: SqlitePool) -> Result<Self> {
        let options = SqliteConnectOptions::clone(&readers.connect_options()).journal_mode(SqliteJournalMode::Wal);
        let urgent_reader =
            PoolOptions::new().max_connections(1).test_before_acquire(false).connect_lazy_with(options.clone());
        let options = options
            .synchronous(SqliteSynchronous::Full)
            .pragma("cache_size", "-6144")
            .pragma("wal_autocheckpoint", "8000")
            .pragma("journal_size_limit", "67108864")
            .pragma("temp_store", "memory")
            // lacre has none, and a migration that rebuilds a table must not cascade into an app's.
            .foreign_keys(false);
        // Processes that switch a new file to its log together are refused at once, with no wait.
        let deadline = std::time::Instant::now() + WAIT;
        let writer = loop {
            match options.connect().await {
                Err(error) if error.to_string().contains("locked") && std::time::Instant::now() < deadline => {
                    tokio::time::sleep(WAIT / 1000).await;
                }
                connected => break connected?,
            }
        };
        Ok(Self { readers, urgent_reader, writer: Writer::adopt(writer).await? })
    }
}
