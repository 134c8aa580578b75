use lacre::UnixTime;
use lacre::receive::{self, Admission, Admitted, Claim, Lease, MemoryClaims};
use napi::bindgen_prelude::External;
use napi::{Either, Result};
use napi_derive::napi;

use crate::refuse;
use crate::text::Text;

/// The index of the pattern that matches, or else the event's type.
pub type Route = Either<u32, String>;

pub fn route(admitted: Admitted) -> Route {
    admitted.route.map_or_else(|| Either::B(admitted.event_type.into()), |index| Either::A(index as u32))
}

#[napi]
pub fn admit_stored(
    body: &[u8],
    id: Option<String>,
    patterns: String,
    envelope: bool,
    type_field: Option<String>,
    livemode: Option<bool>,
    organization: Option<String>,
) -> Result<Route> {
    let admission =
        Admission { envelope, type_field: type_field.as_deref(), livemode, organization: organization.as_deref() };
    admission.admit_stored(body, id.as_deref(), patterns.split_ascii_whitespace()).map(route).map_err(refuse)
}

#[napi]
pub fn check_listed(pattern: String) -> Result<()> {
    receive::check_listed(&pattern).map_err(refuse)
}

#[napi]
pub fn check_type_field(envelope: bool, type_field: String) -> Result<()> {
    receive::check_type_field(envelope, &type_field).map_err(refuse)
}

#[napi]
pub fn check_pattern(pattern: String, earlier: String) -> Result<()> {
    receive::check_pattern(&pattern, earlier.split_ascii_whitespace()).map_err(refuse)
}

#[napi]
pub fn receiver_limits(namespace: String, shared: bool, lease: Option<f64>, max_body: Option<f64>) -> Result<[u32; 5]> {
    receive::check_namespace(&namespace, shared).map_err(refuse)?;
    let (lease, max_body) =
        (Lease::from_seconds(lease).map_err(refuse)?, receive::body_limit(max_body).map_err(refuse)?);
    Ok([lease.millis(), lease.renew_every_millis(), lease.renewals(), lease.retry_after_seconds(), max_body])
}

#[napi]
pub fn retention_millis(seconds: f64) -> Result<Option<f64>> {
    Ok(receive::retention_millis(seconds).map_err(refuse)?.map(|millis| millis as f64))
}

#[napi]
pub fn new_claims(capacity: Option<f64>, retention: f64) -> Result<External<MemoryClaims>> {
    MemoryClaims::new(capacity, retention).map(External::new).map_err(refuse)
}

#[napi]
pub fn run(
    claims: &mut External<MemoryClaims>,
    operation: u32,
    namespace: Text,
    id: Text,
    token: Text,
    millis: u32,
    now: f64,
) -> u32 {
    let (operation, _) = receive::Operation::ALL[operation as usize];
    let claim = Claim { namespace: namespace.as_str(), id: id.as_str(), token: token.as_str() };
    claims.run(operation, claim, millis, UnixTime::from_millis(now as u64)) as u32
}
