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
pub(crate) fn with_line_ending(body: &[u8], ending: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    for line in body.split_inclusive(|&byte| byte == b'\n') {
        let content = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n"));
        out.extend_from_slice(content.unwrap_or(line));
        out.extend_from_slice(content.map_or(&[], |_| ending));
    }
    out
}
