//! A connection to either database, and the few ways in which operations run statements on it.

use sqlx::{PgConnection, SqliteConnection};
use tokio::sync::OwnedSemaphorePermit;

use super::row::{FromRow, Row};
use super::value::Value;
use super::{postgres, sqlite};
use crate::Result;

/// If it is in a transaction, dropping it rolls that back.
pub(crate) struct Connection<'a> {
    session: Session<'a>,
    _turn: Option<OwnedSemaphorePermit>,
    /// While this is set, statements are explained into it, and not run.
    #[cfg(test)]
    pub(super) plan: Option<String>,
}

pub(super) enum Session<'a> {
    Sqlite(sqlite::Session<'a>),
    Postgres(postgres::Session<'a>),
}

/// A statement over many rows. SQLite runs its own once for each row, which costs it no round trip.
/// PostgreSQL runs its own once, and there `$1`, `$2` and so on are arrays.
pub(super) struct Bulk<'a> {
    pub sqlite: &'a str,
    pub postgres: &'a str,
}

/// The app's own open transaction, on the ledger's database.
pub struct AppTransaction<'a>(AppConnection<'a>);

enum AppConnection<'a> {
    Sqlite(&'a mut SqliteConnection),
    Postgres(&'a mut PgConnection),
}

impl<'a> From<&'a mut sqlx::Transaction<'_, sqlx::Sqlite>> for AppTransaction<'a> {
    fn from(transaction: &'a mut sqlx::Transaction<'_, sqlx::Sqlite>) -> Self {
        Self(AppConnection::Sqlite(transaction))
    }
}

impl<'a> From<&'a mut sqlx::Transaction<'_, sqlx::Postgres>> for AppTransaction<'a> {
    fn from(transaction: &'a mut sqlx::Transaction<'_, sqlx::Postgres>) -> Self {
        Self(AppConnection::Postgres(transaction))
    }
}

impl<'a> AppTransaction<'a> {
    pub(crate) async fn connect(self) -> Result<Connection<'a>> {
        Ok(Connection::new(match self.0 {
            AppConnection::Sqlite(app) => Session::Sqlite(sqlite::Session::of_app(app).await?),
            AppConnection::Postgres(app) => Session::Postgres(postgres::Session::App(app)),
        }))
    }
}

impl<'a> Connection<'a> {
    pub(super) fn new(session: Session<'a>) -> Self {
        Self {
            session,
            _turn: None,
            #[cfg(test)]
            plan: None,
        }
    }

    /// Keeps a permit for as long as the connection is in use.
    pub fn holding(self, turn: OwnedSemaphorePermit) -> Self {
        Self { _turn: Some(turn), ..self }
    }

    pub async fn commit(self) -> Result<()> {
        match self.session {
            Session::Sqlite(mut session) => session.script("COMMIT").await,
            Session::Postgres(session) => session.commit().await,
        }
    }

    pub(super) fn is_sqlite(&self) -> bool {
        matches!(self.session, Session::Sqlite(_))
    }

    /// Picks this database's spelling.
    pub(super) fn either<T>(&self, sqlite: T, postgres: T) -> T {
        if self.is_sqlite() { sqlite } else { postgres }
    }

