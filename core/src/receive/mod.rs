//! The rules of a receiver, which every host's `Receiver` follows. For the Rust one, see the
//! `lacre-receiver` crate.
//!
//! A request is verified, then [admitted](Admission), then taken through the [`Step`]s of a claim
//! on its id. Its [`Outcome`] decides the [`Reply`].

mod admission;
mod fault;
mod flow;
mod limits;
mod memory;
mod near_miss;
mod notice;
mod pattern;
mod reply;
mod statements;
mod store;

pub use admission::{Admission, Admitted, check_type_field};
pub use fault::Fault;
pub use flow::{Action, Limit, Next, Report, Signal, Step, Transition};
pub(crate) use limits::renewal_interval;
pub use limits::{
    DEFAULT_MAX_BODY_BYTES, Lease, MAX_HOLD_MILLIS, MAX_LOGGED_TYPES, POOL_TIMEOUT_MILLIS, REFUSAL_REPORT_MILLIS,
    STORE_TIMEOUT_MILLIS, SWEEP_EVERY_MILLIS, VOLATILE_RETENTION_SECONDS, body_limit, check_namespace,
    retention_millis,
};
pub use memory::MemoryClaims;
pub use near_miss::{check_listed, near_miss};
pub use notice::{REFUSALS_NOTICE, UNHANDLED_NOTICE};
pub(crate) use pattern::unify;
pub use pattern::{best_match, check_pattern};
pub use reply::{CHALLENGE_HEADER, CHALLENGE_RESPONSE_HEADER, OUTCOME_HEADER, Outcome, Reply};
pub use statements::{ENLIST_FAILURES, MISSING_TABLE, POSTGRES, REDIS_KEY, REDIS_SCRIPT, SQLITE, Statements};
pub use store::{Claim, Operation};
