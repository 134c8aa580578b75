//! Running statements. They are written once, with `$1` parameters.

use sqlx::postgres::PgArguments;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, PgConnection, PgPool, SqliteConnection, SqlitePool};

use super::writer::Write;
use super::{Row, Value, row};
use crate::Result;

/// SQLite takes rows as a `VALUES` list, padded to a power of two so that few statements are prepared.
const MAX_SQLITE_ROWS: usize = 128;

/// Until they are indexed, each read scans them.
const MAX_UNINDEXED_EVENTS: i64 = 8192;

/// Somewhere to run a statement.
pub(crate) enum Sql<'a> {
    Sqlite(&'a mut SqliteConnection),
    SqlitePool(&'a SqlitePool),
    SqliteWriter(&'a mut Write),
    Postgres(&'a mut PgConnection),
    PostgresPool(&'a PgPool),
}

macro_rules! arguments {
    ($kind:ty, $values:expr) => {{
        let mut arguments = <$kind>::default();
        for value in $values {
            match *value {
                Value::Int(number) => arguments.add(number),
                Value::Text(text) => arguments.add(text),
                Value::Bytes(bytes) => arguments.add(bytes),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        arguments
    }};
}

impl Sql<'_> {
    pub fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_) | Self::PostgresPool(_))
    }

    /// Runs a statement, and gives whatever rows it returns.
    pub async fn run(&mut self, statement: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        let on_sqlite =
            || Ok::<_, sqlx::Error>(sqlx::query_with(AssertSqlSafe(statement), arguments!(SqliteArguments, values)));
        let rows = match self {
            Self::Sqlite(connection) => on_sqlite()?.fetch_all(&mut **connection).await?,
            Self::SqlitePool(pool) => on_sqlite()?.fetch_all(*pool).await?,
            Self::SqliteWriter(write) => return write.run(statement, values).await,
            Self::Postgres(_) | Self::PostgresPool(_) => {
                return self.run_postgres(statement.to_owned(), arguments!(PgArguments, values)).await;
            }
        };
        Ok(rows.into_iter().map(Row::Sqlite).collect())
    }

    pub async fn first(&mut self, statement: &str, values: &[Value<'_>]) -> Result<Option<Row>> {
        Ok(self.run(statement, values).await?.into_iter().next())
    }

    /// The one number that a statement returns.
    pub async fn number(&mut self, statement: &str, values: &[Value<'_>]) -> Result<i64> {
        self.first(statement, values).await?.ok_or(sqlx::Error::RowNotFound)?.get(0)
    }

    /// Runs a statement over many rows, which stand where it says `{rows}`. It must pass over a row
    /// whose first column is null.
    pub async fn bulk<const WIDTH: usize>(&mut self, statement: &str, rows: &[[Value<'_>; WIDTH]]) -> Result<Vec<Row>> {
        if self.is_postgres() && !rows.is_empty() {
            let arrays: Vec<_> = (1..=WIDTH).map(|position| format!("${position}")).collect();
            let statement = statement.replace("{rows}", &format!("SELECT * FROM UNNEST({})", arrays.join(", ")));
            return self.run_postgres(statement, columns(rows)?).await;
        }
        let mut found = Vec::new();
        for chunk in rows.chunks(MAX_SQLITE_ROWS) {
            let height = chunk.len().next_power_of_two();
            let list = format!("({}?),", "?,".repeat(WIDTH - 1)).repeat(height);
            let statement = statement.replace("{rows}", &format!("VALUES {}", list.trim_end_matches(',')));
            let mut values = chunk.as_flattened().to_vec();
            values.resize(height * WIDTH, Value::Int(None));
            found.append(&mut self.run(&statement, &values).await?);
        }
        Ok(found)
    }

    /// `ending` may say what to do on a conflict.
    pub async fn insert<const WIDTH: usize>(
        &mut self,
        table: &str,
        columns: &str,
        ending: &str,
        rows: &[[Value<'_>; WIDTH]],
    ) -> Result<()> {
        let first = columns.split(',').next().unwrap_or_default();
        let statement = format!(
            "WITH v ({columns}) AS ({{rows}}) INSERT INTO {table} ({columns}) SELECT * FROM v WHERE {first} IS NOT NULL {ending}"
        );
        self.bulk(&statement, rows).await.map(drop)
    }

    /// Takes `count` numbers for new events, and reads the routing version in the same trip.
    pub async fn reserve_events(&mut self, count: i64) -> Result<(i64, Vec<i64>)> {
        if self.is_postgres() {
            let statement = "SELECT routing, nextval('lacre_events_seq_seq') FROM lacre_state, generate_series(1, $1)";
            let rows = self.run(statement, &row![count]).await?;
            let version = rows.first().ok_or(sqlx::Error::RowNotFound)?.get(0)?;
            return Ok((version, rows.iter().map(|row| row.get(1)).collect::<Result<_>>()?));
        }
        let statement = "SELECT routing, (SELECT coalesce(max(seq), 0) FROM lacre_events),
                                (SELECT coalesce(max(seq), 0) FROM lacre_event_index) FROM lacre_state";
        let row = self.first(statement, &[]).await?.ok_or(sqlx::Error::RowNotFound)?;
        let last: i64 = row.get(1)?;
        if last - row.get::<i64>(2)? >= MAX_UNINDEXED_EVENTS {
            self.index_arrivals().await?;
        }
        Ok((row.get(0)?, (last + 1..=last + count).collect()))
    }

    /// For SQLite. With `OR FAIL` it keeps no copy of each page for undoing the one statement.
    pub(super) async fn index_arrivals(&mut self) -> Result<()> {
        self.run("INSERT OR FAIL INTO lacre_event_index SELECT * FROM lacre_unindexed_events", &[]).await?;
        self.run("INSERT OR FAIL INTO lacre_attempt_index SELECT * FROM lacre_unindexed_attempts", &[]).await.map(drop)
    }

    /// SQLite gets this index only once payloads are archived, since it slows each publish.
    pub async fn prepare_to_archive(&mut self) -> Result<()> {
        let statement =
            "CREATE INDEX IF NOT EXISTS lacre_events_unarchived ON lacre_events (created_at) WHERE payload IS NOT NULL";
        if !self.is_postgres() {
            self.run(statement, &[]).await?;
        }
        Ok(())
    }

    /// Takes the write lock now: a SQLite transaction that reads first cannot wait for it later.
    pub async fn prepare_to_write(&mut self) -> Result<()> {
        if !self.is_postgres() {
            self.run("UPDATE lacre_state SET routing = routing WHERE 0", &[]).await?;
        }
        Ok(())
    }

    /// False if another open transaction has this name. SQLite never has two.
    pub async fn try_lock(&mut self, name: &str) -> Result<bool> {
        let statement = "SELECT CAST(CAST(pg_try_advisory_xact_lock(hashtextextended($1, 0)) AS integer) AS bigint)";
        Ok(!self.is_postgres() || self.number(statement, &row![name]).await? == 1)
    }

    /// Ends a `SELECT` whose rows no other process may take meanwhile.
    pub fn skip_locked(&self) -> &'static str {
        if self.is_postgres() { "FOR UPDATE SKIP LOCKED" } else { "" }
    }

    async fn run_postgres(&mut self, statement: String, arguments: PgArguments) -> Result<Vec<Row>> {
        let query = sqlx::query_with(AssertSqlSafe(statement), arguments);
        let rows = match self {
            Self::Postgres(connection) => query.fetch_all(&mut **connection).await?,
            Self::PostgresPool(pool) => query.fetch_all(*pool).await?,
            _ => unreachable!("only called for PostgreSQL"),
        };
        Ok(rows.into_iter().map(Row::Postgres).collect())
    }
}

/// An array for each column.
fn columns<const WIDTH: usize>(rows: &[[Value; WIDTH]]) -> Result<PgArguments> {
    let mut arguments = PgArguments::default();
    for index in 0..WIDTH {
        macro_rules! column {
            ($variant:ident) => {
                arguments.add(
                    rows.iter()
                        .map(|row| if let Value::$variant(cell) = row[index] { cell } else { None })
                        .collect::<Vec<_>>(),
                )
            };
        }
        match rows[0][index] {
            Value::Int(_) => column!(Int),
            Value::Text(_) => column!(Text),
            Value::Bytes(_) => column!(Bytes),
        }
        .map_err(sqlx::Error::Encode)?;
    }
    Ok(arguments)
}
