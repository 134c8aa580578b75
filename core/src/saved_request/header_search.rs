//! Finding a header's value in text of any layout.
//!
//! Every language and tool prints headers in a way of its own, but each puts a value after its name.
//! So this looks for the name, steps over the punctuation, and reads to where that says the value ends.

use alloc::vec::Vec;

use crate::HEADER_NAMES;
use crate::wrappings::{QUOTES, replaced, unescaped};

/// Servers refuse a request whose headers are longer, so none are looked for past this.
const MAX_HEAD_BYTES: usize = 64 * 1024;

/// More than a signature header may have entries, and few enough to keep the search linear.
const MAX_MENTIONS: usize = 64;

/// What chat and documents make of plain quotes and spaces.
const TYPOGRAPHY: &[(&str, &str)] = &[("“", "\""), ("”", "\""), ("‘", "'"), ("’", "'"), ("\u{a0}", " ")];

/// Text that holds a request's headers.
pub struct Head(Vec<u8>);

impl Head {
    pub fn new(text: &[u8]) -> Self {
        let text = &text[..text.len().min(MAX_HEAD_BYTES)];
        // PHP escapes the slashes in a signature, .NET its plus signs, and a log every quote.
        let is_printed = text.contains(&b'"');
        Self(replaced(&if is_printed { unescaped(&unescaped(text)) } else { text.to_vec() }, TYPOGRAPHY))
    }

    /// Whether some line is plainly `name: value`, so that a header which is not found is absent.
    pub fn has_header_lines(&self) -> bool {
        self.0.split(|&byte| byte == b'\n').any(|line| {
            let name_length = line.iter().take_while(|&&byte| is_in_name(byte)).count();
            name_length > 0 && line.get(name_length) == Some(&b':')
        })
    }

    pub fn mentions(&self, name: &str) -> bool {
        !mentions(&self.0, name).is_empty()
    }

    /// Each value once, as some hosts give every header in two forms.
    pub fn values(&self, name: &str) -> Vec<Vec<u8>> {
        let mut values = Vec::new();
        for (before, after) in mentions(&self.0, name) {
            read_values(before, after, name.ends_with("signature"), &mut |value| {
                let value = value.trim_ascii().to_vec();
                if !value.is_empty() && !values.contains(&value) {
                    values.push(value);
                }
            });
        }
        values
    }
}

/// What stands before and after each use of the name, in any letter case or as CGI's `HTTP_WEBHOOK_ID`.
fn mentions<'a>(text: &'a [u8], name: &str) -> Vec<(&'a [u8], &'a [u8])> {
    let as_variable = [b"http_", &replaced(name.as_bytes(), &[("-", "_")])[..]].concat();
    let mut found = Vec::new();
    for start in 0..text.len() {
        for spelling in [name.as_bytes(), &as_variable] {
            let (before, rest) = text.split_at(start);
            if let Some((word, after)) = rest.split_at_checked(spelling.len())
                && word.eq_ignore_ascii_case(spelling)
                && !before.last().is_some_and(|byte| is_in_name(*byte) || b"/?&".contains(byte))
                && !after.first().is_some_and(|&byte| is_in_name(byte))
                && found.len() < MAX_MENTIONS
            {
                found.push((before, after));
            }
        }
    }
    found
}

fn read_values(before: &[u8], after: &[u8], is_signature: bool, take: &mut dyn FnMut(&[u8])) {
    let opener = before.last().filter(|byte| QUOTES.contains(byte));
    let is_name_quoted = opener.is_some() && after.first() == opener;
    let mut rest = &after[usize::from(is_name_quoted)..];
    let mut gap = take_run(&mut rest, if is_name_quoted { b" \t\r\n:=>[]," } else { b" \t\r\n:=>[]|" });
    // A HAR file has `"name": "webhook-id", "value": "…"`.
    if let Some(value) = rest.strip_prefix(b"\"value\":") {
        rest = value;
        gap = take_run(&mut rest, b" ");
    }
    let is_list = gap.contains(&b'[');
    if quoted(rest).is_some() && (is_name_quoted || opener.is_none()) {
        while let Some((value, after)) = quoted(rest) {
            take(value);
            rest = if is_list { after } else { b"" };
            take_run(&mut rest, b" \t\r\n,");
        }
        return;
    }
    let line = up_to(rest, b"\n");
    // A browser's tools put the value under its name. Another header there means that this one is empty.
    if gap.contains(&b'\n') && line.contains(&b':') {
        return;
    }
    let start_of_line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    take(match opener {
        Some(&quote) if !is_name_quoted => up_to(line, &[quote]),
        _ if is_list => up_to(line, b"]"),
        _ if is_name_quoted || gap.contains(&b'|') || names_a_header(line) || names_a_header(start_of_line) => {
            up_to(line, if is_signature { b";|})" } else { b";|}), " })
        }
        _ => line,
    });
}

/// What is inside the quotes that the text starts with, and what follows them.
fn quoted(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let (quote, rest) = text.strip_prefix(b"b").unwrap_or(text).split_first()?;
    let inside = up_to(rest, &[*quote]);
    Some((inside, rest.get(inside.len() + 1..)?)).filter(|_| QUOTES.contains(quote))
}

fn names_a_header(text: &[u8]) -> bool {
    HEADER_NAMES.as_flattened().iter().any(|name| !mentions(text, name).is_empty())
}

fn take_run<'a>(rest: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
    let length = rest.iter().take_while(|byte| allowed.contains(byte)).count();
    rest.split_off(..length).unwrap_or_default()
}

fn up_to<'a>(text: &'a [u8], ends: &[u8]) -> &'a [u8] {
    text.split(|byte| ends.contains(byte)).next().unwrap_or_default()
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}
