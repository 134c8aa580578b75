//! SQLite's one writer. Everything waits on it, so a batch runs its statements on its own thread,
//! where sqlx would hand each to another and wait to be woken.

use std::sync::{Arc, LazyLock};

use rusqlite::types::{ToSqlOutput, Value as Stored, ValueRef};
use rusqlite::{Connection, ToSql, params_from_iter};
use sqlx::SqliteConnection;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};
use tokio::task::JoinHandle;

use super::write_error::failed;
use super::{Row, Value, outcome_of};
use crate::Result;

const CACHED_STATEMENTS: usize = 128;

/// Threads apart from the app's, which DNS lookups that hang could all take.
static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread().thread_name("lacre-writer").build().expect("with no driver, nothing can fail")
});

tokio::task_local! {
    static MAY_BLOCK: ();
}

/// Runs work on a thread of its own, where its writes need no hand-over.
pub(super) fn spawn<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> JoinHandle<T> {
    // The work ends with the app's runtime, whose timers would panic from then on.
    let (runtime, (mut app, witness)) = (Handle::current(), oneshot::channel::<()>());
    let thread = THREADS.spawn_blocking(move || {
        runtime.block_on(async {
            tokio::select! {
                biased;
                () = app.closed() => None,
                output = MAY_BLOCK.scope((), work) => Some(output),
            }
        })
    });
    tokio::spawn(async move {
        let _witness = witness;
        outcome_of(thread).await.ok().flatten().expect("it is cut short only once this task is gone")
    })
}

/// Writes queue for one connection, which keeps its cache warm and never sleeps on a lock of ours.
pub(crate) struct Writer(Arc<Mutex<Adopted>>);

/// In the order in which they must be dropped.
struct Adopted {
    connection: Connection,
    _owner: SqliteConnection,
}

/// An open transaction. It rolls back if it is dropped.
pub(crate) struct Write(Option<Turn>);

struct Turn(OwnedMutexGuard<Adopted>);

impl Writer {
    /// sqlx opens the connection, since only it can read the options of an app's pool.
    pub async fn adopt(mut owner: SqliteConnection) -> Result<Self> {
        let mut locked = owner.lock_handle().await?;
        // SAFETY: `Adopted` keeps the owner open for longer than this, and gives it no more work.
        #[allow(unsafe_code)]
        let connection = unsafe { Connection::from_handle(locked.as_raw_handle().as_ptr()) }.map_err(failed)?;
        drop(locked);
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Ok(Self(Arc::new(Mutex::new(Adopted { connection, _owner: owner }))))
    }

    pub async fn begin(&self) -> Result<Write> {
        let mut write = Write(Some(Turn(self.0.clone().lock_owned().await)));
        write.run("BEGIN IMMEDIATE", &[]).await?;
        Ok(write)
    }
}

impl Write {
    pub async fn run(&mut self, statement: &str, values: &[Value<'_>]) -> Result<Vec<Row>> {
        // The turn goes with the statement, so one that is cancelled still ends before the rollback.
        let turn = self.0.take().ok_or(sqlx::Error::WorkerCrashed)?;
        // SQLite numbers `$2` by where it first stands, and `?2` by its digits.
        let statement = statement.replace('$', "?");
        let (rows, turn) = if MAY_BLOCK.try_with(|_| ()).is_ok() {
            (turn.run(&statement, values), turn)
        } else {
            let values: Vec<_> = values.iter().map(owned).collect();
            let running = THREADS.spawn_blocking(move || (turn.run(&statement, &values), turn));
            outcome_of(running).await?
        };
        self.0 = Some(turn);
        rows.map_err(failed)
    }
}

impl Turn {
    fn run(&self, statement: &str, values: &[impl ToSql]) -> rusqlite::Result<Vec<Row>> {
        let mut statement = self.0.connection.prepare_cached(statement)?;
        let width = statement.column_count();
        let read = |row: &rusqlite::Row| (0..width).map(|index| row.get(index)).collect::<rusqlite::Result<_>>();
        statement.query_map(params_from_iter(values), |row| read(row).map(Row::SqliteWriter))?.collect()
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !self.0.connection.is_autocommit() {
            _ = self.run("ROLLBACK", &[] as &[Value]);
        }
    }
}

fn owned(value: &Value) -> Stored {
    match *value {
        Value::Int(number) => number.into(),
        Value::Text(text) => text.map(str::to_owned).into(),
        Value::Bytes(bytes) => bytes.map(<[u8]>::to_vec).into(),
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match *self {
            Value::Int(number) => number.map_or(ValueRef::Null, ValueRef::Integer),
            Value::Text(text) => text.into(),
            Value::Bytes(bytes) => bytes.into(),
        }))
    }
}
