//! The stores' statements, from `stores/`. The other hosts embed them from here when they are built.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::Fault;

/// For SQLite and Cloudflare D1.
pub const SQLITE: Statements = Statements(include_str!("../../stores/sqlite.sql"));

/// For PostgreSQL.
pub const POSTGRES: Statements = Statements(include_str!("../../stores/postgres.sql"));

/// What it means when the error of an `enlist` statement has these words. Drivers share no codes.
pub const ENLIST_FAILURES: [(&str, Fault); 5] = [
    ("lacre_lease_lost", Fault::LeaseLost),
    ("no such table: lacre_claims", Fault::OtherDatabase),
    ("relation \"lacre_claims\" does not exist", Fault::OtherDatabase),
    ("function julianday(", Fault::OtherDatabase),
    ("near \"FOR\": syntax error", Fault::OtherDatabase),
];

/// Every operation on Redis. It touches one key, so it runs on a cluster.
pub const REDIS_SCRIPT: &str = include_str!("../../stores/redis.lua");

/// The parts before the namespace and before the id in a Redis key. A namespace holds no tab.
pub const REDIS_KEY: [&str; 2] = ["lacre:", "\t"];

/// A file of statements, each under a `-- name:` line. Their parameters are `:namespace`, `:id`,
/// `:token` and `:millis`.
#[derive(Clone, Copy, Debug)]
pub struct Statements(&'static str);

impl Statements {
    /// Each name and statement, in the file's order and without comments.
    pub fn all(self) -> impl Iterator<Item = (&'static str, String)> {
        self.0.split("-- name: ").skip(1).map(|section| {
            let mut lines = section.lines();
            let name = lines.next().unwrap_or_default();
            let code: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with("--")).collect();
            (name, code.join("\n"))
        })
    }

    /// The table and its index, for an app's own migrations.
    pub fn schema(self) -> String {
        let parts = self.all().filter(|(name, _)| ["table", "index"].contains(name));
        parts.map(|(_, statement)| statement + "\n").collect()
    }

    /// What a store runs, one at a time, when it finds its table missing.
    pub fn setup(self) -> Vec<String> {
        match self.all().find(|(name, _)| *name == "guard") {
            Some((_, guard)) => vec![guard.replace(":schema", &self.schema())],
            None => self.schema().split_inclusive(";\n").map(|statement| statement.trim_end().to_owned()).collect(),
        }
    }
}
