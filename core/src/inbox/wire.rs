//! What passes between the core and a store: JSON one way, and separated fields the other.
//!
//! The separators are control characters, which JSON text cannot hold, so a body comes back with no escaping.

use alloc::borrow::Cow;
use alloc::string::String;
use core::fmt::Write;

use crate::json_cursor::{as_text, member, plain_run};

/// What a host puts between the rows of an answer.
pub const LINE_SEPARATOR: char = '\x1e';

pub(super) const FIELD_SEPARATOR: char = '\x1f';

/// The stores match names by their first `reach` letters. This is longer than any name, so the match is exact.
pub(super) const WHOLE: u64 = 100_000;

/// The rows of an answer.
pub fn lines(answer: &str) -> impl Iterator<Item = &str> {
    answer.split(LINE_SEPARATOR).filter(|line| !line.is_empty())
}

/// A line's fields, of which the missing are empty.
pub(super) fn fields(line: &str) -> [&str; 9] {
    let mut fields = [""; 9];
    fields.iter_mut().zip(line.split(FIELD_SEPARATOR)).for_each(|(slot, field)| *slot = field);
    fields
}

pub(super) fn push_line(answer: &mut String, fields: &[&dyn core::fmt::Display]) {
    for (index, field) in fields.iter().enumerate() {
        if index > 0 || !answer.is_empty() {
            answer.push(if index == 0 { LINE_SEPARATOR } else { FIELD_SEPARATOR });
        }
        _ = write!(answer, "{field}");
    }
}

pub(super) fn number(field: &str) -> u64 {
    field.parse().unwrap_or(0)
}

pub(super) fn text_of<'a>(object: &'a str, name: &str) -> Option<Cow<'a, str>> {
    as_text(member(object, name))
}

pub(super) fn number_of(object: &str, name: &str) -> Option<u64> {
    member(object, name).parse().ok()
}

/// Text that every database can hold and that cannot be taken for a separator, cut to about `most` bytes.
pub(super) fn storable(text: &str, most: usize) -> String {
    let letters = text.char_indices().take_while(|(at, _)| *at < most);
    letters.map(|(_, letter)| if letter < ' ' && letter != '\n' { ' ' } else { letter }).collect()
}

/// Writes a JSON object. serde's writer would link its float printer into the WebAssembly.
pub(super) struct Object(String);

impl Object {
    pub fn new() -> Self {
        Self(String::from("{"))
    }

    pub fn raw(&mut self, name: &str, json: &str) -> &mut Self {
        self.0.extend([if self.0.len() > 1 { ",\"" } else { "\"" }, name, "\":", json]);
        self
    }

    pub fn number(&mut self, name: &str, value: u64) -> &mut Self {
        _ = write!(self.raw(name, "").0, "{value}");
        self
    }

    pub fn flag(&mut self, name: &str, value: bool) -> &mut Self {
        self.raw(name, if value { "true" } else { "false" })
    }

    pub fn text(&mut self, name: &str, mut text: &str) -> &mut Self {
        let json = &mut self.raw(name, "\"").0;
        json.reserve(text.len() + text.len() / 4);
        loop {
            let (plain, rest) = text.split_at(plain_run(text.as_bytes()));
            json.push_str(plain);
            match rest.bytes().next() {
                None => break,
                Some(control @ ..b' ') => {
                    json.push_str(if control < 16 { "\\u000" } else { "\\u001" });
                    json.push(b"0123456789abcdef"[usize::from(control % 16)].into());
                }
                Some(quoted) => json.extend(['\\', quoted.into()]),
            }
            text = &rest[1..];
        }
        json.push('"');
        self
    }

    pub fn number_or_null(&mut self, name: &str, value: Option<u64>) -> &mut Self {
        match value {
            Some(value) => self.number(name, value),
            None => self.raw(name, "null"),
        }
    }

    pub fn text_or_null(&mut self, name: &str, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => self.text(name, text),
            None => self.raw(name, "null"),
        }
    }

    pub fn end(&mut self) -> String {
        core::mem::take(&mut self.0) + "}"
    }
}

/// A JSON array of values that are JSON already.
pub(super) fn array(items: &mut dyn Iterator<Item = String>) -> String {
    let mut json = String::from("[");
    for item in items {
        json.extend([if json.len() > 1 { "," } else { "" }, &item]);
    }
    json + "]"
}
