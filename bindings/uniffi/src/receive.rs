use std::sync::{Mutex, PoisonError};

use lacre::UnixTime;
use lacre::inbox::MemoryInbox;
use lacre::receive::{self, Admission, Claim, Lease, MemoryClaims, Operation};

use crate::Result;

/// Which events a receiver takes, and the patterns of its handlers.
#[derive(uniffi::Object)]
pub struct Gate {
    envelope: bool,
    type_field: Option<String>,
    livemode: Option<bool>,
    organization: Option<String>,
    patterns: Vec<String>,
}

#[derive(uniffi::Record)]
pub struct Admitted {
    pub id: String,
    pub event_type: String,
    /// The index of its pattern, or -1.
    pub route: i32,
}

#[uniffi::export]
impl Gate {
    #[uniffi::constructor]
    pub fn new(
        envelope: bool,
        type_field: Option<String>,
        livemode: Option<bool>,
        organization: Option<String>,
        patterns: Vec<String>,
    ) -> Result<Self> {
        type_field.iter().try_for_each(|field| receive::check_type_field(envelope, field))?;
        Ok(Self { envelope, type_field, livemode, organization, patterns })
    }

    /// For the direct entry. It holds for as long as this object lives.
    pub fn address(&self) -> i64 {
        std::ptr::from_ref(self).expose_provenance() as i64
    }

    /// Refuses a pattern that could not join these.
    pub fn check(&self, pattern: String, is_unlisted: bool) -> Result<()> {
        receive::check_pattern(&pattern, self.patterns())?;
        if self.envelope && !is_unlisted {
            receive::check_listed(&pattern)?;
        }
        Ok(())
    }

    pub fn admit_stored(&self, body: Vec<u8>, id: Option<String>) -> Result<Admitted> {
        let admitted = self.admission().admit_stored(&body, id.as_deref(), self.patterns())?;
        let route = admitted.route.map_or(-1, |route| route as i32);
        Ok(Admitted { id: admitted.id.into(), event_type: admitted.event_type.into(), route })
    }
}

impl Gate {
    pub(crate) fn admission(&self) -> Admission<'_> {
        let (type_field, organization) = (self.type_field.as_deref(), self.organization.as_deref());
        Admission { envelope: self.envelope, type_field, livemode: self.livemode, organization }
    }

    pub(crate) fn patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(String::as_str)
    }
}

#[derive(uniffi::Record)]
pub struct Limits {
    pub lease_millis: i64,
    pub renew_every_millis: i64,
    pub renewals: i64,
    pub retry_after_seconds: i64,
    pub max_body_bytes: i64,
}

#[uniffi::export]
pub fn receiver_limits(namespace: String, shared: bool, lease: Option<f64>, max_body: Option<f64>) -> Result<Limits> {
    receive::check_namespace(&namespace, shared)?;
    let lease = Lease::from_seconds(lease)?;
    Ok(Limits {
        lease_millis: lease.millis().into(),
        renew_every_millis: lease.renew_every_millis().into(),
        renewals: lease.renewals().into(),
        retry_after_seconds: lease.retry_after_seconds().into(),
        max_body_bytes: receive::body_limit(max_body)?.into(),
    })
}

#[uniffi::export]
pub fn retention_millis(seconds: f64) -> Result<Option<i64>> {
    Ok(receive::retention_millis(seconds)?.map(|millis| millis as i64))
}

#[derive(uniffi::Object)]
pub struct Memory(Mutex<(MemoryClaims, MemoryInbox)>);

#[uniffi::export]
impl Memory {
    #[uniffi::constructor]
    pub fn new(capacity: Option<f64>, retention: f64) -> Result<Self> {
        Ok(Self(Mutex::new((MemoryClaims::new(capacity, retention)?, MemoryInbox::default()))))
    }

    /// Takes the index of an operation, and gives that of a signal.
    pub fn run(&self, operation: u8, namespace: String, id: String, token: String, lease: u32, now: u64) -> u8 {
        let (operation, _) = Operation::ALL[usize::from(operation)];
        let (claims, _) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let claim = Claim { namespace: &namespace, id: &id, token: &token };
        claims.run(operation, claim, lease, UnixTime::from_millis(now)) as u8
    }

    pub fn inbox(&self, operation: String, input: String, now: u64) -> Result<String> {
        let (claims, inbox) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(inbox.run(claims, operation.parse()?, &input, UnixTime::from_millis(now)))
    }
}
