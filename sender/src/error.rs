use std::io;
use std::sync::Arc;
use std::time::Duration;

/// Why an operation did not happen.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request is at fault, and nothing was stored.
    #[error("{code}: {message}")]
    Refused {
        /// The HTTP status that the API answers with.
        status: u16,
        /// Such as `invalid_request` or `resource_missing`.
        code: &'static str,
        /// The field at fault.
        param: Option<String>,
        /// The cause and the cure.
        message: String,
    },
    /// The database failed. Trying again may work.
    #[error("the database failed: {0}")]
    Database(Arc<sqlx::Error>),
    /// The sender cannot work as it, or its machine, was set up.
    #[error("{0}")]
    Setup(String),
}

impl Error {
    /// The API's code for it.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Refused { code, .. } => code,
            Self::Database(_) | Self::Setup(_) => "service_unavailable",
        }
    }

    pub(crate) fn refused(status: u16, code: &'static str, param: Option<&str>, message: impl Into<String>) -> Self {
        Self::Refused { status, code, param: param.map(str::to_owned), message: message.into() }
    }

    /// `rule` finishes a sentence that starts with the field.
    pub(crate) fn invalid(param: &str, rule: impl std::fmt::Display) -> Self {
        Self::refused(400, "invalid_request", Some(param), format!("{param} {rule}"))
    }

    pub(crate) fn rejected(param: &str, error: &lacre::Error) -> Self {
        Self::invalid(param, format_args!("is not valid: {}", error.message()))
    }

    pub(crate) fn required(param: &str) -> Self {
        Self::refused(400, "parameter_missing", Some(param), format!("{param} is required."))
    }

    /// Also for what belongs to another organization or mode, which must look the same.
    pub(crate) fn missing(param: &str, kind: &str) -> Self {
        Self::refused(404, "resource_missing", Some(param), format!("There is no such {kind}."))
    }

    pub(crate) fn forbidden(param: Option<&str>, message: &str) -> Self {
        Self::refused(403, "permission_denied", param, message)
    }

    pub(crate) fn too_many(message: &str) -> Self {
        Self::refused(429, "rate_limit_exceeded", None, message)
    }

    /// The database did not answer.
    pub(crate) fn timed_out(limit: Duration) -> Self {
        sqlx::Error::Io(io::Error::new(io::ErrorKind::TimedOut, format!("no answer in {limit:?}"))).into()
    }

    pub(crate) fn unauthenticated() -> Self {
        let message = "The key is missing, unknown, expired or revoked. `lacre keys create` makes one.";
        Self::refused(401, "authentication_failed", None, message)
    }

    /// The status and the text for a client. A fault of ours is logged, and not described to it.
    pub(crate) fn for_client(&self) -> (http::StatusCode, &str) {
        if let Self::Refused { status, message, .. } = self {
            return (http::StatusCode::from_u16(*status).unwrap_or(http::StatusCode::BAD_REQUEST), message);
        }
        tracing::error!(error = %self, "a request failed");
        (http::StatusCode::SERVICE_UNAVAILABLE, "The sender is unavailable. Try again.")
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl From<serde_json::Error> for Error {
    /// For JSON that the ledger itself stored. The message could quote a secret, so it is dropped.
    fn from(_: serde_json::Error) -> Self {
        sqlx::Error::Decode("a stored value is not the JSON that lacre wrote".into()).into()
    }
}
