//! Reading `GET /v1/events`, from Chargefy or from `lacre serve`.
//!
//! A host sends each request and sleeps when told to. What to ask, when to try again and what an
//! answer means are decided here. [`Listing`] pages through events, and [`CatchUp`] finds those that
//! one endpoint missed, for a [`Backlog`] to hand out.

mod api;
mod backlog;
mod catch_up;
mod lines;
mod listed;
mod listing;

pub use api::{Answer, EventsApi, REQUEST_ID_HEADER, TIMEOUT_SECONDS};
pub use backlog::{Backlog, CatchUpResult, events_per_d1_invocation};
pub use catch_up::{CatchUp, CatchUpOptions};
pub use listed::Listed;
pub use listing::{Listing, Read};
