//! Matching event types: `invoice.paid`, `invoice.*` or `*`.

use alloc::format;

use crate::{Code, Error};

/// Refuses a pattern that could never match, or that is among the `earlier` ones.
pub fn check_pattern<'a>(pattern: &str, earlier: impl IntoIterator<Item = &'a str>) -> Result<(), Error> {
    let name = pattern.strip_suffix(".*").unwrap_or(pattern);
    let is_stray = |byte: u8| byte <= b' ' || matches!(byte, b'*' | b',');
    if pattern != "*" && (name.is_empty() || name.ends_with('.') || name.bytes().any(is_stray)) {
        let message = "a pattern is one event type, a prefix such as \"invoice.*\", or \"*\".";
        return Err(Error::new(Code::OptionInvalid, message));
    }
    if earlier.into_iter().any(|other| other == pattern) {
        return Err(Error::new(
            Code::OptionInvalid,
            format!("{pattern} is given twice, and only one could take effect."),
        ));
    }
    Ok(())
}

/// The index of the exact type, else of the longest prefix, else of `*`.
///
/// ```
/// use lacre::receive::best_match;
///
/// let patterns = ["*", "payment.*", "payment_intent.succeeded"];
/// assert_eq!(best_match(patterns, "payment.intent.succeeded"), Some(2));
/// assert_eq!(best_match(patterns, "payment.link.created"), Some(1));
/// ```
pub fn best_match<'a>(patterns: impl IntoIterator<Item = &'a str>, event_type: &str) -> Option<usize> {
    let ranked =
        patterns.into_iter().enumerate().filter_map(|(index, pattern)| Some((rank(pattern, event_type)?, index)));
    ranked.max().map(|(_, index)| index)
}

/// How much of the type the pattern pins down, then whether it is spelt the same.
fn rank(pattern: &str, event_type: &str) -> Option<(usize, bool)> {
    let (pinned, compared, reach) = match pattern.strip_suffix('*') {
        Some(prefix) => (prefix, event_type.get(..prefix.len())?, prefix.len()),
        None => (pattern, event_type, usize::MAX),
    };
    let is_same = pinned.len() == compared.len() && pinned.bytes().map(unify).eq(compared.bytes().map(unify));
    // The dot before `*` matches only a dot: `invoice_item.created` is not an invoice's event.
    let splits_a_word = pinned.ends_with('.') && compared.ends_with('_');
    (is_same && !splits_a_word).then(|| (reach, pinned == compared))
}

/// Chargefy sends `payment.intent.succeeded`, and its samples wait for `payment_intent.succeeded`.
pub(crate) fn unify(byte: u8) -> u8 {
    if byte == b'_' { b'.' } else { byte.to_ascii_lowercase() }
}
