//! Finding the mistake behind a refusal, by undoing each usual one in turn.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::headers::Parsed;
use crate::key::{Content, Key, SharedKey};
use crate::relayout::{LAYOUTS, relayout, unescape_non_ascii, with_line_ending};
use crate::secret::decode_base64;
use crate::{Headers, UnixTime, Webhook, canonical_json, escape_non_ascii, json, time, wrappings};

const BOM: &[u8] = "\u{feff}".as_bytes();

/// What [`Webhook::diagnose`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnosis {
    /// The mistake.
    pub cause: Cause,
    /// The mistake and its cure, for a person.
    pub message: String,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.cause.as_str(), self.message)
    }
}

macro_rules! causes {
    ($($variant:ident = $text:literal, $explanation:literal;)*) => {
        /// A mistake that explains a refusal.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Cause {
            $(#[doc = $explanation] $variant,)*
        }

        impl Cause {
            /// The spelling that every host shares, such as `newline_added`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            fn explanation(self) -> &'static str {
                match self {
                    $(Self::$variant => $explanation,)*
                }
            }
        }
    };
}

causes! {
    None = "none", "The signature matches.";
    BadHeaders = "bad_headers", "The headers are unusable:";
    ClockSkew = "clock_skew", "The signature matches, but this is clock skew or an old request:";
    SecretUsedAsText = "secret_used_as_text",
        "The sender used the secret's text as the key, without decoding it. Set format to \"raw\".";
    SecretNotDecoded = "secret_not_decoded",
        "The secret was used as text here, but the sender decodes it. Pass it as a string, without format \"raw\".";
    SecretDecodedTwice = "secret_decoded_twice",
        "The sender decoded the secret twice, or it was base64-encoded once more here. Use the original secret.";
    SecretPadded = "secret_padded", "The raw secret has blank space or a newline around it. Remove that.";
    NewlineAdded = "newline_added", "A newline was added to the end of the body after signing.";
    NewlineLost = "newline_lost", "The body lost its final newline after signing. Do not trim it.";
    LineEndings = "line_endings", "The body's line endings were changed between LF and CRLF. Handle it as bytes.";
    BomStripped = "bom_stripped", "The body's byte order mark (BOM) was stripped. Read it as bytes, not text.";
    BomAdded = "bom_added", "A byte order mark (BOM) was added to the body. Save it as bytes.";
    WrongCharset = "wrong_charset",
        "The body was converted with the wrong character set (Latin-1 or UTF-16 against UTF-8). Read it as bytes.";
    BodyReserialized = "body_reserialized",
        "The body was parsed and re-serialised. Verify the raw bytes, before any JSON parser runs.";
    BodyQuoted = "body_quoted",
        "The body was quoted or escaped, as logs, shells and pages show text. Verify the bytes, not a printed copy.";
    BodyEncoded = "body_encoded",
        "The body is encoded, as base64, hex, a list of numbers or a form's field. Decode it first.";
    BodyChunked = "body_chunked", "The body still has the sizes of its HTTP chunks in it. Join the chunks first.";
    BodyCompressed = "body_compressed", "The body is still compressed, as its Content-Encoding says. Decompress it first.";
    BodyTruncated = "body_truncated", "Part of the body is missing. Read it to its end, and not from a log that cuts it.";
    BodyNotJson = "body_not_json",
        "The body looks like JSON and is not: it was printed as an object, or a shell took its quotes. Verify the raw bytes.";
    WrongKeyKind = "wrong_key_kind",
        "No signature has this key's version: whsec_ needs v1, and whpk_ needs v1a, or v2a with an endpoint id.";
    Unknown = "unknown",
        "No usual mistake explains it: the secret is wrong (another endpoint's or mode's, or since reset), or the request was altered.";
}

