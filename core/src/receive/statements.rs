//! The stores' statements, from `stores/`. The other hosts embed them from here when they are built.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::Fault;

/// For SQLite and Cloudflare D1.
pub const SQLITE: Statements = Statements(include_str!("../../stores/sqlite.sql"));

/// For PostgreSQL.
pub const POSTGRES: Statements = Statements(include_str!("../../stores/postgres.sql"));

/// What it means when the error of an `enlist` statement has these words, or this code.
pub const ENLIST_FAILURES: [(&str, Fault); 12] = [
    ("lacre_lease_lost", Fault::LeaseLost),
    ("25P01", Fault::OutsideTransaction),
    ("can only be used in transaction blocks", Fault::OutsideTransaction),
    ("savepoint \"lacre_enlist\" does not exist", Fault::OutsideTransaction),
    // From postgres.js, Prisma and Kysely, for a transaction that has ended.
    ("UNSAFE_TRANSACTION", Fault::OutsideTransaction),
    ("P2028", Fault::OutsideTransaction),
    ("Transaction is already commit", Fault::OutsideTransaction),
    ("no such table: lacre_claims", Fault::OtherDatabase),
    ("lacre_claims\" does not exist", Fault::OtherDatabase),
    ("schema \"lacre_data", Fault::OtherDatabase),
    ("function julianday(", Fault::OtherDatabase),
    ("near \"FOR\": syntax error", Fault::OtherDatabase),
];

/// An error with any of these words says that one of lacre's tables is missing.
pub const MISSING_TABLE: [&str; 3] = ["no such table: lacre_", "relation \"lacre_", "42P01"];

/// Every operation on Redis. It touches one key, so it runs on a cluster.
pub const REDIS_SCRIPT: &str = include_str!("../../stores/redis.lua");

/// The parts before the namespace and before the id in a Redis key. A namespace holds no tab.
pub const REDIS_KEY: [&str; 2] = ["lacre:", "\t"];

/// A file of statements, each under a `-- name:` line. Their parameters are `:namespace`, `:id`,
/// `:token`, `:millis` and `:lease`. `{name}` stands for an earlier section's text, and `{home}` for
/// the prefix that `locate` gives.
#[derive(Clone, Copy, Debug)]
pub struct Statements(pub(crate) &'static str);

impl Statements {
    /// Each section's name and text, in the file's order and without comments.
    pub fn all(self) -> impl Iterator<Item = (&'static str, String)> {
        let mut sections: Vec<(&str, String)> = Vec::new();
        for section in self.0.split("-- name: ").skip(1) {
            let mut lines = section.lines();
            let name = lines.next().unwrap_or_default();
            let code: Vec<_> = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with("--")).collect();
            let include = |text: String, (name, part): &(&str, String)| text.replace(&format!("{{{name}}}"), part);
            let text = sections.iter().fold(code.join("\n"), include);
            sections.push((name, text));
        }
        sections.into_iter()
    }

    /// One section's text; empty if the database needs none.
    pub fn text(self, wanted: &str) -> String {
        self.all().find(|(name, _)| *name == wanted).map(|(_, text)| text).unwrap_or_default()
    }

    /// The statements of a section that has several, for drivers that run one at a time. Its answer is
    /// the first row that any of them gives.
    pub fn sequence(self, name: &str) -> Vec<String> {
        let text = self.text(name);
        if text.starts_with("DO ") {
            return vec![text];
        }
        text.split_inclusive(";\n").map(|statement| statement.trim_end().to_owned()).collect()
    }

    /// The table and its index, for an app's own migrations.
    pub fn schema(self) -> String {
        self.text("schema").replace("{home}", "") + "\n"
    }

    /// What a store runs, one at a time, when it does not find its table in place.
    pub fn setup(self) -> Vec<String> {
        self.sequence("setup")
    }
}
