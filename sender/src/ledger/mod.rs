//! What is stored, and every operation on it.

pub(crate) mod attempts;
pub(crate) mod audiences;
pub(crate) mod committer;
pub(crate) mod eligibility;
pub(crate) mod endpoints;
pub(crate) mod event_list;
pub(crate) mod events;
pub(crate) mod housekeeping;
pub(crate) mod idempotency;
pub(crate) mod keys;
pub(crate) mod page;
pub(crate) mod platforms;
pub(crate) mod publication;
pub(crate) mod publish;
pub(crate) mod queue;
pub(crate) mod redeliver;
pub(crate) mod secrets;
pub(crate) mod sessions;
pub(crate) mod store;
