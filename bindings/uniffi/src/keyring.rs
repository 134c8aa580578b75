use lacre::{Builder, Code, Error, HEADER_NAMES, Headers, Secret, UnixTime};

use crate::Result;

#[derive(uniffi::Object)]
pub struct Keyring(pub(crate) lacre::Webhook);

#[uniffi::export]
impl Keyring {
    #[uniffi::constructor]
    pub fn new(
        texts: Vec<String>,
        keys: Vec<Vec<u8>>,
        format: String,
        tolerance: Option<f64>,
        endpoint_id: Option<String>,
    ) -> Result<Self> {
        let secrets = texts.iter().map(Secret::from).chain(keys.iter().map(|key| Secret::Bytes(key)));
        Ok(Self(Builder { tolerance, format: format.parse()?, endpoint_id: endpoint_id.as_deref() }.build(secrets)?))
    }

    /// For the direct entry. It holds for as long as this object lives.
    pub fn address(&self) -> i64 {
        std::ptr::from_ref(self).expose_provenance() as i64
    }

    /// The three headers, as names and values in turn.
    pub fn headers(&self, id: String, at_millis: f64, body: Vec<u8>) -> Result<Vec<String>> {
        let headers = self.0.headers(&id, UnixTime::try_from_millis(at_millis)?, body)?;
        Ok(headers
            .iter()
            .flat_map(|(name, value)| [name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()])
            .collect())
    }

    pub fn sign(&self, id: String, at_millis: f64, body: Vec<u8>) -> Result<String> {
        Ok(self.0.sign(&id, UnixTime::try_from_millis(at_millis)?, body)?)
    }

    pub fn challenge_response(&self, challenge: Vec<u8>) -> Result<String> {
        Ok(self.0.challenge_response(challenge)?)
    }

    /// The cause and the message.
    pub fn diagnose(&self, body: Vec<u8>, headers: Vec<u8>, now_millis: f64) -> Result<Vec<String>> {
        let found = self.0.diagnose(&body, unpack(&headers), UnixTime::try_from_millis(now_millis)?);
        Ok(vec![found.cause.as_str().into(), found.message])
    }
}

/// Reads what `PackedHeaders.kt` writes: for each header, its index among the known names, a length and its value.
pub(crate) fn unpack(mut packed: &[u8]) -> Headers<'_> {
    Headers::from_pairs(std::iter::from_fn(|| {
        let (&[index, length @ ..], rest) = packed.split_first_chunk::<5>()?;
        let value;
        (value, packed) = rest.split_at_checked(u32::from_be_bytes(length) as usize)?;
        Some((HEADER_NAMES.as_flattened().get(usize::from(index))?, value))
    }))
}

#[uniffi::export]
pub fn secret_from_entropy(entropy: Vec<u8>) -> Result<String> {
    let entropy = entropy.try_into().map_err(|_| Error::new(Code::OptionInvalid, "a secret takes 32 bytes."))?;
    Ok(lacre::secret_from_entropy(&entropy))
}
