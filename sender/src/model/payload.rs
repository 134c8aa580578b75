//! Changes to a payload that is already built. It starts with its event's id and time, whose lengths never differ.

use bytes::Bytes;
use lacre::UnixTime;

use crate::rfc3339;

const BEFORE_ID: &str = r#"{"id":""#;
const BEFORE_TIME: &str = r#"","object":"event","created_at":""#;

pub(crate) fn with_id(payload: Bytes, id: &str) -> Bytes {
    overwritten(payload, BEFORE_ID.len(), id)
}

pub(crate) fn with_time(payload: Bytes, id: &str, time: UnixTime) -> Bytes {
    overwritten(payload, BEFORE_ID.len() + id.len() + BEFORE_TIME.len(), &rfc3339(time))
}

/// It copies nothing if the payload has no other owner.
fn overwritten(payload: Bytes, at: usize, text: &str) -> Bytes {
    let mut payload = Vec::from(payload);
    payload[at..at + text.len()].copy_from_slice(text.as_bytes());
    payload.into()
}
