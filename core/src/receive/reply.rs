use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::{Class, Code, Error, Webhook};

/// A POST with this header is a challenge, not an event.
pub const CHALLENGE_HEADER: &str = "webhook-challenge";

/// The header that answers a challenge.
pub const CHALLENGE_RESPONSE_HEADER: &str = "webhook-challenge-response";

/// The header that names each reply's [`Outcome`].
pub const OUTCOME_HEADER: &str = "lacre-outcome";

const JSON: (&str, &str) = ("content-type", "application/json");

/// What became of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The handler ran and returned.
    Handled,
    /// The event is safe in the inbox.
    Queued,
    /// The id was done before.
    Duplicate,
    /// No pattern matches the type.
    Unhandled,
    /// It was a challenge, and was answered.
    Challenge,
    /// It was not acknowledged, so the sender will try again.
    Refused(Code),
}

/// The HTTP answer to a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// What became of the request.
    pub outcome: Outcome,
    /// The status code.
    pub status: u16,
    /// The headers, named in lower case.
    pub headers: Vec<(&'static str, String)>,
    /// JSON, or nothing.
    pub body: String,
}

impl Reply {
    /// The answer to a request with this [`CHALLENGE_HEADER`].
    pub fn to_challenge(webhook: &Webhook, challenge: impl AsRef<[u8]>) -> Result<Self, Error> {
        let mut reply = Outcome::Challenge.reply();
        reply.headers.push((CHALLENGE_RESPONSE_HEADER, webhook.challenge_response(challenge)?));
        Ok(reply)
    }
}

impl Outcome {
    /// Every outcome.
    pub fn all() -> impl Iterator<Item = Self> {
        let successes = [Self::Handled, Self::Queued, Self::Duplicate, Self::Unhandled, Self::Challenge];
        successes.into_iter().chain(Code::ALL.iter().copied().map(Self::Refused))
    }

    /// Such as `duplicate`; for a refusal, its code.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Handled => "handled",
            Self::Queued => "queued",
            Self::Duplicate => "duplicate",
            Self::Unhandled => "unhandled",
            Self::Challenge => "challenge",
            Self::Refused(code) => code.as_str(),
        }
    }

    /// Whether the app's owner hears of it every time. Strangers can cause the other refusals at will,
    /// so those are reported only for a request with the three headers, and at most once in
    /// [`REFUSAL_REPORT_MILLIS`](super::REFUSAL_REPORT_MILLIS).
    pub fn is_reported(self) -> bool {
        matches!(self.status(), 400 | 500..)
    }

    /// The reply, less the one header that depends on the request or the lease.
    pub fn reply(self) -> Reply {
        let (headers, body): (&[_], _) = match self {
            Self::Challenge => (&[], String::new()),
            Self::Refused(Code::MethodNotAllowed) => (&[JSON, ("allow", "POST")], self.error_body()),
            Self::Refused(_) => (&[JSON], self.error_body()),
            _ => (&[JSON], r#"{"received":true}"#.to_owned()),
        };
        let named = headers.iter().copied().chain([(OUTCOME_HEADER, self.as_str())]);
        let headers = named.map(|(name, value)| (name, value.to_owned())).collect();
        Reply { outcome: self, status: self.status(), headers, body }
    }

    fn error_body(self) -> String {
        format!(r#"{{"error":{{"code":"{}"}}}}"#, self.as_str())
    }

    fn status(self) -> u16 {
        match self {
            Self::Handled | Self::Queued | Self::Duplicate | Self::Unhandled => 200,
            Self::Challenge => 204,
            Self::Refused(Code::BodyIncomplete) => 400,
            Self::Refused(Code::MethodNotAllowed) => 405,
            Self::Refused(Code::InProgress) => 409,
            Self::Refused(Code::BodyTooLarge) => 413,
            Self::Refused(Code::StoreUnavailable | Code::OptionsUnavailable) => 503,
            Self::Refused(code) => match code.class() {
                Class::Payload => 400,
                Class::Verification => 401,
                Class::Setup | Class::Handling => 500,
            },
        }
    }
}
