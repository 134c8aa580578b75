use std::error::Error as StdError;

/// Why an attempt got no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The host name did not resolve.
    Dns,
    /// The connection was refused, or broke.
    Connect,
    /// The certificate or the handshake was bad.
    Tls,
    /// The time ran out.
    Timeout,
    /// The address may not be dialled.
    BlockedAddress,
    /// The secret cannot sign, so no request was made.
    Signing,
}

impl Failure {
    /// As the API spells it.
    pub fn as_str(self) -> &'static str {
        ["dns", "connect", "tls", "timeout", "blocked_address", "signing"][self as usize]
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        [Self::Dns, Self::Connect, Self::Tls, Self::Timeout, Self::BlockedAddress, Self::Signing]
            .into_iter()
            .find(|failure| failure.as_str() == text)
    }
}

/// Why the resolver gave no address.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub(super) struct Unresolved(pub Failure, pub String);

pub(super) fn classify(error: &reqwest::Error) -> (Failure, String) {
    if let Some(Unresolved(failure, reason)) = causes(error).find_map(|cause| cause.downcast_ref()) {
        return (*failure, reason.clone());
    }
    let is_tls = causes(error).any(|cause| cause.is::<rustls::Error>());
    (if is_tls { Failure::Tls } else { Failure::Connect }, root_cause(error))
}

/// Only the last cause, since the first quotes the URL, which may hold a token. A certificate's
/// names may be in it, so it is cut short and kept to one line.
pub(super) fn root_cause(error: &reqwest::Error) -> String {
    let text = causes(error).last().map(ToString::to_string).unwrap_or_default();
    text.chars().filter(|letter| !letter.is_control()).take(300).collect()
}

fn causes<'a>(error: &'a (dyn StdError + 'static)) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    // An `io::Error` skips its own inner error when asked for its source.
    std::iter::successors(Some(error), |&error| match error.downcast_ref::<std::io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &dyn StdError),
        None => error.source(),
    })
}
