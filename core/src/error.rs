use alloc::borrow::Cow;

/// A refusal: a stable [`Code`], and a message that names the cause and the cure.
///
/// No message holds a key, an expected signature or payload content, so errors are safe to log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", code.as_str())]
pub struct Error {
    code: Code,
    message: Cow<'static, str>,
}

impl Error {
    /// For hosts, which meet faults that the core cannot see.
    #[cold]
    pub fn new(code: Code, message: impl Into<Cow<'static, str>>) -> Self {
        Self { code, message: message.into() }
    }

    /// The same in every host, and the thing to match on.
    pub fn code(&self) -> Code {
        self.code
    }

    /// The cause and the cure, without the code.
    pub fn message(&self) -> &str {
        &self.message
    }
}

/// Whose fault an error is. Each is an error class in JavaScript and Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The receiving program is set up wrongly.
    Setup,
    /// The request is not authentic.
    Verification,
    /// The request is authentic but unreadable.
    Payload,
    /// A receiver could not see the request through. Trying again later may work.
    Handling,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $variant:ident = $text:literal, $class:ident;)*) => {
        /// Why something was refused.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The spelling that every host shares, such as `signature_mismatch`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// Whose fault it is.
            pub fn class(self) -> Class {
                match self {
                    $(Self::$variant => Class::$class,)*
                }
            }
        }
    };
}

codes! {
    /// No secret was given.
    SecretMissing = "secret_missing", Setup;
    /// A secret is not decodable, or is of the wrong length or kind.
    SecretInvalid = "secret_invalid", Setup;
    /// A secret is in Chargefy's retired format.
    SecretLegacy = "secret_legacy", Setup;
    /// An option or argument is out of range.
    OptionInvalid = "option_invalid", Setup;
    /// The body was parsed or consumed before it was verified.
    BodyNotRaw = "body_not_raw", Setup;
    /// One of the three headers is absent or blank.
    HeaderMissing = "header_missing", Verification;
    /// One of the three headers is malformed.
    HeaderInvalid = "header_invalid", Verification;
    /// The message was signed longer ago than the tolerance.
    TimestampTooOld = "timestamp_too_old", Verification;
    /// The message is dated further ahead than the tolerance.
    TimestampTooNew = "timestamp_too_new", Verification;
    /// No signature matches any key.
    SignatureMismatch = "signature_mismatch", Verification;
    /// The body is past the size limit.
    BodyTooLarge = "body_too_large", Verification;
    /// The body is not JSON.
    PayloadNotJson = "payload_not_json", Payload;
    /// The body is JSON, but not a Chargefy event.
    EnvelopeInvalid = "envelope_invalid", Payload;
    /// The event is from another mode or organization than the receiver expects.
    EventUnexpected = "event_unexpected", Payload;
    /// The request is not a POST.
    MethodNotAllowed = "method_not_allowed", Verification;
    /// The connection broke before the body ended.
    BodyIncomplete = "body_incomplete", Handling;
    /// The function that gives a receiver its options failed.
    OptionsUnavailable = "options_unavailable", Handling;
    /// The same event is being handled now.
    InProgress = "in_progress", Handling;
    /// The handler failed, or did not commit.
    HandlerFailed = "handler_failed", Handling;
    /// The store of claims failed.
    StoreUnavailable = "store_unavailable", Handling;
    /// The claim's lease ran out, and another attempt took the event.
    LeaseLost = "lease_lost", Handling;
    /// The event's transaction committed, and then the handler threw. No retry will run.
    FailedAfterCommit = "failed_after_commit", Handling;
    /// An event in the inbox has spent its retries.
    EventFailed = "event_failed", Handling;
    /// Events have been due in the inbox for five minutes.
    InboxStalled = "inbox_stalled", Handling;
    /// An events API did not give the page that was asked for.
    ApiFailed = "api_failed", Handling;
}
