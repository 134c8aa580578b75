use lacre::UnixTime;
use rand::distr::{Alphanumeric, SampleString};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// The prefix, then that many letters and digits from a secure source.
pub(crate) fn random(prefix: &str, length: usize) -> String {
    let mut text = String::with_capacity(prefix.len() + length);
    text.push_str(prefix);
    Alphanumeric.append_string(&mut rand::rng(), &mut text, length);
    text
}

/// An id such as the ledger makes: the prefix, then 16 random letters and digits.
pub fn new_id(prefix: &str) -> String {
    random(prefix, 16)
}

/// An event's id. Its first seven letters count the time, so new ids land together in their index,
/// and the other nine are random.
pub(crate) fn event_id(now: UnixTime) -> String {
    const IN_ORDER: &[u8; 62] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    // At 4 ms a tick, seven letters last until 2416.
    let ticks = now.millis() / 4;
    let mut id = String::with_capacity(20) + "evt_";
    id.extend((0..7).rev().map(|place| char::from(IN_ORDER[(ticks / 62_u64.pow(place) % 62) as usize])));
    Alphanumeric.append_string(&mut rand::rng(), &mut id, 9);
    id
}

/// In hex. Each part's length is hashed too, so that no two lists share a digest.
pub(crate) fn digest(parts: &[&[u8]]) -> String {
    let hasher = parts
        .iter()
        .fold(Sha256::new(), |hasher, part| hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part));
    let digest: [u8; 32] = hasher.finalize().into();
    digest.as_chunks().0.iter().map(|half| format!("{:032x}", u128::from_be_bytes(*half))).collect()
}

/// Text that both databases can index, and that is safe in a log.
pub(crate) fn is_name(text: &str) -> bool {
    (1..=255).contains(&text.len()) && !text.contains(|letter: char| letter.is_control() || letter.is_whitespace())
}

pub(crate) fn check_name<'a>(param: &str, text: &'a str) -> Result<&'a str> {
    let text = text.trim();
    if is_name(text) {
        Ok(text)
    } else {
        Err(Error::invalid(param, "must be 1 to 255 bytes, with no spaces or control characters."))
    }
}

/// A description or a label. `None` if it is blank.
pub(crate) fn check_remark(param: &str, text: &str) -> Result<Option<String>> {
    let text = text.trim();
    if text.chars().count() > 500 || text.contains(|letter: char| letter.is_control() && !letter.is_whitespace()) {
        return Err(Error::invalid(param, "must be at most 500 characters, with no control characters."));
    }
    Ok((!text.is_empty()).then(|| text.to_owned()))
}

/// What is stored of a key or a session's token. They are long and random, so a slow hash would add nothing.
pub(crate) fn token_hash(pasted: &str) -> String {
    digest(&[lacre::unquote(pasted).as_bytes()])
}
