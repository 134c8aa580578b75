//! What can be done to the ledger, mostly as methods of [`Actor`](crate::Actor): its checks, and its
//! steps in order. The SQL is behind [`db`](crate::db).

pub(crate) mod attempts;
mod endpoint_rules;
mod endpoints;
mod erase;
mod events;
pub(crate) mod idempotency;
mod keys;
mod overview;
mod platforms;
pub(crate) mod publication;
mod publish;
mod record;
mod recover;
mod resend;
mod secrets;
pub(crate) mod sessions;
pub(crate) mod store;
