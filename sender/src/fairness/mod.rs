//! What keeps one organization's requests from holding up another's. None of it does I/O.

pub(crate) mod batches;
pub(crate) mod rate;
pub(crate) mod turns;
