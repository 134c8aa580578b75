//! Every operation on the tables, with its SQL.
//!
//! On PostgreSQL, locks are taken in this order: an organization, its endpoints, their sweeps,
//! deliveries, health. Publishing waits for none of them.

pub(crate) mod attempts;
pub(crate) mod deletion;
pub(crate) mod endpoints;
pub(crate) mod erasures;
pub(crate) mod event_list;
pub(crate) mod events;
pub(crate) mod health;
mod horizon;
pub(crate) mod keys;
pub(crate) mod numbers;
pub(crate) mod overview;
pub(crate) mod queue;
pub(crate) mod receipts;
pub(crate) mod routes;
pub(crate) mod secrets;
mod shortlist;
pub(crate) mod sweeps;
