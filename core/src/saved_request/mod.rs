//! An HTTP request as people save or paste one.

mod curl;
mod header_search;

use alloc::format;
use alloc::vec::Vec;

use self::header_search::Head;
use crate::json_cursor::member;
use crate::relayout::with_line_ending;
use crate::wrappings::{
    from_base64, from_capture, from_chunks, from_utf16, number_of, replaced, take_line, unescaped, unquoted,
};
use crate::{Code, Error, HEADER_NAMES, Headers, check_json};

/// What a capture says of a request.
///
/// ```
/// let pasted = "curl -H 'webhook-id: evt_1' -H 'webhook-timestamp: 1790000000' -H 'webhook-signature: v1,AA' -d '{}'";
/// let request = lacre::SavedRequest::parse(pasted.as_bytes())?;
/// assert_eq!((request.headers().timestamp()?.seconds(), &request.body[..]), (1790000000, &b"{}"[..]));
/// # Ok::<(), lacre::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct SavedRequest {
    /// The id, the timestamp and the signatures; empty where the capture has none.
    pub values: [Vec<u8>; 3],
    /// What `Content-Length` says.
    pub content_length: Option<usize>,
    /// As it was on the wire, as far as the headers tell. Empty if only headers were given.
    pub body: Vec<u8>,
}

impl SavedRequest {
    /// Reads a raw request, a `curl` command or a Lambda's event; or headers alone, as any language prints them.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        let text = plain_text(file);
        if text.is_empty() {
            return Err(unreadable("the request is empty."));
        }
        if let Some((head, body)) = curl::split(&text).or_else(|| split_json(&text)) {
            return Self::read(&Head::new(&head), body);
        }
        let mut body = &text[..];
        // `curl -v` starts each line with `>`.
        while !matches!(take_line(&mut body).trim_ascii(), b"" | b">") {}
        let head = Head::new(&text[..text.len() - body.len()]);
        let request = Self::read(&head, Vec::new());
        if !request.as_ref().is_ok_and(Self::is_whole) {
            // The empty line may be one among headers that were pasted alone.
            if let Some(headers) = Self::read(&Head::new(&text), Vec::new()).ok().filter(Self::is_whole) {
                return Ok(headers);
            }
        }
        let request = request?;
        let is_chunked = head.values("transfer-encoding").iter().any(|coding| coding.eq_ignore_ascii_case(b"chunked"));
        let body = match request.content_length {
            // Some tools join the chunks and keep the header.
            _ if is_chunked && body.first().is_some_and(u8::is_ascii_hexdigit) => from_chunks(body)
                .ok_or_else(|| unreadable("the chunked body is cut short, or a chunk's size is wrong."))?,
            Some(length) => fit_length(body, length),
            None => body.to_vec(),
        };
        Ok(Self { body, ..request })
    }

    /// For [`Webhook::verify`](crate::Webhook::verify).
    pub fn headers(&self) -> Headers<'_> {
        let [id, timestamp, signature] = &self.values;
        Headers::new(id, timestamp, signature)
    }

    /// The three values and the length, each on a line, then the body: how it reaches JavaScript.
    pub fn to_lines(&self) -> Vec<u8> {
        let [id, timestamp, signature] = self.values.each_ref().map(|value| replaced(value, &[("\n", " ")]));
        let length = self.content_length.map(|length| format!("{length}")).unwrap_or_default();
        [&id[..], &timestamp, &signature, length.as_bytes(), &self.body].join(&b'\n')
    }

    fn read(head: &Head, body: Vec<u8>) -> Result<Self, Error> {
        let content_length = head.values("content-length").first().and_then(|digits| number_of(digits, 10));
        let mut request = Self { values: Default::default(), content_length, body };
        for (value, [name, fallback]) in request.values.iter_mut().zip(HEADER_NAMES) {
            let found = Some(head.values(name)).filter(|found| !found.is_empty());
            let found = found.unwrap_or_else(|| head.values(fallback));
            if found.len() > 1 && !name.ends_with("signature") {
                return Err(unreadable(&format!("{name} is there twice, with two values. Give one request.")));
            }
            if found.is_empty() && head.mentions(name) && !head.has_header_lines() {
                return Err(unreadable(&format!("the value of {name} cannot be made out. Write it as `{name}: …`.")));
            }
            *value = found.join(&b' ');
        }
        if request.values.iter().all(Vec::is_empty) && !head.has_header_lines() {
            return Err(unreadable(
                "no webhook header can be made out. Give a raw HTTP request, a curl command, or headers as `name: value`.",
            ));
        }
        Ok(request)
    }

    fn is_whole(&self) -> bool {
        !self.values.iter().any(Vec::is_empty)
    }
}

/// In UTF-8 with lines that end in LF or CRLF, and not as the string that a log made of it.
fn plain_text(file: &[u8]) -> Vec<u8> {
    let decoded = from_utf16(file);
    let text = decoded.as_deref().unwrap_or(file);
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii_start();
    if text.trim_ascii_end().contains(&b'\n') {
        return text.to_vec();
    }
    let is_logged = |inner: &Vec<u8>| inner.windows(2).any(|pair| pair == b"\\n");
    match unquoted(text).filter(is_logged) {
        Some(inner) => unescaped(&inner),
        None => replaced(text, &[("\r\n", "\n"), ("\r", "\n")]),
    }
}

/// The headers and the body of a request that a host gave as JSON.
fn split_json(text: &[u8]) -> Option<(Vec<u8>, Vec<u8>)> {
    let json = check_json(text).ok().and(str::from_utf8(text).ok())?;
    let head = [member(json, "headers"), member(json, "multiValueHeaders")].concat();
    let body = from_capture(text).unwrap_or_default();
    let decoded = from_base64(&body).filter(|_| member(json, "isBase64Encoded") == "true");
    (!head.is_empty()).then(|| (head.into_bytes(), decoded.unwrap_or(body)))
}

/// Undoes what saving did to the body, where `Content-Length` shows what that was. Otherwise the body
/// is left for the diagnosis to explain.
fn fit_length(saved: &[u8], length: usize) -> Vec<u8> {
    let trimmed = saved.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).collect::<Vec<_>>().join(&b'\n');
    let spellings = [saved.to_vec(), with_line_ending(saved, b"\n"), with_line_ending(saved, b"\r\n"), trimmed];
    let fitted = spellings
        .iter()
        .find_map(|body| body.split_at_checked(length).filter(|(_, excess)| excess.trim_ascii().is_empty()));
    fitted.map_or(saved, |(body, _)| body).to_vec()
}

fn unreadable(why: &str) -> Error {
    Error::new(Code::HeaderInvalid, format!("this cannot be read as a request: {why}"))
}
