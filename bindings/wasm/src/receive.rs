use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use lacre::UnixTime;
use lacre::receive::{self, Admission, Admitted, Claim, Lease};
use wasm_bindgen::prelude::*;

use crate::Result;

#[wasm_bindgen(js_name = admitStored)]
pub fn admit_stored(
    body: &[u8],
    id: Option<String>,
    patterns: &str,
    envelope: bool,
    type_field: Option<String>,
    livemode: Option<bool>,
    organization: Option<String>,
) -> Result<JsValue> {
    let admission =
        Admission { envelope, type_field: type_field.as_deref(), livemode, organization: organization.as_deref() };
    Ok(route(admission.admit_stored(body, id.as_deref(), patterns.split_ascii_whitespace())?))
}

/// The index of the pattern that matches, or else the event's type.
pub fn route(admitted: Admitted) -> JsValue {
    admitted.route.map_or_else(|| JsValue::from_str(&admitted.event_type), |index| (index as u32).into())
}

#[wasm_bindgen(js_name = checkListed)]
pub fn check_listed(pattern: &str) -> Result<()> {
    Ok(receive::check_listed(pattern)?)
}

#[wasm_bindgen(js_name = checkTypeField)]
pub fn check_type_field(envelope: bool, type_field: &str) -> Result<()> {
    Ok(receive::check_type_field(envelope, type_field)?)
}

#[wasm_bindgen(js_name = checkPattern)]
pub fn check_pattern(pattern: &str, earlier: &str) -> Result<()> {
    Ok(receive::check_pattern(pattern, earlier.split_ascii_whitespace())?)
}

#[wasm_bindgen(js_name = receiverLimits)]
pub fn receiver_limits(namespace: &str, shared: bool, lease: Option<f64>, max_body: Option<f64>) -> Result<Vec<u32>> {
    receive::check_namespace(namespace, shared)?;
    let lease = Lease::from_seconds(lease)?;
    Ok(vec![
        lease.millis(),
        lease.renew_every_millis(),
        lease.renewals(),
        lease.retry_after_seconds(),
        receive::body_limit(max_body)?,
    ])
}

#[wasm_bindgen(js_name = retentionMillis)]
pub fn retention_millis(seconds: f64) -> Result<Option<f64>> {
    Ok(receive::retention_millis(seconds)?.map(|millis| millis as f64))
}

#[wasm_bindgen]
pub struct MemoryClaims(pub(crate) receive::MemoryClaims);

#[wasm_bindgen]
impl MemoryClaims {
    #[wasm_bindgen(constructor)]
    pub fn new(capacity: Option<f64>, retention: f64) -> Result<Self> {
        Ok(Self(receive::MemoryClaims::new(capacity, retention)?))
    }

    pub fn run(&mut self, operation: usize, namespace: &str, id: &str, token: &str, millis: u32, now: f64) -> usize {
        let claim = Claim { namespace, id, token };
        self.0.run(receive::Operation::ALL[operation].0, claim, millis, UnixTime::from_millis(now as u64)) as usize
    }
}
