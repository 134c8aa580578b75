//! Catches a pattern that was meant for one of the catalogue's types, and would never match it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::best_match;
use crate::catalogue::SAMPLES;
use crate::{Code, Error};

/// Slips of the hand, and British spellings, stay within this many letters.
const MAX_EDITS: usize = 2;

/// Copied out while compiling, so that a Worker does not ship the samples.
const TYPES: [&str; SAMPLES.len()] = {
    let (mut types, mut index) = ([""; SAMPLES.len()], 0);
    while index < types.len() {
        types[index] = SAMPLES[index].0;
        index += 1;
    }
    types
};

/// Refuses a pattern that takes none of Chargefy's types but is close to one that does. Other
/// unknown patterns pass, as the catalogue is a lower bound.
pub fn check_listed(pattern: &str) -> Result<(), Error> {
    near_miss(pattern).map_or(Ok(()), |meant| {
        let message = format!(
            "Chargefy has no event that {pattern} would take. Did you mean {meant}? \
             If {pattern} is right, give its handler the option unlisted."
        );
        Err(Error::new(Code::OptionInvalid, message))
    })
}

/// The listed type or prefix that an unlisted pattern was probably meant to be.
///
/// ```
/// use lacre::receive::near_miss;
///
/// assert_eq!(near_miss("subscription.cancelled").as_deref(), Some("subscription.canceled"));
/// assert_eq!(near_miss("invoices.*").as_deref(), Some("invoice.*"));
/// assert_eq!(near_miss("dispute.created"), None);
/// ```
pub fn near_miss(pattern: &str) -> Option<String> {
    if TYPES.iter().any(|listed| best_match([pattern], listed).is_some()) {
        return None;
    }
    let stem = pattern.strip_suffix(".*").unwrap_or(pattern);
    let (is_prefix, stem) = (stem.len() < pattern.len(), stem.as_bytes());
    // Stripe's `customer.subscription.updated` is `subscription.updated` here.
    let without_first_word = stem.splitn(2, |&byte| byte == b'.').nth(1).unwrap_or_default();
    let mut closest: Option<((usize, bool), &str, bool)> = None;
    for listed in TYPES {
        let dots = listed.bytes().enumerate().filter(|&(_, byte)| byte == b'.');
        for end in dots.map(|(at, _)| at).chain([listed.len()]) {
            let (name, names_prefix) = (&listed[..end], end < listed.len());
            let is_tail = name.as_bytes() == without_first_word && names_prefix == is_prefix;
            let edits = if is_tail { MAX_EDITS } else { edits_between(stem, name.as_bytes()) };
            let rank = (edits, names_prefix != is_prefix);
            if edits <= MAX_EDITS && closest.is_none_or(|(best, ..)| rank < best) {
                closest = Some((rank, name, names_prefix));
            }
        }
    }
    closest.map(|(_, name, names_prefix)| [name, if names_prefix { ".*" } else { "" }].concat())
}

/// Levenshtein's distance, where capitals, and `_` for `.`, count for nothing.
fn edits_between(typed: &[u8], listed: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=listed.len()).collect();
    for (index, &letter) in typed.iter().enumerate() {
        let mut diagonal = core::mem::replace(&mut row[0], index + 1);
        for (at, &wanted) in listed.iter().enumerate() {
            let replaced = diagonal + usize::from(super::pattern::unify(letter) != wanted);
            diagonal = row[at + 1];
            row[at + 1] = replaced.min(diagonal + 1).min(row[at] + 1);
        }
    }
    row[listed.len()]
}
