use lacre::receive::Admission;
use lacre::{Builder, Headers, Secret, UnixTime, Webhook};
use napi::bindgen_prelude::{Either, External, Uint8Array};
use napi::{Env, JsString, Result};
use napi_derive::napi;

use crate::refuse;
use crate::text::Text;

#[napi]
pub fn new_keyring(
    secrets: Vec<Either<String, Uint8Array>>,
    format: Option<String>,
    tolerance: Option<f64>,
    endpoint_id: Option<String>,
) -> Result<External<Webhook>> {
    let secrets = secrets.iter().map(|secret| match secret {
        Either::A(text) => Secret::Text(text),
        Either::B(bytes) => Secret::Bytes(bytes),
    });
    let format = format.map(|name| name.parse()).transpose().map_err(refuse)?.unwrap_or_default();
    Builder { tolerance, format, endpoint_id: endpoint_id.as_deref() }.build(secrets).map(External::new).map_err(refuse)
}

#[napi]
pub fn verify(
    keyring: &External<Webhook>,
    body: &[u8],
    id: Text,
    timestamp: Text,
    signature: Text,
    now: f64,
) -> Result<()> {
    keyring.authenticate(&body, &Headers::new(&id, &timestamp, &signature), instant(now)?).map(drop).map_err(refuse)
}

#[napi]
pub fn admit(
    keyring: &External<Webhook>,
    body: &[u8],
    id: Text,
    timestamp: Text,
    signature: Text,
    now: f64,
    patterns: Text,
    envelope: bool,
    livemode: Option<bool>,
    organization: Option<String>,
) -> Result<Option<u32>> {
    let message = keyring.verify(body, Headers::new(&id, &timestamp, &signature), instant(now)?).map_err(refuse)?;
    let admission = Admission { envelope, livemode, organization: organization.as_deref() };
    let admitted = admission.admit(message, patterns.as_str().split_ascii_whitespace()).map_err(refuse)?;
    Ok(admitted.route.map(|index| index as u32))
}

#[napi]
pub fn sign(keyring: &External<Webhook>, id: String, at: f64, body: &[u8]) -> Result<String> {
    keyring.sign(&id, instant(at)?, body).map_err(refuse)
}

#[napi]
pub fn challenge_response(keyring: &External<Webhook>, challenge: String) -> Result<String> {
    keyring.challenge_response(challenge).map_err(refuse)
}

#[napi]
pub fn diagnose(
    keyring: &External<Webhook>,
    body: &[u8],
    id: Text,
    timestamp: Text,
    signature: Text,
    now: f64,
) -> Result<String> {
    Ok(keyring.diagnose(body, Headers::new(&id, &timestamp, &signature), instant(now)?).to_string())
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

fn instant(millis: f64) -> Result<UnixTime> {
    UnixTime::try_from_millis(millis).map_err(refuse)
}
