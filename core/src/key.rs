//! One key, and the signature scheme that it speaks.

use alloc::borrow::ToOwned;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::secret::{self, KeyBytes, Kind};
use crate::signature_header::{SignatureHeader, Version, write_entry};
use crate::{Body, Code, Error, Format, Secret};

/// What a signature covers.
#[derive(Clone, Copy)]
pub(crate) struct Content<'a> {
    pub id: &'a str,
    /// As received: re-rendering it would let two spellings share one signature.
    pub timestamp: &'a [u8],
    pub body: &'a dyn Body,
}

impl Content<'_> {
    pub fn feed(&self, sink: &mut dyn FnMut(&[u8])) {
        for part in [self.id.as_bytes(), b".", self.timestamp, b"."] {
            sink(part);
        }
        self.body.feed(sink);
    }
}

#[derive(Clone)]
pub(crate) enum Key {
    Shared(Box<SharedKey>),
    Ed25519(Box<Ed25519Key>),
}

impl Key {
    /// `None` for a secret that is unset.
    pub fn parse(secret: Secret, format: Format, endpoint_id: Option<&str>) -> Result<Option<Self>, Error> {
        let Some((kind, bytes)) = secret.decode(format)? else {
            return Ok(None);
        };
        Ok(Some(match kind {
            Kind::Shared => Self::Shared(Box::new(SharedKey::new(&bytes, secret.spelling(format)))),
            Kind::Public | Kind::Private => Self::Ed25519(Box::new(Ed25519Key::new(kind, &bytes, endpoint_id)?)),
        }))
    }

    pub fn version(&self) -> Version {
        match self {
            Self::Shared(_) => Version::V1,
            Self::Ed25519(key) if key.endpoint_id.is_some() => Version::V2a,
            Self::Ed25519(_) => Version::V1a,
        }
    }

    pub fn signed(&self, content: Content, header: SignatureHeader) -> bool {
        match self {
            Self::Shared(key) => key.signed(content, header),
            Self::Ed25519(key) => key.signed(content, header, self.version()),
        }
    }

    pub fn sign(&self, content: Content, header: &mut String) -> Result<(), Error> {
        match self {
            Self::Shared(key) => write_entry(header, Version::V1, &key.tag(content)),
            Self::Ed25519(key) => {
                let private = key.private.as_ref().ok_or_else(|| {
                    secret::invalid("a whpk_ key is public and only verifies. Sign with the whsk_ key.")
                })?;
                write_entry(header, self.version(), &private.sign(&key.message(content)).to_bytes());
            }
        }
        Ok(())
    }

    pub fn challenge_response(&self, challenge: &[u8]) -> Result<String, Error> {
        let root = match self {
            Self::Shared(key) => key.schedule.clone(),
            Self::Ed25519(key) => {
                let endpoint_id = key.endpoint_id.as_ref().ok_or_else(|| {
                    let message = "v1a has no challenge. Set the endpoint id to use this key with v2a.";
                    Error::new(Code::OptionInvalid, message)
                })?;
                schedule(&[key.public.as_bytes(), &b"."[..], endpoint_id.as_bytes()].concat())
            }
        };
        // A derived key, so that answering a stranger's challenge never signs a message.
        let derived = root.chain_update(b"wev-v1").finalize();
        let answer = schedule(derived.as_bytes()).chain_update(challenge).finalize();
        let mut response = String::new();
        write_entry(&mut response, self.version(), answer.as_bytes());
        Ok(response)
    }
}

#[derive(Clone)]
pub(crate) struct SharedKey {
    /// The padded key is hashed once, here, and each message starts from a copy.
    schedule: Hmac<Sha256>,
    /// The secret before decoding, for [`crate::Webhook::diagnose`] to read in other ways.
    pub spelling: KeyBytes,
    #[cfg(feature = "host-hmac")]
    pub bytes: KeyBytes,
}

impl SharedKey {
    pub fn new(bytes: &[u8], spelling: &[u8]) -> Self {
        Self {
            schedule: schedule(bytes),
            spelling: Zeroizing::new(spelling.to_vec()),
            #[cfg(feature = "host-hmac")]
            bytes: Zeroizing::new(bytes.to_vec()),
        }
    }

    pub fn signed(&self, content: Content, header: SignatureHeader) -> bool {
        has_tag(header, || self.tag(content))
    }

    fn tag(&self, content: Content) -> [u8; 32] {
        let mut mac = self.schedule.clone();
        content.feed(&mut |bytes| mac.update(bytes));
        mac.finalize().into_bytes().into()
    }
}

/// The tag is computed only if the header has a `v1` entry.
pub(crate) fn has_tag(header: SignatureHeader, tag: impl Fn() -> [u8; 32]) -> bool {
    let mut expected = None;
    header.signatures::<32>(Version::V1).any(|signature| {
        let expected = expected.get_or_insert_with(|| words(&tag()));
        expected.ct_eq(&words(&signature)).into()
    })
}

#[inline(never)]
fn schedule(key: &[u8]) -> Hmac<Sha256> {
    match Hmac::new_from_slice(key) {
        Ok(mac) => mac,
        Err(_) => unreachable!("HMAC takes a key of any length"),
    }
}

/// `subtle` sets a barrier after each element, so four words compare faster than 32 bytes.
fn words(tag: &[u8; 32]) -> [u64; 4] {
    let (chunks, _) = tag.as_chunks();
    core::array::from_fn(|index| u64::from_ne_bytes(chunks[index]))
}

#[derive(Clone)]
pub(crate) struct Ed25519Key {
    public: VerifyingKey,
    private: Option<SigningKey>,
    endpoint_id: Option<String>,
}

// Out of line, since an engine compiles a wasm function whole at its first call, and most keys are HMAC.
impl Ed25519Key {
    #[inline(never)]
    fn new(kind: Kind, bytes: &[u8], endpoint_id: Option<&str>) -> Result<Self, Error> {
        let endpoint_id = endpoint_id.map(str::to_owned);
        if kind == Kind::Public {
            let public = VerifyingKey::try_from(bytes).ok().filter(|key| !key.is_weak());
            let public = public
                .ok_or_else(|| secret::invalid("a whpk_ key must hold a 32-byte Ed25519 public key. Copy it again."))?;
            return Ok(Self { public, private: None, endpoint_id });
        }
        let private = bytes
            .split_first_chunk()
            .map(|(seed, rest)| (SigningKey::from_bytes(seed), rest))
            .filter(|(key, rest)| rest.is_empty() || *rest == key.verifying_key().as_bytes());
        let (private, _) = private.ok_or_else(|| {
            secret::invalid("a whsk_ key must hold a 32-byte seed, or the seed and its own public key. Copy it again.")
        })?;
        Ok(Self { public: private.verifying_key(), private: Some(private), endpoint_id })
    }

    #[inline(never)]
    fn signed(&self, content: Content, header: SignatureHeader, version: Version) -> bool {
        let mut message = None;
        header.signatures::<64>(version).any(|signature| {
            let message = message.get_or_insert_with(|| self.message(content));
            self.public.verify_strict(message, &Signature::from_bytes(&signature)).is_ok()
        })
    }

    fn message(&self, content: Content) -> Vec<u8> {
        let Some(endpoint_id) = &self.endpoint_id else {
            let mut message = Vec::new();
            content.feed(&mut |bytes| message.extend_from_slice(bytes));
            return message;
        };
        let mut digest = Sha256::new().chain_update(endpoint_id).chain_update(b".");
        content.feed(&mut |bytes| digest.update(bytes));
        digest.finalize().to_vec()
    }
}
