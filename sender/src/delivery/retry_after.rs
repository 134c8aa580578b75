use std::time::{Duration, SystemTime};

use lacre::UnixTime;

/// `Retry-After` is seconds or a date.
pub(super) fn wait_asked(value: &str, now: UnixTime) -> Option<Duration> {
    let value = value.trim();
    if !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(value.parse().unwrap_or(u64::MAX)));
    }
    httpdate::parse_http_date(value)
        .ok()?
        .duration_since(SystemTime::UNIX_EPOCH + Duration::from_millis(now.millis()))
        .ok()
}
