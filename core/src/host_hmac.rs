//! Verifying with an HMAC that the host computed. The headers, the time and the comparison stay here.

use alloc::vec::Vec;

use crate::key::{Content, Key, has_tag};
use crate::webhook::mismatch;
use crate::{Error, Headers, UnixTime, Verified, Webhook};

impl Webhook {
    /// The HMAC keys. Empty if any key is of another kind, since one path must judge them all.
    pub fn hmac_keys(&self) -> Vec<&[u8]> {
        let keys = self.keys.iter().map(|key| match key {
            Key::Shared(key) => Some(&key.bytes[..]),
            Key::Ed25519(_) => None,
        });
        keys.collect::<Option<_>>().unwrap_or_default()
    }

    /// What the HMAC covers before the body. It fails if the request is not worth hashing.
    pub fn signed_prefix(&self, headers: &Headers, now: UnixTime) -> Result<Vec<u8>, Error> {
        let (headers, mut prefix) = (self.recent(headers, now)?, Vec::new());
        Content { id: headers.id, timestamp: headers.timestamp, body: &[] }
            .feed(&mut |part| prefix.extend_from_slice(part));
        Ok(prefix)
    }

    /// As [`verify`](Self::verify). `tags` has each key's HMAC-SHA256 of the prefix and the body, end to end.
    pub fn verify_tags<'a>(
        &self,
        tags: &[u8],
        body: &'a [u8],
        headers: Headers<'a>,
        now: UnixTime,
    ) -> Result<Verified<'a>, Error> {
        let parsed = self.recent(&headers, now)?;
        if !tags.as_chunks().0.iter().any(|&tag| has_tag(parsed.signature, || tag)) {
            return Err(mismatch());
        }
        let sent_at = UnixTime::from_seconds(parsed.seconds);
        Ok(Verified::new(headers, sent_at, body))
    }
}
