//! Getting claimed deliveries to their endpoints. Nothing here touches the database.
//!
//! Each waits in its endpoint's [lane](lanes), within the memory [budget], until the [dispatcher] sends it.

pub(crate) mod budget;
pub(crate) mod destination;
pub(crate) mod dispatcher;
pub(crate) mod fault;
mod guard;
pub(crate) mod lanes;
mod retry_after;
pub(crate) mod tls;
pub(crate) mod transport;