impl Webhook {
    /// Names the mistake without which a request would have verified.
    ///
    /// This is for a person who is debugging. It hashes the body dozens of times, and its answer
    /// never makes a request authentic, so keep it off the request path.
    ///
    /// ```
    /// # let webhook = lacre::Webhook::new("whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=")?;
    /// let now = std::time::SystemTime::now();
    /// let headers = webhook.headers("msg_1", now, r#"{"paid":true}"#)?;
    /// let diagnosis = webhook.diagnose(br#"{"paid": true}"#, &headers, now);
    /// assert_eq!(diagnosis.cause, lacre::Cause::BodyReserialized);
    /// # Ok::<(), lacre::Error>(())
    /// ```
    pub fn diagnose<'a>(&self, body: &[u8], headers: impl Into<Headers<'a>>, now: impl Into<UnixTime>) -> Diagnosis {
        self.diagnose_with_length(body, None, &headers.into(), now.into())
    }

    /// As [`diagnose`](Self::diagnose), and also holds the body against the request's `Content-Length`.
    pub fn diagnose_with_length(
        &self,
        body: &[u8],
        length: Option<usize>,
        headers: &Headers,
        now: UnixTime,
    ) -> Diagnosis {
        let longer = length.filter(|&length| length > body.len());
        let (cause, fault) = match headers.parse() {
            Err(error) => (Cause::BadHeaders, Some(error)),
            Ok(headers) => {
                let skew = time::check_window(headers.seconds, now, self.tolerance).err();
                match self.signature_fault(body, &headers) {
                    Cause::None if skew.is_some() => (Cause::ClockSkew, skew),
                    Cause::Unknown | Cause::BodyNotJson if longer.is_some() => (Cause::BodyTruncated, skew),
                    cause => (cause, skew),
                }
            }
        };
        let mut message = cause.explanation().to_owned();
        if let (Cause::BodyTruncated, Some(length)) = (cause, longer) {
            message.push_str(&format!(" It has {} bytes, and its Content-Length is {length}.", body.len()));
        }
        if let Some(fault) = fault {
            message.push_str(if message.ends_with(':') { " " } else { " Also, " });
            message.push_str(fault.message());
        }
        Diagnosis { cause, message }
    }

    fn signature_fault(&self, body: &[u8], headers: &Parsed) -> Cause {
        if self.signed(&body, headers) {
            return Cause::None;
        }
        if !self.keys.iter().any(|key| headers.signature.has(key.version())) {
            return Cause::WrongKeyKind;
        }
        let content = Content { id: headers.id, timestamp: headers.timestamp, body: &body };
        let key_fits = |key: &[u8]| SharedKey::new(key, &[]).signed(content, headers.signature);
        let secret_fault = self.keys.iter().find_map(|key| match key {
            Key::Shared(key) => secret_fault(&key.spelling, &key_fits),
            Key::Ed25519(_) => None,
        });
        let fits = |original: &[u8]| self.signed(&original, headers);
        let found = secret_fault.or_else(|| body_fault(body, &fits)).or_else(|| wrapping(body, &fits));
        found.unwrap_or_else(|| damage(body))
    }
}

/// The secret as configured has already failed, so a reading of it that verifies here is the one that the sender used.
fn secret_fault(spelling: &[u8], fits: &dyn Fn(&[u8]) -> bool) -> Option<Cause> {
    fn bare(text: &[u8]) -> &[u8] {
        text.strip_prefix(b"whsec_").unwrap_or(text)
    }
    let trimmed = spelling.trim_ascii();
    if fits(spelling) || fits(bare(spelling)) {
        return Some(Cause::SecretUsedAsText);
    }
    if fits(trimmed) {
        return Some(Cause::SecretPadded);
    }
    let once = decode_base64(bare(trimmed))?;
    if fits(&once) {
        return Some(Cause::SecretNotDecoded);
    }
    fits(&decode_base64(bare(once.trim_ascii()))?).then_some(Cause::SecretDecodedTwice)
}

fn body_fault(body: &[u8], fits: &dyn Fn(&[u8]) -> bool) -> Option<Cause> {
    let without_end = |end: &[u8]| body.strip_suffix(end).is_some_and(fits);
    let with_end = |end: &[u8]| fits(&[body, end].concat());
    Some(if without_end(b"\n") || without_end(b"\r\n") || fits(body.trim_ascii_end()) {
        Cause::NewlineAdded
    } else if with_end(b"\n") || with_end(b"\r\n") {
        Cause::NewlineLost
    } else if fits(&with_line_ending(body, b"\n")) || fits(&with_line_ending(body, b"\r\n")) {
        Cause::LineEndings
    } else if fits(&[BOM, body].concat()) {
        Cause::BomStripped
    } else if body.strip_prefix(BOM).is_some_and(fits) {
        Cause::BomAdded
    } else if fits(latin1_to_utf8(body).as_bytes()) || utf8_to_latin1(body).is_some_and(|original| fits(&original)) {
        Cause::WrongCharset
    } else if was_reserialized(body, fits) {
        Cause::BodyReserialized
    } else {
        return None;
    })
}

