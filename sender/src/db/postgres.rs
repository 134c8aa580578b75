//! PostgreSQL's driver. Every wait has a limit, here and on the server, so a connection that goes
//! silent holds neither a publisher nor a lock for long.

use std::convert::identity;
use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::{PgArguments, PgConnectOptions, PgRow};
use sqlx::{Arguments, AssertSqlSafe, Column, ConnectOptions, Connection, PgConnection, PgPool, Row as _, TypeInfo};

use super::pool::{Pool, Purpose, Seat, WAIT};
use super::row::{Cell, Row};
use super::value::Value;
use crate::{Error, Result};

/// The limit on a statement, and on a silence inside a transaction. We wait a second longer than the server.
const STATEMENT: Duration = Duration::from_secs(5);
const SLOW_READ: Duration = Duration::from_secs(15);
const MIGRATION: Duration = Duration::from_secs(24 * 60 * 60);
const GRACE: Duration = Duration::from_secs(1);

/// A connection that worked this recently is used with no ping, which would cost a round trip.
const TRUSTED: Duration = Duration::from_millis(100);

pub(super) struct Postgres {
    source: Source,
    urgent: Pool<PgConnection>,
    changes: Pool<PgConnection>,
    readers: Pool<PgConnection>,
}

enum Source {
    Url(Box<PgConnectOptions>),
    /// Connections are taken out of it for good, so that they have run the app's own setup.
    App(PgPool),
}

pub(super) enum Session<'a> {
    Own(Turn),
    App(&'a mut PgConnection),
}

/// A connection, until it is rolled back and given back.
pub(super) struct Turn {
    /// `None` once it has gone silent.
    held: Option<(PgConnection, Seat<PgConnection>)>,
    limit: Duration,
    is_in_transaction: bool,
    is_awaiting_answer: bool,
}

impl Postgres {
    pub fn at(url: &str) -> Result<Self> {
        // PgBouncer refuses a connection that sets `extra_float_digits`.
        let options = url.parse::<PgConnectOptions>()?.extra_float_digits(None).disable_statement_logging();
        Ok(Self::new(Source::Url(Box::new(options))))
    }

    pub fn beside(pool: PgPool) -> Self {
        Self::new(Source::App(pool))
    }

    fn new(source: Source) -> Self {
        Self { source, urgent: Pool::new(4), changes: Pool::new(3), readers: Pool::new(4) }
    }

    pub async fn connect(&self, purpose: Purpose) -> Result<Session<'static>> {
        let (pool, limit) = match purpose {
            Purpose::Publish | Purpose::Deliver | Purpose::Look => (&self.urgent, STATEMENT),
            Purpose::Change => (&self.changes, STATEMENT),
            Purpose::Migrate => (&self.changes, MIGRATION),
            Purpose::Read => (&self.readers, SLOW_READ),
        };
        let seat = pool.seat().await?;
        let held = Some((self.working_connection(&seat).await?, seat));
        let is_in_transaction = purpose != Purpose::Look;
        let mut session =
            Session::Own(Turn { held, limit: limit + GRACE, is_in_transaction, is_awaiting_answer: false });
        if is_in_transaction {
            session.script(&begin(purpose, limit)).await?;
        }
        Ok(session)
    }

    async fn working_connection(&self, seat: &Seat<PgConnection>) -> Result<PgConnection> {
        if let Some((mut connection, idle_for)) = seat.take_idle() {
            if idle_for < TRUSTED || within(STATEMENT, connection.ping()).await.is_ok() {
                return Ok(connection);
            }
            seat.close_idle();
        }
        match &self.source {
            Source::Url(options) => within(STATEMENT, options.connect()).await,
            Source::App(pool) => Ok(within(WAIT, pool.acquire()).await?.detach()),
        }
    }
}

/// Settings go with each transaction, not the session, so that they hold behind a pooler.
fn begin(purpose: Purpose, limit: Duration) -> String {
    // Tables start empty and grow in seconds, so a cached plan that scans one would soon be ruinous.
    const BY_INDEX: &str = "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; \
        SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL jit = off";
    let (isolation, settings, more) = match purpose {
        Purpose::Read => ("REPEATABLE READ READ ONLY", BY_INDEX, ""),
        Purpose::Deliver => ("READ COMMITTED", BY_INDEX, "SET LOCAL synchronous_commit = off"),
        // The lock's number is "lacre" in ASCII.
        Purpose::Migrate => ("READ COMMITTED", "", "SELECT pg_advisory_xact_lock(465524912741)"),
        _ => ("READ COMMITTED", BY_INDEX, ""),
    };
    format!(
        "BEGIN ISOLATION LEVEL {isolation}; SET LOCAL statement_timeout = {}; \
         SET LOCAL idle_in_transaction_session_timeout = {}; {settings}; {more}",
        limit.as_millis(),
        STATEMENT.as_millis()
    )
}

