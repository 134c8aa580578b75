//! What differs between the databases.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use lacre::inbox::{self, InboxStatements};
use lacre::receive::{self, Claim, Statements};
use sqlx::{AssertSqlSafe, Database, Executor, Pool};

/// The parameters of a statement. Each dialect numbers them in this order.
#[derive(Clone, Copy)]
pub enum Values<'a> {
    /// `:namespace`, `:id`, `:token`, `:millis` and `:lease`.
    Claim(Claim<'a>, Option<i64>, i64),
    /// `:input`.
    Input(&'a str),
}

/// `sqlx::Sqlite` or `sqlx::Postgres`.
pub trait Dialect: Database {
    /// The core's statements for it. `STATEMENTS.schema()` is for an app's own migrations.
    const STATEMENTS: Statements;

    /// The inbox's. `INBOX.schema()` follows the other.
    const INBOX: InboxStatements;

    /// Whether it is a file with one writer at a time, and not a server.
    #[doc(hidden)]
    const IS_FILE: bool;

    /// The first column of every row, since SQLite commits only once a statement has run to its end.
    #[doc(hidden)]
    fn rows<'a>(
        connection: &'a mut Self::Connection,
        sql: Arc<str>,
        values: Values<'a>,
    ) -> BoxFuture<'a, sqlx::Result<Vec<String>>>;

    /// Statements with no parameters, in one round trip.
    #[doc(hidden)]
    fn script(connection: &mut Self::Connection, sql: Arc<str>) -> BoxFuture<'_, sqlx::Result<()>>;

    #[doc(hidden)]
    fn listen(pool: &Pool<Self>) -> BoxStream<'static, bool>;
}

macro_rules! dialect {
    ($database:ty, $name:ident, is_file: $is_file:expr, listen: $listen:expr) => {
        impl Dialect for $database {
            const STATEMENTS: Statements = receive::$name;
            const INBOX: InboxStatements = inbox::$name;
            const IS_FILE: bool = $is_file;

            fn rows<'a>(
                connection: &'a mut Self::Connection,
                sql: Arc<str>,
                values: Values<'a>,
            ) -> BoxFuture<'a, sqlx::Result<Vec<String>>> {
                let query = sqlx::query_scalar(AssertSqlSafe(sql));
                let query = match values {
                    Values::Claim(Claim { namespace, id, token }, millis, lease) => {
                        query.bind(namespace).bind(id).bind(token).bind(millis).bind(lease)
                    }
                    // A plan that PostgreSQL made for an empty queue must not outlive it.
                    Values::Input(input) => query.bind(input).persistent(Self::IS_FILE),
                };
                Box::pin(query.fetch_all(connection))
            }

            fn script(connection: &mut Self::Connection, sql: Arc<str>) -> BoxFuture<'_, sqlx::Result<()>> {
                Box::pin(async { connection.execute(AssertSqlSafe(sql)).await.map(drop) })
            }

            fn listen(pool: &Pool<Self>) -> BoxStream<'static, bool> {
                Box::pin($listen(pool))
            }
        }
    };
}

#[cfg(feature = "sqlite")]
dialect!(sqlx::Sqlite, SQLITE, is_file: true, listen: |_| futures_util::stream::pending());
#[cfg(feature = "postgres")]
dialect!(sqlx::Postgres, POSTGRES, is_file: false, listen: listen_to_postgres);

/// On a connection of its own, so that it takes none from the app's pool.
#[cfg(feature = "postgres")]
fn listen_to_postgres(pool: &sqlx::PgPool) -> impl futures_util::Stream<Item = bool> + use<> {
    use sqlx::postgres::{PgListener, PgPoolOptions};

    const RECONNECT_AFTER: std::time::Duration = std::time::Duration::from_secs(1);
    let own = PgPoolOptions::new().max_connections(1).connect_lazy_with((*pool.connect_options()).clone());
    futures_util::stream::unfold((own, None::<PgListener>), async |(pool, listener)| {
        let Some(mut listener) = listener else {
            loop {
                if let Ok(mut listener) = PgListener::connect_with(&pool).await
                    && listener.listen(inbox::CHANNEL).await.is_ok()
                {
                    return Some((true, (pool, Some(listener))));
                }
                tokio::time::sleep(RECONNECT_AFTER).await;
            }
        };
        let is_up = matches!(listener.try_recv().await, Ok(Some(_)));
        Some((is_up, (pool, is_up.then_some(listener))))
    })
}
