//! What a receiver tells its owner.

use std::collections::HashSet;
use std::fmt;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use lacre::receive::{MAX_LOGGED_TYPES, REFUSAL_REPORT_MILLIS, REFUSALS_NOTICE, UNHANDLED_NOTICE};
use lacre::{Code, Error};

use crate::{BoxError, lock};

/// Something that the app's owner must hear of.
#[derive(Debug)]
pub struct Failure<'a> {
    /// What kind of thing went wrong.
    pub code: Code,
    /// The event's id, once it is known to be authentic.
    pub id: Option<&'a str>,
    /// The handler's or lacre's own error. A store's is the latter's `source`.
    pub error: &'a (dyn std::error::Error + Send + Sync),
}

#[derive(Debug)]
struct Caused(Error, BoxError);

impl fmt::Display for Caused {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ({})", self.0, self.1)
    }
}

impl std::error::Error for Caused {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&*self.1)
    }
}

pub(crate) fn because(fault: impl Into<Error>, cause: Option<BoxError>) -> BoxError {
    match cause {
        Some(cause) => Box::new(Caused(fault.into(), cause)),
        None => Box::new(fault.into()),
    }
}

/// What the owner must hear of, though not every time.
#[derive(Default)]
pub(crate) struct Notices {
    logged_types: Mutex<HashSet<String>>,
    /// How many since the last report, and when that was.
    refusals: Mutex<(u64, Option<Instant>)>,
}

impl Notices {
    /// The error to report, if it is time for one. A stranger can cause a refusal, and so can a secret that was reset.
    pub fn refused(&self, error: &Error) -> Option<Error> {
        let (count, reported_at) = &mut *lock(&self.refusals);
        *count += 1;
        if reported_at.is_some_and(|time| time.elapsed() < Duration::from_millis(REFUSAL_REPORT_MILLIS)) {
            return None;
        }
        *reported_at = Some(Instant::now());
        let notice = REFUSALS_NOTICE.replace("{count}", &std::mem::take(count).to_string());
        Some(Error::new(error.code(), format!("{} {notice}", error.message())))
    }

    pub fn unhandled(&self, event_type: &str) {
        let shown = serde_json::Value::from(&event_type[..event_type.floor_char_boundary(200)]).to_string();
        let mut logged = lock(&self.logged_types);
        if logged.len() < MAX_LOGGED_TYPES && logged.insert(shown.clone()) {
            tracing::warn!("{}", UNHANDLED_NOTICE.replace("{type}", &shown));
        }
    }
}
