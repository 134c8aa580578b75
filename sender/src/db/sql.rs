//! Running statements. They are written once, with `$1` parameters.

use sqlx::postgres::PgArguments;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, PgConnection, PgPool, SqliteConnection, SqlitePool};

use super::writer::Write;
use super::{Row, Value};
use crate::Result;

/// SQLite takes rows as a `VALUES` list, padded to a power of two so that few statements are prepared.
const MAX_SQLITE_ROWS: usize = 128;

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
