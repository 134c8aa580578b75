//! Reading a body as JSON, with errors that give a position and never the content.

use alloc::format;
#[cfg(not(feature = "std"))]
use core::str::from_utf8;

use serde::de::{Deserialize, IgnoredAny};
#[cfg(feature = "std")]
use simdutf8::compat::from_utf8;

use crate::{Code, Error};

/// A body's text, less a leading byte order mark.
pub fn json_text(body: &[u8]) -> Result<&str, Error> {
    let text = from_utf8(body).map_err(|error| {
        let message =
            format!("the body is not UTF-8 at byte {}. The sender must send UTF-8 JSON.", error.valid_up_to());
        Error::new(Code::PayloadNotJson, message)
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// A body as any type. An empty one reads as `null`.
pub fn parse_json<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Result<T, Error> {
    read(if body.is_empty() { "null" } else { json_text(body)? })
}

/// Checks the syntax alone, at any depth.
pub fn check_json(body: &[u8]) -> Result<(), Error> {
    read::<IgnoredAny>(json_text(body)?).map(drop)
}

/// The error for a body that a host's own parser refused. Those parsers quote the payload.
pub fn why_not_json(body: &[u8]) -> Error {
    check_json(body).err().unwrap_or_else(|| {
        Error::new(Code::PayloadNotJson, "the body is nested too deeply, or has a number too long, to be read here.")
    })
}

/// Whether more bytes could still make it JSON. The cut may fall inside a letter.
pub(crate) fn is_cut_short(body: &[u8]) -> bool {
    let text = body.utf8_chunks().next().map_or("", |chunk| chunk.valid()).trim_ascii_end();
    body.trim_ascii_end().len() < text.len() + 4
        && serde_json::from_str::<IgnoredAny>(text).is_err_and(|error| error.is_eof())
}

pub(crate) fn read<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|error| {
        let fault = match error.classify() {
            serde_json::error::Category::Eof => "is cut short",
            serde_json::error::Category::Data => "does not fit the type asked for",
            _ => "is not JSON",
        };
        let (line, column) = (error.line(), error.column());
        Error::new(Code::PayloadNotJson, format!("the body {fault} at line {line}, column {column}."))
    })
}
