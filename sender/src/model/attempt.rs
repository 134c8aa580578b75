use std::time::Duration;

use lacre::UnixTime;

use super::words::words;

/// How much of an answer is kept.
pub(crate) const KEPT_RESPONSE_BYTES: usize = 4096;

/// One try at a delivery.
#[derive(Clone)]
#[non_exhaustive]
pub struct Attempt {
    /// `wa_…`.
    pub id: String,
    /// The event's id.
    pub event: String,
    /// The endpoint's id.
    pub endpoint: String,
    /// What it dialled, less any login. Attempts from before format 3 have none.
    pub url: Option<String>,
    /// When it began.
    pub attempted_at: UnixTime,
    /// How long it took.
    pub duration: Duration,
    /// Whether it got a 2xx.
    pub is_success: bool,
    /// The status, if an answer came.
    pub http_code: Option<i64>,
    /// Why none came, and what to do.
    pub failure: Option<(Failure, String)>,
    /// The first 4 KiB of the answer. It is a stranger's text.
    pub response: Option<String>,
}

/// Which attempts to list.
#[derive(Clone, Debug, Default)]
pub struct AttemptFilter {
    /// Of this event.
    pub event: Option<String>,
    /// To this endpoint.
    pub endpoint: Option<String>,
}

words! {
    /// Why an attempt got no answer.
    pub enum Failure {
        /// The host name did not resolve.
        Dns = "dns",
        /// The connection was refused, or broke.
        Connect = "connect",
        /// The certificate or the handshake was bad.
        Tls = "tls",
        /// The time ran out.
        Timeout = "timeout",
        /// The address may not be dialled.
        BlockedAddress = "blocked_address",
        /// The secret cannot sign, so no request was made.
        Signing = "signing",
    }
}

/// An attempt's id is its event's id and a tag, so it needs no index of its own.
pub(crate) fn attempt_id(event_id: &str, tag: &str) -> String {
    format!("wa_{}{tag}", event_id.trim_start_matches("evt_"))
}

/// The event's id and the tag.
pub(crate) fn split_attempt_id(id: &str) -> Option<(String, &str)> {
    let (event, tag) = id.trim().strip_prefix("wa_")?.split_at_checked(16)?;
    Some((format!("evt_{event}"), tag))
}
