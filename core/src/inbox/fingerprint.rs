//! Compares the states of an object without building them.
//!
//! A fingerprint is the sum of a hash of each value with its path, so neither the order of keys nor their spelling
//! counts. Null and absent are the same, as `previous_attributes` has null for a key that was added.

use alloc::vec::Vec;

use sha2::{Digest, Sha256};

use crate::json_cursor::{Cursor, as_text, each_child};

/// Deeper values are compared as text, which bounds the stack and the number of passes.
const MAX_DEPTH: usize = 8;

/// More changes than this are not followed, since each key is looked for among them.
const MAX_CHANGES: usize = 256;

pub(super) type Fingerprint = u128;

/// Of a state, `updated_at` aside.
pub(super) fn of_state(object: &str) -> Fingerprint {
    of_earlier_state(object, "", false)
}

/// Of the state that `previous` turns `object` back into. Senders give the whole of a nested object that changed, or
/// only its changed keys; `merges` reads it the second way.
pub(super) fn of_earlier_state(object: &str, previous: &str, merges: bool) -> Fingerprint {
    sum(0, object, previous, merges, 0)
}

fn sum(path: Fingerprint, value: &str, previous: &str, merges: bool, depth: usize) -> Fingerprint {
    let first = Cursor::new(value).peek();
    if depth == MAX_DEPTH || !matches!(first, Some(b'{' | b'[')) {
        return match as_text(value) {
            Some(text) => hash(path, b's', text.as_bytes()),
            None if value == "null" => 0,
            None => hash(path, b'v', value.as_bytes()),
        };
    }
    let step = |name: &[u8]| if depth == 0 && name == b"updated_at" { None } else { Some(hash(path, b'k', name)) };

    let mut changes: Vec<(Fingerprint, &str, &str)> = Vec::new();
    each_child(previous, &mut |name, old| changes.extend(step(name.as_bytes()).map(|path| (path, old, ""))));
    if changes.len() > MAX_CHANGES {
        changes.clear();
    }
    let (mut total, mut index) = (0u128, 0u32);
    each_child(value, &mut |name, child| {
        index += 1;
        let inner =
            if first == Some(b'[') { Some(hash(path, b'i', &index.to_le_bytes())) } else { step(name.as_bytes()) };
        let Some(inner) = inner else { return };
        match changes.iter_mut().find(|(changed, ..)| *changed == inner) {
            Some((.., new)) => *new = child,
            None => total = total.wrapping_add(sum(inner, child, "", false, depth + 1)),
        }
    });
    changes.into_iter().fold(total, |total, (inner, old, new)| {
        let is_partial = merges && old.starts_with('{') && new.starts_with('{');
        let (value, previous) = if is_partial { (new, old) } else { (old, "") };
        total.wrapping_add(sum(inner, value, previous, merges, depth + 1))
    })
}

fn hash(path: Fingerprint, kind: u8, bytes: &[u8]) -> Fingerprint {
    let digest = Sha256::new().chain_update(path.to_le_bytes()).chain_update([kind]).chain_update(bytes).finalize();
    digest.first_chunk().map_or(0, |half| u128::from_le_bytes(*half))
}
