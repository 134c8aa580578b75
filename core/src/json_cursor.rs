//! Steps through JSON without building values.
//!
//! serde_json checks each value but a plain string, and this walks the punctuation. Letting serde_json
//! walk too would link its float parser and printer: a quarter of the WebAssembly.

use alloc::borrow::Cow;
use alloc::string::String;

use serde::de::IgnoredAny;

use crate::{Error, why_not_json};

pub(crate) struct Cursor<'a> {
    whole: &'a str,
    /// A byte offset, since slicing text at each token would check for a letter's boundary.
    at: usize,
}

/// Reads one member or item. It gets the name; none in an array, or if that is not valid Unicode.
type Visit<'v, 'a> = &'v mut dyn FnMut(&mut Cursor<'a>, Option<Cow<'a, str>>) -> Result<(), Error>;

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { whole: text, at: 0 }
    }

    /// The first byte of the next token.
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.whole.as_bytes().get(self.at).copied() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                first => return first,
            }
        }
    }

    /// Checks the next value, and gives its text.
    pub fn value(&mut self) -> Result<&'a str, Error> {
        if let Some(string) = self.plain_string() {
            return Ok(string);
        }
        let mut values = serde_json::Deserializer::from_str(&self.whole[self.at..]).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { return Err(self.fault()) };
        Ok(self.take(values.byte_offset()))
    }

    /// As [`value`](Self::value), but `visit` reads the members if it is an object.
    pub fn members(&mut self, visit: Visit<'_, 'a>) -> Result<&'a str, Error> {
        if self.peek() == Some(b'{') { self.container(visit) } else { self.value() }
    }

    /// Walks the object or array that [`peek`](Self::peek) has just seen.
    pub fn container(&mut self, visit: Visit<'_, 'a>) -> Result<&'a str, Error> {
        let start = self.at;
        let is_object = self.eat(b'{');
        if !is_object {
            self.expect(b'[')?;
        }
        let close = if is_object { b'}' } else { b']' };
        let mut has_more = self.peek() != Some(close);
        while has_more {
            let name = if is_object { self.name()? } else { None };
            visit(self, name)?;
            has_more = self.eat(b',');
        }
        self.expect(close)?;
        Ok(&self.whole[start..self.at])
    }

    pub fn finish(mut self) -> Result<(), Error> {
        self.peek().map_or(Ok(()), |_| Err(self.fault()))
    }

    fn name(&mut self) -> Result<Option<Cow<'a, str>>, Error> {
        let name = match self.plain_string() {
            Some(string) => Some(Cow::Borrowed(&string[1..string.len() - 1])),
            None if self.peek() == Some(b'"') => as_text(self.value()?),
            None => return Err(self.fault()),
        };
        self.expect(b':').map(|()| name)
    }

    /// The next value, if it is a string with no escape, as most are. Starting serde_json costs more.
    #[cfg_attr(feature = "std", inline(always))]
    fn plain_string(&mut self) -> Option<&'a str> {
        self.peek().filter(|&first| first == b'"')?;
        let inside = &self.whole.as_bytes()[self.at + 1..];
        let length = plain_run(inside);
        (inside.get(length) == Some(&b'"')).then(|| self.take(length + 2))
    }

    fn take(&mut self, length: usize) -> &'a str {
        self.at += length;
        &self.whole[self.at - length..self.at]
    }

    fn eat(&mut self, token: u8) -> bool {
        let found = self.peek() == Some(token);
        self.at += usize::from(found);
        found
    }

    fn expect(&mut self, token: u8) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.fault()) }
    }

    #[cold]
    fn fault(&self) -> Error {
        why_not_json(self.whole.as_bytes())
    }
}

/// Visits each member of an object, or each item of an array with an empty name, up to any fault.
pub(crate) fn each_child<'a>(json: &'a str, visit: &mut dyn FnMut(&str, &'a str)) {
    let mut cursor = Cursor::new(json);
    if matches!(cursor.peek(), Some(b'{' | b'[')) {
        _ = cursor.container(&mut |cursor, name| cursor.value().map(|value| visit(&name.unwrap_or_default(), value)));
    }
}

/// The text of an object's member; empty if there is none.
pub(crate) fn member<'a>(object: &'a str, wanted: &str) -> &'a str {
    let mut found = "";
    each_child(object, &mut |name, value| found = if name == wanted { value } else { found });
    found
}

/// How many bytes a string holds as they are, before a quote, a backslash or a control character.
pub(crate) fn plain_run(text: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    // Sets the top bit of the first byte below `bound`; those after it may be wrong.
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, tail) = text.as_chunks();
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let stops = below(word, b' ') | equal(word, b'"') | equal(word, b'\\');
        if stops != 0 {
            return 8 * index + stops.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|byte| !matches!(byte, ..b' ' | b'"' | b'\\')).count()
}

/// What a checked value says, if it is a string and valid Unicode.
#[cfg_attr(feature = "std", inline)]
pub(crate) fn as_text(value: &str) -> Option<Cow<'_, str>> {
    let inner = value.strip_prefix('"')?.strip_suffix('"')?;
    // With no early exit, the compiler looks at many bytes at once.
    let has_escape = inner.bytes().fold(false, |found, byte| found | (byte == b'\\'));
    if has_escape { unescape(inner).map(Cow::Owned) } else { Some(Cow::Borrowed(inner)) }
}

#[cold]
fn unescape(inner: &str) -> Option<String> {
    let mut units = inner.encode_utf16();
    let unescaped = core::iter::from_fn(|| {
        let unit = units.next()?;
        if unit != u16::from(b'\\') {
            return Some(unit);
        }
        Some(match units.next()? as u8 {
            b'u' => {
                (0..4).try_fold(0, |sum, _| Some(sum * 16 + char::from(units.next()? as u8).to_digit(16)? as u16))?
            }
            b'b' => 0x08,
            b't' => 0x09,
            b'n' => 0x0a,
            b'f' => 0x0c,
            b'r' => 0x0d,
            itself => itself.into(),
        })
    });
    char::decode_utf16(unescaped).collect::<Result<_, _>>().ok()
}
