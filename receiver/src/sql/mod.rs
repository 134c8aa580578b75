use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use lacre::Error;
use lacre::receive::{self, Claim, Fault, Lease, Operation, Signal, Statements};
use sqlx::{AssertSqlSafe, Database, Pool, Transaction};

use crate::{BoxError, Delivery, Store};

/// `sqlx::Sqlite` or `sqlx::Postgres`.
pub trait Dialect: Database {
    /// The core's statements for it. `STATEMENTS.schema()` is for an app's own migrations.
    const STATEMENTS: Statements;

    #[doc(hidden)]
    fn first_state<'a>(
        connection: &'a mut Self::Connection,
        sql: Arc<str>,
        claim: Claim<'a>,
        millis: Option<i64>,
    ) -> BoxFuture<'a, sqlx::Result<Option<String>>>;
}

macro_rules! dialect {
    ($database:ty, $statements:expr) => {
        impl Dialect for $database {
            const STATEMENTS: Statements = $statements;

            fn first_state<'a>(
                connection: &'a mut Self::Connection,
                sql: Arc<str>,
                claim: Claim<'a>,
                millis: Option<i64>,
            ) -> BoxFuture<'a, sqlx::Result<Option<String>>> {
                let query = sqlx::query_scalar(AssertSqlSafe(sql));
                let rows =
                    query.bind(claim.namespace).bind(claim.id).bind(claim.token).bind(millis).fetch_all(connection);
                // All the rows, since SQLite commits only once a statement has run to its end.
                Box::pin(async { Ok(rows.await?.pop()) })
            }
        }
    };
}

#[cfg(feature = "sqlite")]
dialect!(sqlx::Sqlite, receive::SQLITE);
#[cfg(feature = "postgres")]
dialect!(sqlx::Postgres, receive::POSTGRES);

/// Claims in the table `lacre_claims`, by default for good.
pub struct SqlStore<DB: Dialect> {
    pool: Pool<DB>,
    statements: HashMap<&'static str, Arc<str>>,
    retention_millis: Option<i64>,
    creates_table: bool,
}

impl<DB: Dialect> SqlStore<DB> {
    /// On the app's own pool. It creates its table when it first finds it missing.
    pub fn new(pool: Pool<DB>) -> Self {
        let numbered = |sql: String| {
            sql.replace("{home}", "")
                .replace(":namespace", "$1")
                .replace(":id", "$2")
                .replace(":token", "$3")
                .replace(":millis", "$4")
                .into()
        };
        let last = |name| DB::STATEMENTS.sequence(name).pop().unwrap_or_default();
        let statements = DB::STATEMENTS.all().map(|(name, _)| (name, numbered(last(name)))).collect();
        Self { pool, statements, retention_millis: None, creates_table: true }
    }

    /// Keeps done ids only this long.
    pub fn retention(self, retention: Duration) -> Result<Self, Error> {
        let millis = receive::retention_millis(retention.as_secs_f64())?;
        Ok(Self { retention_millis: millis.map(|millis| millis as i64), ..self })
    }

    /// Leaves the table to the app's own migrations.
    pub fn without_creating_table(self) -> Self {
        Self { creates_table: false, ..self }
    }

    async fn attempt(&self, operation: Operation, claim: Claim<'_>, millis: Option<i64>) -> sqlx::Result<Signal> {
        let mut connection = self.pool.acquire().await?;
        if operation == Operation::Claim && self.retention_millis.is_some() {
            DB::first_state(&mut connection, self.statements["sweep"].clone(), claim, None).await?;
        }
        let state =
            DB::first_state(&mut connection, self.statements[operation.as_str()].clone(), claim, millis).await?;
        let signal = Signal::ALL.iter().find(|(_, name)| Some(*name) == state.as_deref());
        Ok(signal.map_or(Signal::NotDone, |(signal, _)| *signal))
    }
}

impl<DB: Dialect> Store for SqlStore<DB> {
    fn retention_millis(&self) -> Option<u64> {
        self.retention_millis.map(|millis| millis as u64)
    }

    fn run<'a>(
        &'a self,
        operation: Operation,
        claim: Claim<'a>,
        lease: Lease,
    ) -> BoxFuture<'a, Result<Signal, BoxError>> {
        let millis = if operation == Operation::Complete { self.retention_millis } else { Some(lease.millis().into()) };
        Box::pin(async move {
            match self.attempt(operation, claim, millis).await {
                Err(error)
                    if operation == Operation::Claim && self.creates_table && mentions(&error, "lacre_claims") =>
                {
                    for statement in DB::STATEMENTS.setup() {
                        DB::first_state(&mut *self.pool.acquire().await?, statement.into(), claim, None).await?;
                    }
                    Ok(self.attempt(operation, claim, millis).await?)
                }
                result => Ok(result?),
            }
        })
    }
}

impl Delivery {
    /// Records the id inside your own transaction, so that it commits with your writes or not at all.
    /// Fails if the lease was lost. Commit before the handler returns.
    pub async fn complete<DB: Dialect>(&self, transaction: &mut Transaction<'_, DB>) -> Result<(), BoxError> {
        let store: &dyn Any = self.enlist();
        let store = store.downcast_ref::<SqlStore<DB>>().ok_or_else(|| Error::from(Fault::NoTransactions))?;
        let enlisting =
            DB::first_state(transaction, store.statements["enlist"].clone(), self.claim(), store.retention_millis);
        enlisting.await.map(drop).map_err(explain_enlist_failure)
    }
}

fn explain_enlist_failure(error: sqlx::Error) -> BoxError {
    match receive::ENLIST_FAILURES.into_iter().find(|(words, _)| mentions(&error, words)) {
        Some((_, fault)) => Error::from(fault).into(),
        None => error.into(),
    }
}

fn mentions(error: &sqlx::Error, name: &str) -> bool {
    error.to_string().contains(name)
}
