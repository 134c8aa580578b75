//! A request as "Copy as cURL" gives it.

use alloc::vec::Vec;

use crate::wrappings::{replaced, unescaped};

/// The command's headers, a line each, and its body. None if the text is no such command.
pub fn split(text: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let command = text.strip_prefix(b"$ ").unwrap_or(text).strip_prefix(b"curl")?;
    // Windows' shell has `^` for an escape, outside the quotes that curl then reads.
    let is_for_windows = command.windows(3).any(|part| part == b" ^\"");
    let command = replaced(command, if is_for_windows { &[("^^", "^"), ("^", "")] } else { &[] });
    let (mut head, mut body) = (Vec::new(), Vec::new());
    for pair in words(&command).windows(2) {
        match &pair[0][..] {
            b"-H" | b"--header" => head.extend_from_slice(&[&pair[1][..], b"\n"].concat()),
            flag if flag == b"-d" || flag == b"--json" || flag.starts_with(b"--data") => body.clone_from(&pair[1]),
            _ => {}
        }
    }
    // `@file` names a body that is not here.
    Some((head, if body.starts_with(b"@") { Vec::new() } else { body }))
}

/// As a POSIX shell splits a command, with nothing expanded.
fn words(mut rest: &[u8]) -> Vec<Vec<u8>> {
    let (mut words, mut word) = (Vec::new(), Vec::new());
    while let Some(&first) = rest.split_off_first() {
        match (first, rest) {
            (b'\'', _) => word.extend_from_slice(take_quoted(&mut rest, b'\'', false)),
            (b'"', _) => {
                let escapes = [("\\\"", "\""), ("\\\\", "\\"), ("\\$", "$"), ("\\`", "`")];
                word.extend_from_slice(&replaced(take_quoted(&mut rest, b'"', true), &escapes));
            }
            (b'$', [b'\'', after @ ..]) => {
                rest = after;
                word.extend_from_slice(&unescaped(take_quoted(&mut rest, b'\'', true)));
            }
            (b'\\', _) => word.extend(rest.split_off_first().filter(|next| !next.is_ascii_whitespace())),
            _ if !first.is_ascii_whitespace() => word.push(first),
            _ if word.is_empty() => {}
            _ => words.push(core::mem::take(&mut word)),
        }
    }
    words.push(word);
    words
}

fn take_quoted<'a>(rest: &mut &'a [u8], quote: u8, has_escapes: bool) -> &'a [u8] {
    let mut end = 0;
    while let Some(&byte) = rest.get(end).filter(|&&byte| byte != quote) {
        end += 1 + usize::from(has_escapes && byte == b'\\');
    }
    let inside = rest.split_off(..end.min(rest.len())).unwrap_or_default();
    rest.split_off_first();
    inside
}
