//! Taking off what logs, shells and hosts put around a body. Each gives none if it does not apply.

use alloc::string::String;
use alloc::vec::Vec;

use crate::json_cursor::{as_text, member};
use crate::secret::decode_base64;

pub(crate) const QUOTES: &[u8] = b"\"'`";

/// What is inside quotes, which may be those of Python's `b'…'` or a shell's `$'…'`.
pub(crate) fn unquoted(text: &[u8]) -> Option<Vec<u8>> {
    match text.trim_ascii() {
        [b'b' | b'$', open, inner @ .., close] | [open, inner @ .., close]
            if open == close && QUOTES.contains(open) =>
        {
            Some(inner.to_vec())
        }
        _ => None,
    }
}

/// Reads the backslash escapes of JSON, Python, shells and nginx, and leaves any other as it is.
pub(crate) fn unescaped(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while let Some((&first, rest)) = text.split_first() {
        let (byte, length) = match (first, rest) {
            (b'\\', [b'n', ..]) => (b'\n', 2),
            (b'\\', [b'r', ..]) => (b'\r', 2),
            (b'\\', [b't', ..]) => (b'\t', 2),
            (b'\\', [itself @ (b'"' | b'\'' | b'\\' | b'/'), ..]) => (*itself, 2),
            (b'\\', [b'x', digits @ ..]) => byte_of(digits.get(..2), 16).map_or((first, 1), |byte| (byte, 4)),
            (b'\\', [b'0'..=b'3', ..]) => byte_of(rest.get(..3), 8).map_or((first, 1), |byte| (byte, 4)),
            (b'\\', [b'u', ..]) => {
                // One escape, or the two of a surrogate pair.
                let letter = |length| Some((json_text_of(text.get(..length)?)?, length));
                if let Some((letter, length)) = letter(6).or_else(|| letter(12)) {
                    plain.extend_from_slice(letter.as_bytes());
                    text = &text[length..];
                    continue;
                }
                (first, 1)
            }
            _ => (first, 1),
        };
        plain.push(byte);
        text = &text[length..];
    }
    plain
}

fn json_text_of(escapes: &[u8]) -> Option<String> {
    Some(as_text(str::from_utf8(&[b"\"", escapes, b"\""].concat()).ok()?)?.into_owned())
}

/// As a CSV file or SQL doubles the quotes in a quoted text.
pub(crate) fn from_cell(text: &[u8]) -> Option<Vec<u8>> {
    let doubled = if text.starts_with(b"'") { ("''", "'") } else { ("\"\"", "\"") };
    Some(replaced(&unquoted(text)?, &[doubled]))
}

pub(crate) fn from_html(text: &[u8]) -> Option<Vec<u8>> {
    let quotes = [("&quot;", "\""), ("&#34;", "\""), ("&#39;", "'"), ("&#039;", "'"), ("&#x27;", "'")];
    Some(replaced(&replaced(text, &quotes), &[("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")]))
}

/// The `body` of a request that was saved as JSON, such as a Lambda's event.
pub(crate) fn from_capture(json: &[u8]) -> Option<Vec<u8>> {
    let body = member(str::from_utf8(json).ok()?, "body");
    (!matches!(body, "" | "null")).then(|| as_text(body).as_deref().unwrap_or(body).into())
}

pub(crate) fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    Some(decode_base64(&replaced(text, &[("\r", ""), ("\n", "")]))?.to_vec())
}

/// Also as PostgreSQL shows bytes, and as Node shows a Buffer.
pub(crate) fn from_hex(text: &[u8]) -> Option<Vec<u8>> {
    let digits = replaced(text, &[("\\x", ""), ("<Buffer", ""), (">", ""), (" ", ""), ("\n", "")]);
    digits.chunks(2).map(|pair| byte_of(Some(pair), 16)).collect()
}

/// Bytes as a list of numbers, which is how JavaScript and Go turn them into text.
pub(crate) fn from_numbers(text: &[u8]) -> Option<Vec<u8>> {
    let numbers = text.split(|byte| !byte.is_ascii_digit()).filter(|number| !number.is_empty());
    numbers.map(|number| byte_of(Some(number), 10)).collect()
}

/// Percent-encoding, alone or as a form's one field.
pub(crate) fn from_form(text: &[u8]) -> Option<Vec<u8>> {
    let text = replaced(text.contains(&b'%').then(|| text.trim_ascii())?, &[("+", " ")]);
    let mut pieces = text.split(|&byte| byte == b'=').rfind(|part| !part.is_empty())?.split(|&byte| byte == b'%');
    let mut plain = pieces.next()?.to_vec();
    for piece in pieces {
        plain.push(byte_of(piece.get(..2), 16)?);
        plain.extend_from_slice(&piece[2..]);
    }
    Some(plain)
}

/// As PowerShell's `>` saves a file.
pub(crate) fn from_utf16(text: &[u8]) -> Option<Vec<u8>> {
    let (pairs, _) = text.strip_prefix(b"\xff\xfe")?.as_chunks();
    let units: Vec<u16> = pairs.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
    Some(String::from_utf16_lossy(&units).into_bytes())
}

/// Joins the chunks of HTTP's chunked transfer coding.
pub(crate) fn from_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        match number_of(take_line(&mut rest).split(|&byte| byte == b';').next()?.trim_ascii(), 16)? {
            0 => return Some(body),
            size => body.extend_from_slice(rest.split_off(..size)?),
        }
        take_line(&mut rest);
    }
}

/// With its line ending.
pub(crate) fn take_line<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let end = rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |index| index + 1);
    rest.split_off(..end).unwrap_or_default()
}

/// Swaps each first text of a pair for the second, in one pass.
#[inline(never)]
pub(crate) fn replaced(mut text: &[u8], pairs: &[(&str, &str)]) -> Vec<u8> {
    let mut changed = Vec::new();
    while !text.is_empty() {
        let found = pairs.iter().find(|(old, _)| text.starts_with(old.as_bytes()));
        let (length, new) = found.map_or((1, &text[..1]), |(old, new)| (old.len(), new.as_bytes()));
        changed.extend_from_slice(new);
        text = &text[length..];
    }
    changed
}

pub(crate) fn number_of(digits: &[u8], radix: u32) -> Option<usize> {
    let add = |sum: usize, &digit: &u8| {
        sum.checked_mul(radix as usize)?.checked_add(char::from(digit).to_digit(radix)? as usize)
    };
    digits.iter().try_fold(0, add).filter(|_| !digits.is_empty())
}

fn byte_of(digits: Option<&[u8]>, radix: u32) -> Option<u8> {
    number_of(digits?, radix)?.try_into().ok()
}
