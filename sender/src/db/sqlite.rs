//! SQLite's driver. sqlx opens each connection, since only it can read the options of an app's pool.
//! rusqlite runs the statements, since sqlx would hand every row of a batch to another thread.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{OpenFlags, ToSql};
use sqlx::sqlite::{LockedSqliteHandle, SqliteConnectOptions, SqliteJournalMode};
use sqlx::{ConnectOptions, SqliteConnection};

use super::pool::{Pool, Purpose, Seat, WAIT};
use super::row::{Cell, Row};
use super::sqlite_error::failed;
use super::threads;
use super::value::Value;
use crate::{Error, Result};

const CACHED_STATEMENTS: usize = 128;

/// `secure_delete` zeroes what is deleted. lacre has no foreign keys, and a migration that rebuilds
/// a table must not cascade into an app's.
const WRITER_SETTINGS: &str = "PRAGMA cache_size = -6144; PRAGMA wal_autocheckpoint = 8000; PRAGMA temp_store = memory;
    PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = ON; PRAGMA foreign_keys = OFF";

pub(super) struct Sqlite {
    options: SqliteConnectOptions,
    /// Writes queue for one connection, which keeps its cache warm and never sleeps on a lock of ours.
    writer: Pool<Opened>,
    lookups: Pool<Opened>,
    readers: Pool<Opened>,
}

/// In the order in which they must be dropped.
struct Opened {
    connection: rusqlite::Connection,
    _owner: SqliteConnection,
}

pub(super) enum Session<'a> {
    /// `None` after a statement was cancelled.
    Own(Option<Turn>),
    App {
        connection: rusqlite::Connection,
        _locked: LockedSqliteHandle<'a>,
    },
}

/// A connection, until it is rolled back and given back.
pub(super) struct Turn {
    opened: Option<Opened>,
    seat: Seat<Opened>,
}

impl Sqlite {
    pub async fn at(path: &Path) -> Result<Self> {
        // An existing file is not opened: closing it would drop the locks that SQLite holds in this process.
        if let Err(error) = create_private(path)
            && error.kind() != io::ErrorKind::AlreadyExists
        {
            return Err(Error::Setup(format!("cannot create {}: {error}", path.display())));
        }
        Self::with(SqliteConnectOptions::new().filename(path).busy_timeout(WAIT)).await
    }

    pub async fn with(options: SqliteConnectOptions) -> Result<Self> {
        let options = options.journal_mode(SqliteJournalMode::Wal).disable_statement_logging();
        let file = Self { options, writer: Pool::new(1), lookups: Pool::new(2), readers: Pool::new(4) };
        // Processes that switch a new file to its log together are refused at once, with no wait.
        let deadline = Instant::now() + WAIT;
        loop {
            match file.turn(&file.writer, WRITER_SETTINGS).await {
                Err(error) if error.to_string().contains("locked") && Instant::now() < deadline => {
                    tokio::time::sleep(WAIT / 1000).await;
                }
                opened => return opened.map(|_| file),
            }
        }
    }

    pub async fn connect(&self, purpose: Purpose) -> Result<Session<'static>> {
        let (pool, settings, begin) = match purpose {
            Purpose::Look => return self.turn(&self.lookups, "").await,
            Purpose::Read => (&self.readers, "", "BEGIN"),
            Purpose::Deliver => (&self.writer, WRITER_SETTINGS, "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE"),
            _ => (&self.writer, WRITER_SETTINGS, "PRAGMA synchronous = FULL; BEGIN IMMEDIATE"),
        };
        let mut session = self.turn(pool, settings).await?;
        session.script(begin).await.map(|()| session)
    }

    /// Moves the write-ahead log into the file and empties it. False if a reader is still using it.
    pub async fn empty_log(&self) -> Result<bool> {
        let checkpoint = |connection: &rusqlite::Connection| {
            // Publishers wait meanwhile, so a slow reader is not waited for.
            connection.busy_timeout(Duration::from_millis(50))?;
            let is_busy = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
            connection.busy_timeout(WAIT).and(is_busy).map(|is_busy| !is_busy)
        };
        self.turn(&self.writer, WRITER_SETTINGS).await?.on_a_thread(checkpoint).await
    }

    async fn turn(&self, pool: &Pool<Opened>, settings: &str) -> Result<Session<'static>> {
        let seat = pool.seat().await?;
        let opened = match seat.take_idle() {
            Some((opened, _)) => opened,
            None => {
                let mut owner = self.options.connect().await?;
                let connection = adopt(&mut owner.lock_handle().await?)?;
                let opened = Opened { connection, _owner: owner };
                opened.connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
                opened.connection.execute_batch(settings).map_err(failed)?;
                opened
            }
        };
        Ok(Session::Own(Some(Turn { opened: Some(opened), seat })))
    }
}

/// The caller must keep the handle's owner open, and give it no work, for as long as it uses the result.
fn adopt(locked: &mut LockedSqliteHandle) -> Result<rusqlite::Connection> {
    // SAFETY: `Opened` and `Session::App` each hold the owner, and drop it last.
    #[allow(unsafe_code)]
    unsafe { rusqlite::Connection::from_handle(locked.as_raw_handle().as_ptr()) }.map_err(failed)
}

