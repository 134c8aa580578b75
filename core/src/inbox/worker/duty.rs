use alloc::string::String;
use alloc::vec::Vec;

/// A handler, as a worker knows it.
#[derive(Clone, Debug)]
pub struct Route {
    /// The types that it takes.
    pub pattern: String,
    /// Whether it holds one of the store's connections while it runs.
    pub is_transactional: bool,
}

/// What a [`Worker`](super::Worker) serves, and for how long.
#[derive(Clone, Debug, Default)]
pub struct Duty {
    /// Whose events it takes.
    pub namespace: String,
    /// Whether it takes those of every namespace that starts so.
    pub is_prefix: bool,
    /// The handlers.
    pub routes: Vec<Route>,
    /// The size of the store's pool; 10 if unknown.
    pub connections: Option<u64>,
    /// How long a worker that died keeps its events.
    pub lease_millis: u64,
    /// How long the store keeps a done id; `None` for good.
    pub keep_millis: Option<u64>,
    /// Unique to this worker.
    pub token: String,
    /// Whether it ends once nothing is due.
    pub drains: bool,
    /// After this long it starts nothing more.
    pub seconds: Option<f64>,
    /// Whether it also drops old bodies, and queues the unhandled events that it has a handler for.
    pub does_chores: bool,
    /// Whether the store is in this process or its files, where a poll is nearly free.
    pub is_local: bool,
    /// How many statements it and its handlers may run, as on D1.
    pub queries: Option<u64>,
}
