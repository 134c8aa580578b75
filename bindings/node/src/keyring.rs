use lacre::receive::Admission;
use lacre::{Builder, Headers, SavedRequest, Secret, UnixTime};
use napi::bindgen_prelude::{Either, Uint8Array};
use napi::{Env, JsString, Result};
use napi_derive::napi;

use crate::handles::{self, Handle};
use crate::receive::{Route, route};
use crate::refuse;
use crate::text::Text;

#[napi]
pub fn new_keyring(
    secrets: Vec<Either<String, Uint8Array>>,
    format: Option<String>,
    tolerance: Option<f64>,
    endpoint_id: Option<String>,
) -> Result<Handle> {
    let secrets = secrets.iter().map(|secret| match secret {
        Either::A(text) => Secret::Text(text),
        Either::B(bytes) => Secret::Bytes(bytes),
    });
    let format = format.map(|name| name.parse()).transpose().map_err(refuse)?.unwrap_or_default();
    Builder { tolerance, format, endpoint_id: endpoint_id.as_deref() }
        .build(secrets)
        .map(handles::insert)
        .map_err(refuse)
}

#[napi]
pub fn free(keyring: Handle) {
    handles::remove(keyring);
}

#[napi]
pub fn verify(keyring: Handle, body: &[u8], id: Text, timestamp: Text, signature: Text, now: f64) -> Result<()> {
    let headers = Headers::new(&id, &timestamp, &signature);
    handles::with(keyring, |keys| keys.authenticate(&body, &headers, UnixTime::try_from_millis(now)?).map(drop))
}

#[napi]
pub fn verify_event(keyring: Handle, body: &[u8], id: Text, timestamp: Text, signature: Text, now: f64) -> Result<()> {
    let headers = Headers::new(&id, &timestamp, &signature);
    handles::with(keyring, |keys| keys.verify(body, headers, UnixTime::try_from_millis(now)?)?.event().map(drop))
}

#[napi]
pub fn admit(
    keyring: Handle,
    body: &[u8],
    id: Text,
    timestamp: Text,
    signature: Text,
    now: f64,
    patterns: Text,
    envelope: bool,
    type_field: Option<String>,
    livemode: Option<bool>,
    organization: Option<String>,
) -> Result<Route> {
    let admission =
        Admission { envelope, type_field: type_field.as_deref(), livemode, organization: organization.as_deref() };
    handles::with(keyring, |keys| {
        let message = keys.verify(body, Headers::new(&id, &timestamp, &signature), UnixTime::try_from_millis(now)?)?;
        admission.admit(message, patterns.as_str().split_ascii_whitespace()).map(route)
    })
}

#[napi]
pub fn sign(keyring: Handle, id: String, at: f64, body: &[u8]) -> Result<String> {
    handles::with(keyring, |keys| keys.sign(&id, UnixTime::try_from_millis(at)?, body))
}

#[napi]
pub fn challenge_response(keyring: Handle, challenge: String) -> Result<String> {
    handles::with(keyring, |keys| keys.challenge_response(challenge))
}

#[napi]
pub fn diagnose(
    keyring: Handle,
    body: &[u8],
    id: Text,
    timestamp: Text,
    signature: Text,
    now: f64,
    length: Option<u32>,
) -> Result<String> {
    let (headers, length) = (Headers::new(&id, &timestamp, &signature), length.map(|length| length as usize));
    handles::with(keyring, |keys| {
        Ok(keys.diagnose_with_length(body, length, &headers, UnixTime::try_from_millis(now)?).to_string())
    })
}

#[napi]
pub fn read_saved_request(file: &[u8]) -> Result<Uint8Array> {
    Ok(SavedRequest::parse(file).map_err(refuse)?.to_lines().into())
}

#[napi]
pub fn body_limit(bytes: Option<f64>) -> Result<u32> {
    lacre::receive::body_limit(bytes).map_err(refuse)
}

#[napi]
pub fn narrow_json<'env>(env: &'env Env, body: &[u8]) -> Result<JsString<'env>> {
    env.create_string_latin1(lacre::latin1_json(lacre::json_text(body).map_err(refuse)?))
}

#[napi]
pub fn why_not_json(body: &[u8]) -> String {
    lacre::why_not_json(body).to_string()
}

#[napi]
pub fn secret_from_entropy(entropy: &[u8]) -> Option<String> {
    entropy.try_into().ok().map(lacre::secret_from_entropy)
}