type Unwrap = fn(&[u8]) -> Option<Vec<u8>>;

const WRAPPINGS: [(Cause, Unwrap); 11] = [
    (Cause::WrongCharset, wrappings::from_utf16),
    (Cause::BodyChunked, wrappings::from_chunks),
    (Cause::BodyQuoted, wrappings::unquoted),
    (Cause::BodyQuoted, |text| Some(wrappings::unescaped(text))),
    (Cause::BodyQuoted, wrappings::from_cell),
    (Cause::BodyQuoted, wrappings::from_html),
    (Cause::BodyQuoted, wrappings::from_capture),
    (Cause::BodyEncoded, wrappings::from_base64),
    (Cause::BodyEncoded, wrappings::from_hex),
    (Cause::BodyEncoded, wrappings::from_numbers),
    (Cause::BodyEncoded, wrappings::from_form),
];

/// Bounds the work on a body that many wrappings seem to fit. Each costs 1, and 1 more for each MiB.
const UNWRAP_BUDGET: usize = 48;

/// The outermost wrapping around the signed body, or around an object, which is then what the sender sent.
fn wrapping(body: &[u8], fits: &dyn Fn(&[u8]) -> bool) -> Option<Cause> {
    let is_object = |text: &[u8]| text.trim_ascii_start().starts_with(b"{") && json::check_json(text).is_ok();
    let was_object = is_object(body);
    let is_original = |inner: &[u8]| (!was_object && is_object(inner)) || fits(inner) || fits(inner.trim_ascii());
    let mut budget = UNWRAP_BUDGET;
    outermost(body, &is_original, &mut budget)
}

fn outermost(body: &[u8], is_original: &dyn Fn(&[u8]) -> bool, budget: &mut usize) -> Option<Cause> {
    let mut unwrapped = Vec::new();
    for (cause, unwrap) in WRAPPINGS {
        if let Some(inner) = unwrap(body).filter(|inner| !inner.is_empty() && inner.len() < body.len()) {
            *budget = budget.checked_sub(1 + (inner.len() >> 20))?;
            if is_original(&inner) {
                return Some(cause);
            }
            unwrapped.push((cause, inner));
        }
    }
    let found = unwrapped.iter().find(|(_, inner)| outermost(inner, is_original, budget).is_some());
    found.map(|(cause, _)| *cause)
}

/// What cannot be undone, and still shows in the body itself.
fn damage(body: &[u8]) -> Cause {
    match body.trim_ascii_start() {
        // gzip, also once it was read as text; zlib; Zstandard.
        [0x1f, 0x8b | 0xef | 0xc2, ..] | [0x78, 0x01 | 0x9c | 0xda, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            Cause::BodyCompressed
        }
        [] => Cause::BodyTruncated,
        [b'{' | b'[' | b'"' | b'\'', ..] => match json::check_json(body) {
            Err(_) if json::is_cut_short(body) => Cause::BodyTruncated,
            Err(_) => Cause::BodyNotJson,
            Ok(()) => Cause::Unknown,
        },
        _ => Cause::Unknown,
    }
}

fn latin1_to_utf8(body: &[u8]) -> String {
    body.iter().copied().map(char::from).collect()
}

/// Browsers and Windows mean Windows-1252 by "Latin-1", and it has these at 0x80 to 0x9F.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

fn utf8_to_latin1(body: &[u8]) -> Option<Vec<u8>> {
    let windows_byte =
        |letter| WINDOWS_1252.chars().zip(0x80..).find(|(known, _)| *known == letter).map(|(_, byte)| byte);
    str::from_utf8(body)
        .ok()?
        .chars()
        .map(|letter| u8::try_from(letter).ok().or_else(|| windows_byte(letter)))
        .collect()
}

fn was_reserialized(body: &[u8], fits: &dyn Fn(&[u8]) -> bool) -> bool {
    let Ok(text) = json::check_json(body).and(json::json_text(body)) else { return false };
    if canonical_json(text).is_ok_and(|canonical| fits(canonical.as_bytes())) {
        return true;
    }
    [text, &escape_non_ascii(text), &unescape_non_ascii(text)].into_iter().any(|spelling| {
        LAYOUTS.into_iter().any(|layout| {
            let original = relayout(spelling, layout);
            fits(original.as_bytes()) || fits((original + "\n").as_bytes())
        })
    })
}