    /// Ends a `SELECT` whose rows nobody else may change before the commit. SQLite has one writer anyway.
    pub(super) fn for_update(&self) -> &'static str {
        self.either("", "FOR UPDATE")
    }

    /// The same, and passes over rows that another transaction has.
    pub(super) fn skip_locked(&self) -> &'static str {
        self.either("", "FOR UPDATE SKIP LOCKED")
    }

    pub(super) async fn all<T: FromRow>(&mut self, statement: &str, values: &[Value<'_>]) -> Result<Vec<T>> {
        decode(self.run(statement, &[values], false).await?)
    }

    pub(super) async fn first<T: FromRow>(&mut self, statement: &str, values: &[Value<'_>]) -> Result<Option<T>> {
        Ok(self.all(statement, values).await?.into_iter().next())
    }

    pub(super) async fn one<T: FromRow>(&mut self, statement: &str, values: &[Value<'_>]) -> Result<T> {
        Ok(self.first(statement, values).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// Gives the number of rows that it returned.
    pub(super) async fn execute(&mut self, statement: &str, values: &[Value<'_>]) -> Result<usize> {
        Ok(self.run(statement, &[values], false).await?.len())
    }

    pub(super) async fn all_of_each<T: FromRow, const WIDTH: usize>(
        &mut self,
        bulk: Bulk<'_>,
        rows: Vec<[Value<'_>; WIDTH]>,
    ) -> Result<Vec<T>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let lists: Vec<_> = rows.iter().map(|row| &row[..]).collect();
        decode(self.run(self.either(bulk.sqlite, bulk.postgres), &lists, true).await?)
    }

    pub(super) async fn execute_each<const WIDTH: usize>(
        &mut self,
        bulk: Bulk<'_>,
        rows: Vec<[Value<'_>; WIDTH]>,
    ) -> Result<()> {
        self.all_of_each::<Option<i64>, WIDTH>(bulk, rows).await.map(drop)
    }

    /// Runs a statement that ends in a column, for the rows where that column is one of `numbers`.
    pub(super) async fn all_among<T: FromRow>(&mut self, start: &str, numbers: &[i64]) -> Result<Vec<T>> {
        let bulk = Bulk { sqlite: &format!("{start} = $1"), postgres: &format!("{start} = ANY($1)") };
        self.all_of_each(bulk, numbers.iter().map(|&number| [number.into()]).collect()).await
    }

    pub(super) async fn execute_among(&mut self, start: &str, numbers: &[i64]) -> Result<()> {
        self.all_among::<Option<i64>>(start, numbers).await.map(drop)
    }

    /// `$1` is the first of `columns`, and so on.
    pub(super) async fn insert<const WIDTH: usize>(
        &mut self,
        table: &str,
        columns: &str,
        rows: Vec<[Value<'_>; WIDTH]>,
    ) -> Result<()> {
        let marks = (1..=WIDTH).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ");
        let sqlite = &format!("INSERT INTO {table} ({columns}) VALUES ({marks})");
        let postgres = &format!("INSERT INTO {table} ({columns}) SELECT * FROM unnest({marks})");
        self.execute_each(Bulk { sqlite, postgres }, rows).await
    }

    pub(super) async fn script(&mut self, statements: &str) -> Result<()> {
        match &mut self.session {
            Session::Sqlite(session) => session.script(statements).await,
            Session::Postgres(session) => session.script(statements).await,
        }
    }

    async fn run(&mut self, statement: &str, lists: &[&[Value<'_>]], is_bulk: bool) -> Result<Vec<Row>> {
        #[cfg(test)]
        if let Some(mut plan) = self.plan.take() {
            let (explain, column) = self.either(("EXPLAIN QUERY PLAN", "detail"), ("EXPLAIN", "QUERY PLAN"));
            for mut row in self.session.run(&format!("{explain} {statement}"), lists, is_bulk).await? {
                plan += &(row.take::<String>(column)? + "\n");
            }
            self.plan = Some(plan);
            return Ok(Vec::new());
        }
        self.session.run(statement, lists, is_bulk).await
    }
}

impl Session<'_> {
    async fn run(&mut self, statement: &str, lists: &[&[Value<'_>]], is_bulk: bool) -> Result<Vec<Row>> {
        match self {
            Self::Sqlite(session) => session.run(statement, lists).await,
            Self::Postgres(session) if is_bulk => session.run_on_arrays(statement, lists).await,
            Self::Postgres(session) => session.run(statement, lists[0]).await,
        }
    }
}

fn decode<T: FromRow>(mut rows: Vec<Row>) -> Result<Vec<T>> {
    rows.iter_mut().map(T::from_row).collect()
}
