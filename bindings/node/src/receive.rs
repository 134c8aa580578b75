use lacre::UnixTime;
use lacre::receive::{self, Admission, Claim, Lease, MemoryClaims};
use napi::Result;
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::refuse;
use crate::text::Text;

#[napi]
pub fn admit_stored(
    body: &[u8],
    id: Option<String>,
    patterns: String,
    envelope: bool,
    livemode: Option<bool>,
    organization: Option<String>,
) -> Result<Option<u32>> {
    let admission = Admission { envelope, livemode, organization: organization.as_deref() };
    let admitted = admission.admit_stored(body, id.as_deref(), patterns.split_ascii_whitespace()).map_err(refuse)?;
    Ok(admitted.route.map(|index| index as u32))
}

#[napi]
pub fn check_pattern(pattern: String, earlier: String) -> Result<()> {
    receive::check_pattern(&pattern, earlier.split_ascii_whitespace()).map_err(refuse)
}

#[napi]
pub fn receiver_limits(namespace: String, shared: bool, lease: Option<f64>, max_body: Option<f64>) -> Result<[u32; 4]> {
    receive::check_namespace(&namespace, shared).map_err(refuse)?;
    let (lease, max_body) =
        (Lease::from_seconds(lease).map_err(refuse)?, receive::body_limit(max_body).map_err(refuse)?);
    Ok([lease.millis(), lease.renew_every_millis(), lease.retry_after_seconds(), max_body])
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
