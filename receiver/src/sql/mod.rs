//! Stores on `sqlx` pools.

mod dialect;
mod tables;
mod transaction;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::stream::BoxStream;
use lacre::receive::{self, Claim, Lease, Operation, SWEEP_EVERY_MILLIS, Signal};
use lacre::{Error, inbox};
use sqlx::Pool;

pub use self::dialect::Dialect;
use self::dialect::Values;
use self::tables::{NO_VALUES, Needs, Tables, Texts};
pub use self::transaction::Tx;
use crate::inbox::{InboxStore, StoreInbox};
use crate::store::{Answer, Transactions};
use crate::{Store, lock};

/// Claims in the table `lacre_claims`, by default for good, and an inbox beside it. Clones share everything, so give
/// each tenant's receiver one.
pub struct SqlStore<DB: Dialect> {
    tables: Arc<Tables<DB>>,
    inbox: StoreInbox,
    retention_millis: Option<i64>,
    swept_at: Arc<Mutex<Option<Instant>>>,
}

impl<DB: Dialect> SqlStore<DB> {
    /// On the app's own pool. It creates its tables when it first finds them missing.
    pub fn new(pool: Pool<DB>) -> Self {
        Self::on(Tables::new(pool, true))
    }

    /// Keeps done ids only this long.
    pub fn retention(self, retention: Duration) -> Result<Self, Error> {
        let millis = receive::retention_millis(retention.as_secs_f64())?;
        Ok(Self { retention_millis: millis.map(|millis| millis as i64), ..self })
    }

    /// Leaves the tables to the app's own migrations.
    pub fn without_creating_table(self) -> Self {
        Self { retention_millis: self.retention_millis, ..Self::on(Tables::new(self.tables.pool.clone(), false)) }
    }

    fn on(tables: Tables<DB>) -> Self {
        let tables = Arc::new(tables);
        Self { inbox: StoreInbox::new(tables.clone()), tables, retention_millis: None, swept_at: Arc::default() }
    }

    async fn sweep_if_due(&self, texts: &Texts) -> sqlx::Result<()> {
        let Some(kept) = self.retention_millis else { return Ok(()) };
        let every = Duration::from_millis(SWEEP_EVERY_MILLIS.min(kept as u64));
        {
            let mut swept_at = lock(&self.swept_at);
            if swept_at.is_some_and(|time| time.elapsed() < every) {
                return Ok(());
            }
            *swept_at = Some(Instant::now());
        }
        DB::rows(&mut *self.tables.pool.acquire().await?, texts.main("sweep"), NO_VALUES).await.map(drop)
    }
}

impl<DB: Dialect> Clone for SqlStore<DB> {
    fn clone(&self) -> Self {
        let (tables, inbox, swept_at) = (self.tables.clone(), self.inbox.clone(), self.swept_at.clone());
        Self { tables, inbox, retention_millis: self.retention_millis, swept_at }
    }
}

impl<DB: Dialect> Store for SqlStore<DB> {
    fn run<'a>(&'a self, operation: Operation, claim: Claim<'a>, lease: Lease) -> Answer<'a, Signal> {
        let millis = if operation == Operation::Complete { self.retention_millis } else { Some(lease.millis().into()) };
        Box::pin(self.tables.with(Needs::Claims, move |texts| {
            Box::pin(async move {
                if operation == Operation::Claim {
                    self.sweep_if_due(&texts).await?;
                }
                let (mut connection, sql) = (self.tables.pool.acquire().await?, texts.main(operation.as_str()));
                Ok(signal_of(&DB::rows(&mut connection, sql, Values::Claim(claim, millis, 0)).await?))
            })
        }))
    }

    fn retention_millis(&self) -> Option<u64> {
        self.retention_millis.map(|millis| millis as u64)
    }

    fn transactions(&self) -> Option<&dyn Transactions> {
        Some(self)
    }

    fn inbox(&self) -> Option<&StoreInbox> {
        Some(&self.inbox)
    }
}

fn signal_of(states: &[String]) -> Signal {
    let signal = Signal::ALL.iter().find(|(_, name)| states.first().is_some_and(|state| state == name));
    signal.map_or(Signal::NotDone, |(signal, _)| *signal)
}

impl<DB: Dialect> Tables<DB> {
    async fn lines(&self, statements: &[Arc<str>], input: &str) -> sqlx::Result<String> {
        let mut lines = Vec::new();
        if let [statement] = statements {
            lines = DB::rows(&mut *self.pool.acquire().await?, statement.clone(), Values::Input(input)).await?;
        } else {
            let mut transaction = self.pool.begin_with("BEGIN IMMEDIATE").await?;
            for statement in statements {
                lines.extend(DB::rows(&mut transaction, statement.clone(), Values::Input(input)).await?);
            }
            transaction.commit().await?;
        }
        Ok(lines.join(inbox::LINE_SEPARATOR.encode_utf8(&mut [0; 4])))
    }
}

impl<DB: Dialect> InboxStore for Tables<DB> {
    fn query<'a>(&'a self, operation: inbox::Operation, input: &'a str) -> Answer<'a, String> {
        let work = move |texts: Arc<Texts>| -> Answer<'a, String> {
            Box::pin(async move { Ok(self.lines(texts.inbox(operation), input).await?) })
        };
        match operation {
            // It succeeds without the tables, so it must not count as having seen them.
            inbox::Operation::Exists => Box::pin(async move { work(self.texts().await?).await }),
            _ => Box::pin(self.with(Needs::Inbox, work)),
        }
    }

    fn connections(&self) -> Option<u64> {
        Some(if DB::IS_FILE { 1 } else { self.pool.options().get_max_connections().into() })
    }

    fn is_local(&self) -> bool {
        DB::IS_FILE
    }

    fn listen(&self) -> BoxStream<'static, bool> {
        DB::listen(&self.pool)
    }
}
