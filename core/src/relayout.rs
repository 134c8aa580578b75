//! The ways in which serialisers spell the same JSON.

use alloc::string::String;
use alloc::vec::Vec;

use crate::MAX_NESTING;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Compact,
    /// A space after each comma and colon, as Python writes it.
    Spaced,
    Indented(&'static str),
}

pub(crate) const LAYOUTS: [Layout; 5] =
    [Layout::Compact, Layout::Spaced, Layout::Indented("  "), Layout::Indented("    "), Layout::Indented("\t")];

/// Indents valid JSON for a person, leaving its keys, strings and numbers as they were written.
pub fn indent_json(json: &str) -> String {
    relayout(json, Layout::Indented("  "))
}

/// Respaces valid JSON, keeping the order of its keys.
pub(crate) fn relayout(json: &str, layout: Layout) -> String {
    let mut out = String::new();
    let (mut depth, mut in_string, mut escaped, mut just_opened) = (0_usize, false, false, false);
    let break_line = |out: &mut String, depth: usize| {
        if let Layout::Indented(indent) = layout {
            out.push('\n');
            // Capped, or deep nesting would make the output quadratic.
            (0..depth.min(MAX_NESTING)).for_each(|_| out.push_str(indent));
        }
    };
    for letter in json.chars() {
        if in_string {
            out.push(letter);
            in_string = escaped || letter != '"';
            escaped = !escaped && letter == '\\';
            continue;
        }
        if letter.is_ascii_whitespace() {
            continue;
        }
        let closes = matches!(letter, '}' | ']');
        depth = depth.saturating_sub(usize::from(closes));
        // An empty container both opens and closes, and stays on one line.
        if just_opened != closes {
            break_line(&mut out, depth);
        }
        out.push(letter);
        just_opened = matches!(letter, '{' | '[');
        depth += usize::from(just_opened);
        match letter {
            '"' => in_string = true,
            ':' if layout != Layout::Compact => out.push(' '),
            ',' if layout == Layout::Spaced => out.push(' '),
            ',' => break_line(&mut out, depth),
            _ => {}
        }
    }
    out
}

/// The same JSON with each letter outside ASCII as `\uXXXX`. What was not JSON stays not JSON.
pub fn escape_non_ascii(json: &str) -> String {
    String::from_utf8(one_byte_json(json, 0x7f)).unwrap_or_default()
}

/// The same JSON in Latin-1, with other letters as `\uXXXX`. What was not JSON stays not JSON.
pub fn latin1_json(json: &str) -> Vec<u8> {
    one_byte_json(json, 0xff)
}

fn one_byte_json(json: &str, highest: u8) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::with_capacity(json.len() + json.len() / 4), json);
    loop {
        let (ascii, other) = rest.split_at(ascii_run(rest.as_bytes()));
        out.extend_from_slice(ascii.as_bytes());
        let mut letters = other.chars();
        match letters.next() {
            None => return out,
            Some(letter) if letter <= char::from(highest) => out.push(letter as u8),
            // An escape after a stray backslash would mend it.
            Some(_) if ascii.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1 => out.push(b'?'),
            Some(letter) => letter.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| out.extend(escape(unit))),
        }
        rest = letters.as_str();
    }
}

fn ascii_run(text: &[u8]) -> usize {
    let (words, tail) = text.as_chunks();
    for (index, word) in words.iter().enumerate() {
        let high_bits = u64::from_le_bytes(*word) & 0x8080_8080_8080_8080;
        if high_bits != 0 {
            return 8 * index + high_bits.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|byte| byte.is_ascii()).count()
}

fn escape(unit: u16) -> [u8; 6] {
    let digit = |shift: u8| b"0123456789abcdef"[usize::from(unit >> shift) % 16];
    [b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]
}

/// Spells every `\uXXXX` outside ASCII as the letter itself.
pub(crate) fn unescape_non_ascii(json: &str) -> String {
    let mut units = Vec::new();
    let mut letters = json.chars();
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        let hex = rest.strip_prefix('u').and_then(|rest| rest.get(..4)).filter(|_| letter == '\\');
        match hex.and_then(|hex| u16::from_str_radix(hex, 16).ok()) {
            Some(unit @ 0x80..) => {
                units.push(unit);
                letters.nth(4);
            }
            _ if letter == '\\' && rest.starts_with('\\') => {
                units.extend([u16::from(b'\\'); 2]);
                letters.next();
            }
            _ => units.extend_from_slice(letter.encode_utf16(&mut [0; 2])),
        }
    }
    String::from_utf16_lossy(&units)
}

/// The same lines, each ended in the given way.
pub fn with_line_ending(body: &[u8], ending: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for line in body.split_inclusive(|&byte| byte == b'\n') {
        let content = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"));
        out.extend_from_slice(content.unwrap_or(line));
        out.extend_from_slice(content.map_or(&[], |_| ending));
    }
    out
}
