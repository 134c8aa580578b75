//! Finding the mistake behind a refusal, by undoing each usual one in turn.

use alloc::borrow::ToOwned;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::headers::Parsed;
use crate::key::{Content, Key, SharedKey};
use crate::relayout::{LAYOUTS, relayout, unescape_non_ascii, with_line_ending};
use crate::secret::decode_base64;
use crate::{Headers, UnixTime, Webhook, canonical_json, escape_non_ascii, json, time};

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
        "The body was converted with the wrong character set (Latin-1 against UTF-8). Read it as bytes.";
    BodyReserialized = "body_reserialized",
        "The body was parsed and re-serialised. Verify the raw bytes, before any JSON parser runs.";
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
        let (cause, fault) = match headers.into().parse() {
            Err(error) => (Cause::BadHeaders, Some(error)),
            Ok(headers) => {
                let skew = time::check_window(headers.seconds, now.into(), self.tolerance).err();
                match self.signature_fault(body, &headers) {
                    Cause::None if skew.is_some() => (Cause::ClockSkew, skew),
                    cause => (cause, skew),
                }
            }
        };
        let mut message = cause.explanation().to_owned();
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
        secret_fault.or_else(|| body_fault(body, &|original| self.signed(&original, headers))).unwrap_or(Cause::Unknown)
    }
}

/// The configured reading has already failed, so a reading that fits here is another one.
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
