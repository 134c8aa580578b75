use crate::receive::retention_millis;
use crate::send::Schedule;
use crate::{Code, Error};

const DEFAULT_CONCURRENCY: f64 = 10.0;
const DEFAULT_RETENTION_SECONDS: f64 = 30.0 * 86_400.0;

/// A receiver's `inbox` option, checked.
#[derive(Clone, Debug)]
pub struct Options {
    pub(super) schedule: Schedule,
    pub(super) concurrency: usize,
    /// `None` is for good.
    pub(super) retention_millis: Option<u64>,
}

impl Options {
    /// What is unset takes its default: the sender's schedule, 10 handlers at once, and bodies for 30 days.
    pub fn new(retry: Option<&str>, concurrency: Option<f64>, retention_seconds: Option<f64>) -> Result<Self, Error> {
        let concurrency = concurrency.unwrap_or(DEFAULT_CONCURRENCY);
        if !(1.0..=1000.0).contains(&concurrency) || f64::from(concurrency as u32) != concurrency {
            return Err(invalid("concurrency must be a whole number, from 1 to 1000."));
        }
        Ok(Self {
            schedule: retry.unwrap_or(Schedule::DEFAULT).parse()?,
            concurrency: concurrency as usize,
            retention_millis: retention_millis(retention_seconds.unwrap_or(DEFAULT_RETENTION_SECONDS))?,
        })
    }
}

pub(super) fn invalid(message: &'static str) -> Error {
    Error::new(Code::OptionInvalid, message)
}
