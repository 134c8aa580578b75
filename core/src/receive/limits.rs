//! A receiver's defaults, and the range of each option.

use crate::{Code, Error};

/// How much of a request lacre reads, unless told otherwise: 10 MiB.
pub const DEFAULT_MAX_BODY_BYTES: u32 = 10 * 1024 * 1024;

/// Renewal stops after 15 minutes, so that a handler that hangs does not hold its event for good.
pub const MAX_HOLD_MILLIS: u64 = 15 * 60 * 1000;

/// A store that is silent for this long is down. Some clients would queue the command for good.
pub const STORE_TIMEOUT_MILLIS: u64 = 5000;

/// How long a transaction may wait for a connection while this process's other handlers hold them.
pub const POOL_TIMEOUT_MILLIS: u64 = 15_000;

/// A claim first sweeps expired ids if its store last did this long ago, or a whole retention ago.
pub const SWEEP_EVERY_MILLIS: u64 = 1000;

/// Refusals that strangers can cause are reported at most this often.
pub const REFUSAL_REPORT_MILLIS: u64 = 60_000;

/// How many types without a handler a receiver logs, each once.
pub const MAX_LOGGED_TYPES: usize = 1000;

/// How long Redis and memory keep a done id: 35 days, past Chargefy's 30 for a resend.
pub const VOLATILE_RETENTION_SECONDS: u32 = 35 * 24 * 60 * 60;

const MAX_LEASE_SECONDS: f64 = 86_400.0;
const CENTURY_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;

/// How long a claim lasts without renewal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    millis: u32,
}

impl Default for Lease {
    fn default() -> Self {
        Self { millis: 60_000 }
    }
}

impl Lease {
    /// From the `lease` option; 60 s if unset.
    pub fn from_seconds(seconds: Option<f64>) -> Result<Self, Error> {
        match seconds {
            None => Ok(Self::default()),
            Some(seconds @ 0.01..=MAX_LEASE_SECONDS) => Ok(Self { millis: (seconds * 1000.0) as u32 }),
            _ => Err(invalid("lease must be a number of seconds, from 0.01 to 86400.")),
        }
    }

    /// The length.
    pub fn millis(self) -> u32 {
        self.millis
    }

    /// How often it is renewed.
    pub fn renew_every_millis(self) -> u32 {
        renewal_interval(self.millis.into()) as u32
    }

    /// How many times a handler's lease is renewed before it is [overdue](super::Signal::Overdue).
    pub fn renewals(self) -> u32 {
        MAX_HOLD_MILLIS as u32 / self.renew_every_millis()
    }

    /// For `Retry-After`: by then a holder that crashed has lost its claim.
    pub fn retry_after_seconds(self) -> u32 {
        self.millis.div_ceil(1000)
    }
}

/// Often enough that one renewal may fail without loss.
pub(crate) fn renewal_interval(lease_millis: u64) -> u64 {
    lease_millis / 3
}

/// From the option for the largest body.
pub fn body_limit(bytes: Option<f64>) -> Result<u32, Error> {
    match bytes {
        None => Ok(DEFAULT_MAX_BODY_BYTES),
        Some(bytes @ 1.0..) => Ok(bytes as u32),
        Some(_) => Err(invalid("the body limit must be a number of bytes, 1 or more.")),
    }
}

/// From the `retention` option. `None` is for good, which is what a century or more means.
pub fn retention_millis(seconds: f64) -> Result<Option<u64>, Error> {
    match seconds {
        CENTURY_SECONDS.. => Ok(None),
        0.001.. => Ok(Some((seconds * 1000.0) as u64)),
        _ => Err(invalid("retention must be a number of seconds above 0.")),
    }
}

/// Only a store in one process's memory may go without a namespace.
pub fn check_namespace(namespace: &str, store_is_shared: bool) -> Result<(), Error> {
    if store_is_shared && namespace.trim_ascii().is_empty() {
        return Err(invalid(
            "namespace is required with this store: a name for this service, such as \"billing\". \
             Endpoints share event ids, so two services without one would swallow each other's events.",
        ));
    }
    if namespace.len() > 255 || namespace.trim_ascii() != namespace || namespace.bytes().any(|byte| byte < b' ') {
        return Err(invalid("namespace must be at most 255 bytes, with no control characters or space around it."));
    }
    Ok(())
}

fn invalid(message: &'static str) -> Error {
    Error::new(Code::OptionInvalid, message)
}
