//! Times as the ledger stores them and as people read them.

use jiff::Timestamp;
use lacre::UnixTime;

use crate::{Error, Result};

pub(crate) const TIME_RULE: &str = "a time with a zone, such as 2026-11-03T12:30:00Z";

/// In UTC, to the millisecond.
pub fn rfc3339(time: UnixTime) -> String {
    format!("{:.3}", Timestamp::from_millisecond(stored(time)).unwrap_or(Timestamp::MAX))
}

/// Reads RFC 3339. `param` names the field in the error.
pub fn parse_time(param: &str, text: &str) -> Result<UnixTime> {
    read_time(text).ok_or_else(|| Error::invalid(param, format_args!("must be {TIME_RULE}.")))
}

pub(crate) fn read_time(text: &str) -> Option<UnixTime> {
    let text = text.trim();
    // A `+` that was not escaped in a query arrives as a space.
    let restored = || text.rsplit_once(' ').and_then(|(time, offset)| format!("{time}+{offset}").parse().ok());
    text.parse().ok().or_else(restored).map(|time: Timestamp| loaded(time.as_millisecond()))
}

pub(crate) fn stored(time: UnixTime) -> i64 {
    i64::try_from(time.millis()).unwrap_or(i64::MAX)
}

pub(crate) fn loaded(millis: i64) -> UnixTime {
    UnixTime::from_millis(u64::try_from(millis).unwrap_or(0))
}
