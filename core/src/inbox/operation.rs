use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::named::named;
use crate::receive::Statements;

/// For SQLite and Cloudflare D1. The statements of one operation run in one transaction.
pub const SQLITE: InboxStatements = InboxStatements(Statements(include_str!("../../stores/sqlite-inbox.sql")));

/// For PostgreSQL. Each operation is one statement, in which a store fills in `{home}`.
pub const POSTGRES: InboxStatements = InboxStatements(Statements(concat!(
    include_str!("../../stores/postgres.sql"),
    include_str!("../../stores/postgres-inbox.sql")
)));

/// What PostgreSQL notifies when an event falls due.
pub const CHANNEL: &str = "lacre_inbox";

named! {
    /// Something that a store does atomically. A *lane* holds the events of one object, and has one worker at a time.
    pub enum Operation {
        /// Answers a line if the inbox's tables are there.
        Exists = "exists",
        /// Answers each namespace that has stored an event.
        Namespaces = "namespaces",
        /// Keeps new events, and queues resent ones again. Answers the namespace and id of each that it queued.
        Store = "store",
        /// Answers a line if anything is due. It only reads.
        Peek = "peek",
        /// Leases free lanes, and claims the ids of their oldest due events. Answers how each went.
        Take = "take",
        /// Answers the taken events, and the newest states of their objects.
        Load = "load",
        /// Starts leases afresh. Answers the lanes that are still this worker's.
        Renew = "renew",
        /// Writes results, and gives back claims and lanes. Answers for each claim that was no longer held.
        Record = "record",
        /// Drops some bodies and ids whose retention has ended. Answers a line for each.
        Sweep = "sweep",
        /// Answers the namespace and type of events that lately had no handler.
        PassedOver = "passed_over",
        /// Answers the entries that match a filter.
        List = "list",
        /// Makes them due. Answers a line for each.
        Retry = "retry",
        /// Drops an object's bodies. Answers `erased` or `skipped` for each.
        Erase = "erase",
        /// Answers an object's newest states.
        Latest = "latest",
        /// Drops a done event, so that it may be stored again.
        Forget = "forget",
        /// Looks for a stall, and notes if the namespace is being handled without the inbox.
        Watch = "watch",
    }
}

/// How many statements an operation has in SQLite, each of which counts against D1's limit.
pub const fn sqlite_statements(operation: Operation) -> u64 {
    use Operation::*;
    if matches!(operation, Store | Take | Renew | Record | Sweep) { 2 } else { 1 }
}

/// The inbox's statements for one database. Each has one parameter, `:input`, and one column.
#[derive(Clone, Copy, Debug)]
pub struct InboxStatements(Statements);

impl InboxStatements {
    /// What to run for an operation.
    pub fn of(self, operation: Operation) -> Vec<String> {
        let statements = self.0.sequence(&format!("inbox_{}", operation.as_str()));
        // Sections shared with the claims' statements name parameters, which here are columns.
        statements.iter().map(|text| text.replace(":namespace", "namespace").replace(":id", "id")).collect()
    }

    /// What a store runs, one at a time, when it finds the tables missing.
    pub fn setup(self) -> Vec<String> {
        self.0.sequence("inbox_setup")
    }

    /// The tables and their indexes, for an app's own migrations.
    pub fn schema(self) -> String {
        self.0.text("inbox_schema").replace("{home}", "") + "\n"
    }
}
