//! Getting claimed deliveries to their endpoints. Nothing here touches the database.
//!
//! Each waits in its endpoint's [lane](lanes), within the memory [budget], until the [dispatcher] sends it.

mod answer;
pub(crate) mod budget;
pub(crate) mod destination;
mod dial;
pub(crate) mod dispatcher;
pub(crate) mod fault;
mod guard;
mod idle;
pub(crate) mod lanes;
mod retry_after;
pub(crate) mod tls;
pub(crate) mod transport;
