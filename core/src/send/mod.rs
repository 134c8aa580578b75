//! The rules of a sender: when to try again, what a response means, and when an endpoint is dead.

mod health;
mod key_bytes;
mod schedule;
mod verdict;

pub use health::{Change, Health, Outcome};
pub use key_bytes::shared_key_bytes;
pub use schedule::{Schedule, parse_duration};
pub use verdict::{Response, Verdict};
