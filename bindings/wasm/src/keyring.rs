use alloc::string::{String, ToString};
use alloc::vec::Vec;

use js_sys::Uint8Array;
use lacre::{Builder, Headers, Secret, UnixTime};
use wasm_bindgen::prelude::*;

use crate::Result;
use crate::body::HostBytes;

#[wasm_bindgen]
pub struct Keyring(lacre::Webhook);

#[wasm_bindgen]
impl Keyring {
    #[wasm_bindgen(constructor)]
    pub fn new(
        secrets: Vec<JsValue>,
        format: Option<String>,
        tolerance: Option<f64>,
        endpoint_id: Option<String>,
    ) -> Result<Self> {
        let copies: Vec<_> = secrets
            .iter()
            .map(|secret| secret.as_string().ok_or_else(|| secret.unchecked_ref::<Uint8Array>().to_vec()))
            .collect();
        let secrets = copies.iter().map(|copy| copy.as_ref().map_or_else(|bytes| Secret::Bytes(bytes), Secret::from));
        let format = format.map(|name| name.parse()).transpose()?.unwrap_or_default();
        Ok(Self(Builder { tolerance, format, endpoint_id: endpoint_id.as_deref() }.build(secrets)?))
    }

    pub fn verify(&self, body: &HostBytes, id: &str, timestamp: &str, signature: &str, now: f64) -> Result<()> {
        self.0.authenticate(body, &Headers::new(id, timestamp, signature), UnixTime::try_from_millis(now)?)?;
        Ok(())
    }

    #[wasm_bindgen(js_name = hmacKey)]
    pub fn hmac_key(&self, index: usize) -> Option<Uint8Array> {
        self.0.hmac_keys().get(index).map(|&key| key.into())
    }

    #[wasm_bindgen(js_name = signedPrefix)]
    pub fn signed_prefix(&self, id: &str, timestamp: &str, signature: &str, now: f64) -> Result<Vec<u8>> {
        Ok(self.0.signed_prefix(&Headers::new(id, timestamp, signature), UnixTime::try_from_millis(now)?)?)
    }

    #[wasm_bindgen(js_name = verifyTags)]
    pub fn verify_tags(&self, tags: &[u8], id: &str, timestamp: &str, signature: &str, now: f64) -> Result<()> {
        self.0.verify_tags(tags, &[], Headers::new(id, timestamp, signature), UnixTime::try_from_millis(now)?)?;
        Ok(())
    }

    #[wasm_bindgen(js_name = verifyEvent)]
    pub fn verify_event(&self, body: &[u8], id: &str, timestamp: &str, signature: &str, now: f64) -> Result<()> {
        self.0.verify(body, Headers::new(id, timestamp, signature), UnixTime::try_from_millis(now)?)?.event()?;
        Ok(())
    }

    #[cfg(feature = "full")]
    pub fn admit(
        &self,
        body: &[u8],
        id: &str,
        timestamp: &str,
        signature: &str,
        now: f64,
        patterns: &str,
        envelope: bool,
        type_field: Option<String>,
        livemode: Option<bool>,
        organization: Option<String>,
        tags: Option<Vec<u8>>,
    ) -> Result<JsValue> {
        let (headers, now) = (Headers::new(id, timestamp, signature), UnixTime::try_from_millis(now)?);
        let message = match tags {
            Some(tags) => self.0.verify_tags(&tags, body, headers, now)?,
            None => self.0.verify(body, headers, now)?,
        };
        let admission = lacre::receive::Admission {
            envelope,
            type_field: type_field.as_deref(),
            livemode,
            organization: organization.as_deref(),
        };
        Ok(crate::receive::route(admission.admit(message, patterns.split_ascii_whitespace())?))
    }

    pub fn sign(&self, id: &str, at: f64, body: &HostBytes) -> Result<String> {
        Ok(self.0.sign_pieces(id, UnixTime::try_from_millis(at)?, body)?)
    }

    #[wasm_bindgen(js_name = challengeResponse)]
    pub fn challenge_response(&self, challenge: &str) -> Result<String> {
        Ok(self.0.challenge_response(challenge)?)
    }

    pub fn diagnose(
        &self,
        body: &[u8],
        id: &str,
        timestamp: &str,
        signature: &str,
        now: f64,
        length: Option<usize>,
    ) -> Result<String> {
        let headers = Headers::new(id, timestamp, signature);
        Ok(self.0.diagnose_with_length(body, length, &headers, UnixTime::try_from_millis(now)?).to_string())
    }
}

#[wasm_bindgen(js_name = bodyLimit)]
pub fn body_limit(bytes: Option<f64>) -> Result<u32> {
    Ok(lacre::receive::body_limit(bytes)?)
}

#[wasm_bindgen(js_name = narrowJson)]
pub fn narrow_json(body: &[u8]) -> Result<String> {
    Ok(lacre::escape_non_ascii(lacre::json_text(body)?))
}

#[wasm_bindgen(js_name = whyNotJson)]
pub fn why_not_json(body: &[u8]) -> String {
    lacre::why_not_json(body).to_string()
}

#[wasm_bindgen(js_name = secretFromEntropy)]
pub fn secret_from_entropy(entropy: &[u8]) -> Option<String> {
    entropy.try_into().ok().map(lacre::secret_from_entropy)
}
