//! The texts of reports that are rate-limited, or logged only once.

/// Ends the message of a refusal that strangers can cause. `{count}` includes this one.
pub const REFUSALS_NOTICE: &str =
    "Requests refused since the last report: {count}. If they are your sender's, its events are not arriving.";

/// Logged once for each `{type}`, which is written as a JSON string.
pub const UNHANDLED_NOTICE: &str = "no handler takes {type}, so such events are acknowledged and nothing runs.";
