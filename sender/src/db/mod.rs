//! The two databases behind one list of typed operations. No SQL stands outside this module.
//!
//! [`Db::connect`] gives a [`Connection`] for a [`Purpose`]. The operations are its methods, in [`ops`].

mod connection;
mod database;
mod migrate;
pub(crate) mod ops;
#[cfg(test)]
mod plans;
mod pool;
mod postgres;
mod query;
mod row;
mod sqlite;
mod sqlite_error;
mod threads;
mod value;

pub use connection::AppTransaction;
pub(crate) use connection::Connection;
pub use database::Database;
pub(crate) use database::Db;
pub(crate) use pool::Purpose;
pub use sqlite::backup;
pub(crate) use threads::outcome_of;
