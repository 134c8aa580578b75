//! The one type that reads and writes an endpoint's secrets, and seals them if there is a key.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::hkdf::{HKDF_SHA256, Salt};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lacre::UnixTime;
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::db::ops::secrets::Sealed;
use crate::model::views::to_json;
use crate::{Error, Result, ids};

/// Wiped when dropped. It has no `Debug`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Secrets {
    /// The current one first, then each old one with the end of its overlap in milliseconds.
    pub signing: Vec<(Zeroizing<String>, Option<u64>)>,
    pub headers: Vec<(String, Zeroizing<String>)>,
}

impl Secrets {
    pub fn signing_at(&self, now: UnixTime) -> impl Iterator<Item = &(Zeroizing<String>, Option<u64>)> {
        self.signing.iter().filter(move |(_, until)| until.is_none_or(|until| now.millis() < until))
    }
}

/// The encryption keys. The first seals, and any opens.
pub(crate) struct Vault(Vec<SealingKey>);

struct SealingKey {
    id: String,
    cipher: LessSafeKey,
}

impl Vault {
    pub fn new(keys: &[String]) -> Result<Self> {
        let read = |text: &String| {
            let bytes = lacre::send::shared_key_bytes(text).filter(|bytes| bytes.len() >= 32)?;
            let material = Salt::new(HKDF_SHA256, b"lacre sealed secrets").extract(&bytes);
            let cipher = LessSafeKey::new(UnboundKey::from(material.expand(&[], &AES_256_GCM).ok()?));
            Some(SealingKey { id: ids::digest(&[b"key id", &bytes])[..16].to_owned(), cipher })
        };
        let invalid = || {
            Error::Setup("an encryption key must be whsec_ and 32 bytes in base64. `lacre secret` makes one.".into())
        };
        keys.iter().map(read).collect::<Option<_>>().map(Self).ok_or_else(invalid)
    }

    /// The id of the key that seals.
    pub fn sealing_key(&self) -> Option<&str> {
        self.0.first().map(|key| key.id.as_str())
    }

    /// Refuses unless it has the key of this id.
    pub fn check_has(&self, key_id: &str) -> Result<()> {
        self.key(key_id).map(drop)
    }

    /// Bound to the endpoint, so that a copy in another's row does not open.
    pub fn seal(&self, endpoint_id: &str, secrets: &Secrets) -> Sealed {
        let json = to_json(secrets);
        let Some(key) = self.0.first() else { return Sealed { sealed_by: None, secrets: json } };
        let (nonce, json) = (rand::random::<[u8; NONCE_LEN]>(), Zeroizing::new(json));
        let mut bytes = json.as_bytes().to_vec();
        let sealed = key.cipher.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            Aad::from(endpoint_id),
            &mut bytes,
        );
        sealed.expect("only gigabytes are too long to seal");
        Sealed { sealed_by: Some(key.id.clone()), secrets: STANDARD.encode([&nonce[..], &bytes].concat()) }
    }

    pub fn open(&self, endpoint_id: &str, sealed: &Sealed) -> Result<Secrets> {
        let Some(key_id) = &sealed.sealed_by else { return Ok(serde_json::from_str(&sealed.secrets)?) };
        let (key, mut bytes) =
            (self.key(key_id)?, Zeroizing::new(STANDARD.decode(&sealed.secrets).unwrap_or_default()));
        let json = bytes.split_first_chunk_mut().and_then(|(nonce, rest)| {
            key.cipher.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::from(endpoint_id), rest).ok()
        });
        let altered =
            || Error::Setup(format!("the secrets of {endpoint_id} were altered, or belong to another endpoint"));
        Ok(serde_json::from_slice(json.ok_or_else(altered)?)?)
    }

    fn key(&self, id: &str) -> Result<&SealingKey> {
        let cure = match self.0.is_empty() {
            true => "the ledger's secrets are sealed, and no --encryption-key was given",
            false => {
                "the ledger's secrets were sealed by another encryption key. To rotate, give the new key and then the old one"
            }
        };
        self.0.iter().find(|key| key.id == id).ok_or_else(|| Error::Setup(cure.into()))
    }
}