async fn within<T>(limit: Duration, work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    Ok(tokio::time::timeout(limit, work).await.map_err(|_| Error::timed_out(limit))??)
}

enum Message<'a> {
    Statement(&'a str, PgArguments),
    Script(&'a str),
}

impl Session<'_> {
    pub async fn run(&mut self, statement: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let mut arguments = PgArguments::default();
        for value in values {
            match *value {
                Value::Int(number) => arguments.add(number),
                Value::Text(text) => arguments.add(storable(text)),
                Value::Bytes(bytes) => arguments.add(bytes),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        self.send(Message::Statement(statement, arguments)).await
    }

    /// Runs the statement once, with an array for each position in the lists.
    pub async fn run_on_arrays(&mut self, statement: &str, lists: &[&[Value<'_>]]) -> Result<Vec<Row>> {
        let mut arguments = PgArguments::default();
        for (index, first) in lists[0].iter().enumerate() {
            macro_rules! array {
                ($variant:ident, $convert:expr) => {{
                    let cells = lists.iter().map(|list| match list[index] {
                        Value::$variant(cell) => $convert(cell),
                        _ => None,
                    });
                    arguments.add(cells.collect::<Vec<_>>())
                }};
            }
            match first {
                Value::Int(_) => array!(Int, identity),
                Value::Text(_) => array!(Text, storable),
                Value::Bytes(_) => array!(Bytes, identity),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        self.send(Message::Statement(statement, arguments)).await
    }

    pub async fn script(&mut self, statements: &str) -> Result<()> {
        self.send(Message::Script(statements)).await.map(drop)
    }

    pub async fn commit(mut self) -> Result<()> {
        self.script("COMMIT").await?;
        if let Self::Own(turn) = &mut self {
            turn.is_in_transaction = false;
        }
        Ok(())
    }

    async fn send(&mut self, message: Message<'_>) -> Result<Vec<Row>> {
        let turn = match self {
            Self::App(connection) => return read(&exchange(connection, message).await?),
            Self::Own(turn) => turn,
        };
        let (connection, seat) = turn.held.as_mut().ok_or(sqlx::Error::PoolClosed)?;
        turn.is_awaiting_answer = true;
        let answer = within(turn.limit, exchange(connection, message)).await;
        match &answer {
            Ok(_) => turn.is_awaiting_answer = false,
            Err(Error::Database(error)) if error.as_database_error().is_some() => {}
            Err(_) => {
                seat.close_idle();
                turn.held = None;
            }
        }
        read(&answer?)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let Some((mut connection, seat)) = self.held.take() else { return };
        if !self.is_in_transaction && !self.is_awaiting_answer {
            return seat.give_back(connection);
        }
        // The seat is kept until the server is done, so that clients who hang up cannot pile work on it.
        let (limit, Ok(runtime)) = (self.limit, tokio::runtime::Handle::try_current()) else { return };
        runtime.spawn(async move {
            if within(limit, exchange(&mut connection, Message::Script("ROLLBACK"))).await.is_ok() {
                seat.give_back(connection);
            }
        });
    }
}

async fn exchange(connection: &mut PgConnection, message: Message<'_>) -> sqlx::Result<Vec<PgRow>> {
    match message {
        Message::Statement(text, arguments) => {
            sqlx::query_with(AssertSqlSafe(text), arguments).fetch_all(connection).await
        }
        Message::Script(text) => sqlx::raw_sql(AssertSqlSafe(text)).execute(connection).await.map(|_| Vec::new()),
    }
}

/// PostgreSQL cannot hold a NUL, so nothing there equals text with one.
fn storable(text: Option<&str>) -> Option<&str> {
    text.filter(|text| !text.contains('\0'))
}

fn read(rows: &[PgRow]) -> Result<Vec<Row>> {
    let columns = rows.first().map_or(&[][..], PgRow::columns);
    let names: Arc<[String]> = columns.iter().map(|column| column.name().to_owned()).collect();
    let read_row = |row: &PgRow| {
        let cells = columns.iter().enumerate().map(|(index, column)| {
            sqlx::Result::<Cell>::Ok(match column.type_info().name() {
                "INT8" => row.try_get_unchecked::<Option<i64>, _>(index)?.into(),
                "INT4" => row.try_get_unchecked::<Option<i32>, _>(index)?.into(),
                "BOOL" => row.try_get_unchecked::<Option<bool>, _>(index)?.into(),
                "BYTEA" => row.try_get_unchecked::<Option<Vec<u8>>, _>(index)?.into(),
                _ => row.try_get::<Option<String>, _>(index)?.into(),
            })
        });
        Ok(Row { names: names.clone(), cells: cells.collect::<sqlx::Result<_>>()? })
    };
    rows.iter().map(read_row).collect()
}
