//! What the ledger holds, as plain types.

pub(crate) mod attempt;
pub(crate) mod endpoint;
pub(crate) mod event;
pub(crate) mod key;
pub(crate) mod lease;
pub(crate) mod notice;
pub(crate) mod page;
pub(crate) mod payload;
pub(crate) mod tenant;
pub(crate) mod views;
pub(crate) mod words;
