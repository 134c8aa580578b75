use alloc::borrow::{Cow, ToOwned};
use alloc::format;

use crate::signature_header::SignatureHeader;
use crate::{Code, Error, UnixTime};

/// The names of the id, timestamp and signature headers: each standard name, then the one that is
/// read when it is absent.
pub const HEADER_NAMES: [[&str; 2]; 3] =
    [["webhook-id", "svix-id"], ["webhook-timestamp", "svix-timestamp"], ["webhook-signature", "svix-signature"]];

/// The values of the three headers; empty where one is absent.
///
/// Anything that takes these also takes a `&http::HeaderMap`.
#[derive(Clone, Debug, Default)]
pub struct Headers<'a>([Cow<'a, [u8]>; 3]);

impl<'a> Headers<'a> {
    /// From values that the caller has looked up.
    pub fn new<T: AsRef<[u8]> + ?Sized>(id: &'a T, timestamp: &'a T, signature: &'a T) -> Self {
        Self([id, timestamp, signature].map(|value| Cow::Borrowed(value.as_ref())))
    }

    /// From every name and value of a request, in any letter case. Repeats are joined by commas.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (impl AsRef<[u8]>, impl Into<Cow<'a, [u8]>>)>) -> Self {
        let mut found: [[Option<Cow<[u8]>>; 2]; 3] = Default::default();
        for (name, value) in pairs {
            let Some(index) = Self::position(name.as_ref()) else { continue };
            match &mut found.as_flattened_mut()[index] {
                Some(earlier) => earlier.to_mut().extend(b",".iter().chain(&*value.into())),
                vacant => *vacant = Some(value.into()),
            }
        }
        Self(found.map(|[standard, fallback]| standard.or(fallback).unwrap_or_default()))
    }

    /// The name in lower case, if such a header plays any part in verification.
    #[inline]
    pub fn known_name(name: &[u8]) -> Option<&'static str> {
        Self::position(name).map(|index| HEADER_NAMES.as_flattened()[index])
    }

    #[inline]
    fn position(name: &[u8]) -> Option<usize> {
        // Most servers give names in lower case, and comparing those is one or two instructions.
        let is_named = |known: &&str| known.as_bytes() == name || known.as_bytes().eq_ignore_ascii_case(name);
        HEADER_NAMES.as_flattened().iter().position(is_named)
    }

    /// When the request says that it was signed. Nothing vouches for that yet.
    pub fn timestamp(&self) -> Result<UnixTime, Error> {
        self.parse().map(|parsed| UnixTime::from_seconds(parsed.seconds))
    }

    pub(crate) fn parse(&self) -> Result<Parsed<'_>, Error> {
        let values = self.0.each_ref().map(|value| value.trim_ascii());
        if let Some(index) = values.iter().position(|value| value.is_empty()) {
            let name = HEADER_NAMES[index][0];
            let message = format!("the request has no {name} header. Pass on all of its headers, unchanged.");
            return Err(Error::new(Code::HeaderMissing, message));
        }
        let [id, timestamp, signature] = values;
        let id = str::from_utf8(id).map_err(|_| Error::new(Code::HeaderInvalid, "webhook-id is not UTF-8 text."))?;
        // Otherwise the start of a signed body that quotes a time could be moved into the id, and the
        // rest would verify as a message of its own.
        if parts_after_first(id).rev().skip(1).any(is_time) {
            return Err(Error::new(
                Code::HeaderInvalid,
                "webhook-id has a timestamp between two dots, as only a spliced request does.",
            ));
        }
        if !timestamp.iter().all(u8::is_ascii_digit) {
            let message = "webhook-timestamp must be whole seconds since 1970, in digits alone.";
            return Err(Error::new(Code::HeaderInvalid, message));
        }
        let seconds =
            timestamp.iter().fold(0_u64, |sum, digit| sum.saturating_mul(10).saturating_add(u64::from(digit - b'0')));
        Ok(Parsed { id, timestamp, seconds, signature: SignatureHeader::parse(signature)? })
    }

    /// The id of headers that have parsed, for as long as the request lives.
    pub(crate) fn into_id(self) -> Cow<'a, str> {
        let Self([id, ..]) = self;
        match id {
            Cow::Borrowed(id) => Cow::Borrowed(str::from_utf8(id.trim_ascii()).unwrap_or_default()),
            Cow::Owned(id) => Cow::Owned(str::from_utf8(id.trim_ascii()).unwrap_or_default().to_owned()),
        }
    }
}

pub(crate) struct Parsed<'a> {
    pub id: &'a str,
    pub timestamp: &'a [u8],
    pub seconds: u64,
    pub signature: SignatureHeader<'a>,
}

/// Refuses an id that would not reach the receiver as it was signed.
pub(crate) fn check_sendable(id: &str) -> Result<(), Error> {
    if id.is_empty() || id.trim_ascii() != id || id.bytes().any(|byte| byte.is_ascii_control()) {
        return Err(unsendable_id());
    }
    if parts_after_first(id).any(is_time) {
        let message =
            "the id has a timestamp after a dot, so its signature would fit a second message. Use _ for the dot.";
        return Err(Error::new(Code::OptionInvalid, message));
    }
    Ok(())
}

/// The signed content is the id, the timestamp and the body, joined by dots.
fn parts_after_first(id: &str) -> impl DoubleEndedIterator<Item = &[u8]> {
    let first_dot = id.bytes().position(|byte| byte == b'.').unwrap_or(id.len());
    id.as_bytes()[first_dot..].split(|&byte| byte == b'.')
}

/// Whether it could be a timestamp from 2001 to 2286.
fn is_time(part: &[u8]) -> bool {
    part.iter().all(u8::is_ascii_digit) && part.iter().skip_while(|&&digit| digit == b'0').count() == 10
}

pub(crate) fn unsendable_id() -> Error {
    let message = "the id must fit in a header: not empty, with no control characters and no space around it.";
    Error::new(Code::OptionInvalid, message)
}