impl<'a> Session<'a> {
    pub async fn of_app(app: &'a mut SqliteConnection) -> Result<Self> {
        // sqlx waits for the write lock on its own thread. After that no statement has to wait.
        sqlx::raw_sql("PRAGMA secure_delete = ON; UPDATE lacre_numbers SET last = last WHERE 0")
            .execute(&mut *app)
            .await?;
        let mut locked = app.lock_handle().await?;
        Ok(Self::App { connection: adopt(&mut locked)?, _locked: locked })
    }

    /// Runs the statement once for each list of values.
    pub async fn run(&mut self, statement: &str, lists: &[&[Value<'_>]]) -> Result<Vec<Row>> {
        if let Some(connection) = self.at_hand() {
            return run(connection, statement, lists).map_err(failed);
        }
        let statement = statement.to_owned();
        let lists: Vec<Vec<_>> = lists.iter().map(|values| values.iter().map(owned).collect()).collect();
        self.on_a_thread(move |connection| run(connection, &statement, &lists)).await
    }

    pub async fn script(&mut self, statements: &str) -> Result<()> {
        if let Some(connection) = self.at_hand() {
            return connection.execute_batch(statements).map_err(failed);
        }
        let statements = statements.to_owned();
        self.on_a_thread(move |connection| connection.execute_batch(&statements)).await
    }

    /// The connection, if this thread may use it.
    fn at_hand(&mut self) -> Option<&mut rusqlite::Connection> {
        match self {
            Self::Own(turn) => turn.as_mut().filter(|_| threads::may_block()).map(Turn::connection),
            Self::App { connection, .. } => Some(connection),
        }
    }

    async fn on_a_thread<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        // The turn goes with the work, so work that is cancelled still ends before the rollback.
        let turn = if let Self::Own(turn) = self { turn.take() } else { None };
        let mut turn = turn.ok_or(sqlx::Error::WorkerCrashed)?;
        let (output, turn) = threads::hand_over(move || (work(turn.connection()), turn)).await?;
        *self = Self::Own(Some(turn));
        output.map_err(failed)
    }
}

impl Turn {
    fn connection(&mut self) -> &mut rusqlite::Connection {
        &mut self.opened.as_mut().expect("it is taken only on drop").connection
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let is_clean = |Opened { connection, .. }: &Opened| {
            connection.is_autocommit() || connection.execute_batch("ROLLBACK").is_ok()
        };
        if let Some(opened) = self.opened.take().filter(is_clean) {
            self.seat.give_back(opened);
        }
    }
}

fn run<V: ToSql>(
    connection: &rusqlite::Connection,
    statement: &str,
    lists: &[impl AsRef<[V]>],
) -> rusqlite::Result<Vec<Row>> {
    let mut statement = connection.prepare_cached(statement)?;
    let name_of = |index| statement.column_name(index).map(str::to_owned);
    let names = (0..statement.column_count()).map(name_of).collect::<rusqlite::Result<Arc<[String]>>>()?;
    // To SQLite `$2` is a name, and its position is where it first stands.
    let number_at = |position| statement.parameter_name(position)?.strip_prefix('$')?.parse::<usize>().ok();
    let numbers: Option<Vec<_>> = (1..=statement.parameter_count()).map(number_at).collect();
    let (numbers, mut found) = (numbers.ok_or(rusqlite::Error::InvalidQuery)?, Vec::new());
    for values in lists {
        let values = numbers.iter().map(|number| &values.as_ref()[number - 1]);
        let mut rows = statement.query(rusqlite::params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            let cells = (0..names.len()).map(|index| row.get(index)).collect::<rusqlite::Result<_>>()?;
            found.push(Row { names: names.clone(), cells });
        }
    }
    Ok(found)
}

fn owned(value: &Value) -> Cell {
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

/// A ledger holds secrets. SQLite gives its other files the same mode.
fn create_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)
}

/// Copies a SQLite ledger as of one moment, even while it is in use, to a new file with mode 0600.
/// It neither upgrades the ledger nor needs its encryption key. It blocks.
pub fn backup(ledger: &Path, copy: &Path) -> Result<()> {
    let unwritable = |error: io::Error| Error::Setup(format!("cannot write {}: {error}", copy.display()));
    if copy.symlink_metadata().is_ok() {
        return Err(unwritable(io::ErrorKind::AlreadyExists.into()));
    }
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
    let source = rusqlite::Connection::open_with_flags(ledger, flags).map_err(failed)?;
    source
        .prepare("SELECT version FROM lacre_migrations")
        .map_err(|error| Error::Setup(format!("{} is not a ledger: {error}", ledger.display())))?;
    // Under another name until it is whole, so that a copy that was cut short never passes for a backup.
    let partial =
        std::path::absolute(copy).map_err(unwritable)?.with_added_extension(crate::ids::random("partial-", 6));
    let file = create_private(&partial).map_err(unwritable)?;
    let copied = source.execute("VACUUM INTO ?", [partial.to_string_lossy()]).map_err(failed);
    let kept = copied.and_then(|_| file.sync_all().and_then(|()| std::fs::rename(&partial, copy)).map_err(unwritable));
    kept.inspect_err(|_| _ = std::fs::remove_file(&partial))
}
