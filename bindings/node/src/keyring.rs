use lacre::receive::Admission;
use lacre::{Builder, Headers, Secret, UnixTime};
use napi::bindgen_prelude::{Either, Uint8Array};
use napi::{Env, JsString, Result};
use napi_derive::napi;

use crate::refuse;
use crate::text::Text;

#[napi]
pub struct Keyring(lacre::Webhook);

#[napi]
impl Keyring {
    #[napi(constructor)]
    pub fn new(
        secrets: Vec<Either<String, Uint8Array>>,
        format: Option<String>,
        tolerance: Option<f64>,
        endpoint_id: Option<String>,
    ) -> Result<Self> {
        let secrets = secrets.iter().map(|secret| match secret {
            Either::A(text) => Secret::Text(text),
            Either::B(bytes) => Secret::Bytes(bytes),
        });
        let format = format.map(|name| name.parse()).transpose().map_err(refuse)?.unwrap_or_default();
        Builder { tolerance, format, endpoint_id: endpoint_id.as_deref() }.build(secrets).map(Self).map_err(refuse)
    }

    #[napi]
    pub fn verify(&self, body: &[u8], id: Text, timestamp: Text, signature: Text, now: f64) -> Result<()> {
        self.0.authenticate(&body, &Headers::new(&id, &timestamp, &signature), instant(now)?).map(drop).map_err(refuse)
    }

    #[napi]
    pub fn admit(
        &self,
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
        let message = self.0.verify(body, Headers::new(&id, &timestamp, &signature), instant(now)?).map_err(refuse)?;
        let admission = Admission { envelope, livemode, organization: organization.as_deref() };
        let admitted = admission.admit(message, patterns.as_str().split_ascii_whitespace()).map_err(refuse)?;
        Ok(admitted.route.map(|index| index as u32))
    }

    #[napi]
    pub fn sign(&self, id: String, at: f64, body: &[u8]) -> Result<String> {
        self.0.sign(&id, instant(at)?, body).map_err(refuse)
    }

    #[napi]
    pub fn challenge_response(&self, challenge: String) -> Result<String> {
        self.0.challenge_response(challenge).map_err(refuse)
    }

    #[napi]
    pub fn diagnose(&self, body: &[u8], id: Text, timestamp: Text, signature: Text, now: f64) -> Result<String> {
        Ok(self.0.diagnose(body, Headers::new(&id, &timestamp, &signature), instant(now)?).to_string())
    }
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
