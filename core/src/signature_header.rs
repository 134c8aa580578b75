//! The grammar of `webhook-signature`: `version,base64` entries, separated by spaces or, once a
//! proxy has joined repeated headers, by commas.

use alloc::string::String;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::{Code, Error};

pub(crate) const MAX_ENTRIES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Version {
    V1,
    V1a,
    V2a,
}

impl Version {
    pub fn label(self) -> &'static str {
        match self {
            Self::V1 => "v1",
            Self::V1a => "v1a",
            Self::V2a => "v2a",
        }
    }

    fn parse(label: &[u8]) -> Option<Self> {
        [Self::V1, Self::V1a, Self::V2a].into_iter().find(|version| version.label().as_bytes() == label)
    }
}

/// A header that is within the limit on entries.
#[derive(Clone, Copy)]
pub(crate) struct SignatureHeader<'a>(&'a [u8]);

impl<'a> SignatureHeader<'a> {
    pub fn parse(text: &'a [u8]) -> Result<Self, Error> {
        // An entry and its separator take two bytes, so the usual header needs no counting.
        if text.len() > 2 * MAX_ENTRIES && Entries(text).nth(MAX_ENTRIES).is_some() {
            return Err(Error::new(Code::HeaderInvalid, "webhook-signature has more than 32 entries."));
        }
        Ok(Self(text))
    }

    /// The entries of one version that are canonical base64 of exactly `LENGTH` bytes.
    pub fn signatures<const LENGTH: usize>(self, version: Version) -> impl Iterator<Item = [u8; LENGTH]> {
        Entries(self.0).filter(move |(found, _)| *found == Some(version)).filter_map(|(_, encoded)| {
            let mut signature = [0; LENGTH];
            (STANDARD.decode_slice(encoded, &mut signature) == Ok(LENGTH)).then_some(signature)
        })
    }

    pub fn has(self, version: Version) -> bool {
        Entries(self.0).any(|(found, _)| found == Some(version))
    }
}

pub(crate) fn write_entry(header: &mut String, version: Version, signature: &[u8]) {
    if !header.is_empty() {
        header.push(' ');
    }
    header.push_str(version.label());
    header.push(',');
    push_base64(header, signature);
}

/// For a key or a signature, which is at most 64 bytes.
pub(crate) fn push_base64(text: &mut String, bytes: &[u8]) {
    let mut encoded = [0; 88];
    let length = STANDARD.encode_slice(bytes, &mut encoded).unwrap_or_default();
    text.push_str(str::from_utf8(&encoded[..length]).unwrap_or_default());
}

/// Yields every entry, malformed ones too, with its version if that is known.
struct Entries<'a>(&'a [u8]);

impl<'a> Iterator for Entries<'a> {
    type Item = (Option<Version>, &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.0.iter().position(|&byte| !is_separator(byte))?;
        let (label, rest) = split_word(&self.0[start..]);
        self.0 = rest;
        let mut value: &[u8] = &[];
        if let Some((word, rest)) = rest.strip_prefix(b",").map(split_word)
            // In `junk,v1,…` the comma joins two entries, and the good one must survive.
            && Version::parse(word).is_none()
        {
            (value, self.0) = (word, rest);
        }
        Some((Version::parse(label), value))
    }
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    // Nearly all of a header is base64, which this passes over a block at a time.
    let is_plain = |block: &&[u8; 8]| !block.iter().fold(false, |found, &byte| found | is_separator(byte));
    let skipped = 8 * text.as_chunks().0.iter().take_while(is_plain).count();
    text.split_at(skipped + text[skipped..].iter().take_while(|&&byte| !is_separator(byte)).count())
}

fn is_separator(byte: u8) -> bool {
    // With no branch, so that a block is tested in a few instructions.
    (byte == b' ') | (byte == b'\t') | (byte == b',')
}
