use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::secret::Kind;
use crate::{Format, Secret};

/// The bytes that a `whsec_` secret spells. `None` for an Ed25519 key, and for what is no secret.
///
/// ```
/// assert_eq!(lacre::send::shared_key_bytes("whsec_bGFjcmU=").unwrap().as_slice(), b"lacre");
/// ```
pub fn shared_key_bytes(secret: &str) -> Option<Zeroizing<Vec<u8>>> {
    let (kind, bytes) = Secret::Text(secret).decode(Format::Standard).ok()??;
    (kind == Kind::Shared).then_some(bytes)
}
