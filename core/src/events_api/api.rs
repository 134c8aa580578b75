//! One request to an events API: where it goes, and whether to send it again.

use alloc::format;
use alloc::string::String;

use crate::json_cursor::{as_text, member};
use crate::{Code, Error, json_text, unquote};

/// For one request to the API.
pub const TIMEOUT_SECONDS: u32 = 30;

/// The header whose value the API's support asks for.
pub const REQUEST_ID_HEADER: &str = "x-request-id";

const MAX_RATE_LIMIT_WAITS: u32 = 10;
const RATE_LIMIT_WAIT_MILLIS: u32 = 5000;
const MAX_FAULT_WAITS: u32 = 3;
const FIRST_FAULT_WAIT_MILLIS: u32 = 500;
const MAX_RETRY_AFTER_SECONDS: u32 = 300;
const MAX_QUOTED_BYTES: usize = 300;

/// A shorter key is a placeholder such as `test`, and is not looked for, as an ordinary message could contain it.
const SHORTEST_KEY: usize = 8;

/// An API's address and credentials.
#[derive(Clone)]
pub struct EventsApi {
    root: String,
    query: String,
    key: String,
    organization: String,
    rate_limit_waits: u32,
    fault_waits: u32,
}

/// What came back. Follow no redirect: the key is for the API's address alone.
#[derive(Clone, Copy, Default)]
pub struct Answer<'a> {
    /// 0 if no whole answer came.
    pub status: u16,
    /// The `Retry-After` header, or empty.
    pub retry_after: &'a str,
    /// The [`REQUEST_ID_HEADER`], or empty.
    pub request_id: &'a str,
    /// The whole body.
    pub body: &'a [u8],
}

impl EventsApi {
    /// `url` may end in `/v1` or `/v1/events`. `organization` is for a platform's or an operator's key.
    pub fn new(url: &str, key: &str, organization: Option<&str>) -> Result<Self, Error> {
        let url = token(url, "url")?;
        let (place, query) = url.split_at(url.bytes().position(|byte| byte == b'?').unwrap_or(url.len()));
        let after = |scheme: &str| {
            place
                .as_bytes()
                .split_at_checked(scheme.len())
                .filter(|(start, _)| start.eq_ignore_ascii_case(scheme.as_bytes()))
        };
        let host = after("https://").or(after("http://")).and_then(|(_, rest)| rest.split(|&byte| byte == b'/').next());
        // HTTP clients quote a password in their errors.
        if host.is_none_or(|host| host.is_empty() || host.contains(&b'@')) {
            return Err(Error::new(Code::OptionInvalid, "url must be the API's http(s) address, with no login."));
        }
        let root = ["/", "/v1/events", "/v1"].iter().fold(place, |root, end| root.strip_suffix(end).unwrap_or(root));
        Ok(Self {
            root: root.into(),
            query: query.get(1..).map(|query| format!("&{query}")).unwrap_or_default(),
            key: token(key, "the API key")?.into(),
            organization: organization.map_or(Ok(""), |id| token(id, "organization"))?.into(),
            rate_limit_waits: 0,
            fault_waits: 0,
        })
    }

    /// The headers of every request.
    pub fn headers(&self) -> impl Iterator<Item = (&'static str, String)> {
        let organization = (!self.organization.is_empty()).then(|| ("organization", self.organization.clone()));
        [("authorization", format!("Bearer {}", self.key))].into_iter().chain(organization)
    }

    pub(super) fn events_url(&self, query: &str) -> String {
        format!("{}/v1/events?{query}{}", self.root, self.query)
    }

    pub(super) fn endpoint_url(&self, id: &str) -> String {
        format!("{}/v1/webhook-endpoints/{}", self.root, percent_encoded(id))
    }

    /// How many milliseconds to wait before the same request is sent again; none if this answer stands.
    pub(super) fn wait_after(&mut self, answer: &Answer) -> Result<Option<u32>, Error> {
        if !answer.is_transient() {
            (self.rate_limit_waits, self.fault_waits) = (0, 0);
            return Ok(None);
        }
        let (usual, waits, most) = match answer.status {
            429 => (RATE_LIMIT_WAIT_MILLIS, &mut self.rate_limit_waits, MAX_RATE_LIMIT_WAITS),
            _ => (FIRST_FAULT_WAIT_MILLIS << self.fault_waits, &mut self.fault_waits, MAX_FAULT_WAITS),
        };
        if *waits == most {
            return Err(self.failure(answer, "Try again later."));
        }
        *waits += 1;
        let asked = answer.retry_after.trim_ascii().parse::<u64>().ok();
        Ok(Some(asked.map_or(usual, |seconds| seconds.min(MAX_RETRY_AFTER_SECONDS.into()) as u32 * 1000)))
    }

    /// The API's own message if it gave one, and else the `cure`.
    pub(super) fn failure(&self, answer: &Answer, cure: &str) -> Error {
        if answer.status == 0 {
            return Error::new(Code::ApiFailed, "the events API could not be reached.");
        }
        let message = as_text(member(member(answer.text(), "error"), "message"));
        let reason = message.as_deref().and_then(|message| self.quotable(message)).unwrap_or(cure);
        let request = self.quotable(answer.request_id).map(|id| format!(" to request {id}")).unwrap_or_default();
        Error::new(Code::ApiFailed, format!("the events API answered {}{request}. {reason}", u64::from(answer.status)))
    }

    /// Errors are logged, so they take one short line that does not repeat the key.
    fn quotable<'a>(&self, text: &'a str) -> Option<&'a str> {
        let line = text.bytes().take(MAX_QUOTED_BYTES).take_while(|&byte| byte >= b' ').count();
        let has_key = self.key.len() >= SHORTEST_KEY
            && text.as_bytes().windows(self.key.len()).any(|part| part == self.key.as_bytes());
        text.get(..text.floor_char_boundary(line)).filter(|line| !line.is_empty() && !has_key)
    }
}

impl<'a> Answer<'a> {
    /// From a response's parts.
    #[cfg(feature = "std")]
    pub fn from_http(status: http::StatusCode, headers: &'a http::HeaderMap, body: &'a [u8]) -> Self {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        Self {
            status: status.as_u16(),
            retry_after: header("retry-after"),
            request_id: header(REQUEST_ID_HEADER),
            body,
        }
    }

    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self.status, 0 | 408 | 429 | 500..)
    }

    pub(super) fn text(&self) -> &'a str {
        json_text(self.body).unwrap_or_default()
    }
}

/// A setting as people type it, fit for a header or a URL.
pub(super) fn token<'a>(text: &'a str, name: &str) -> Result<&'a str, Error> {
    let text = unquote(text);
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::new(Code::OptionInvalid, format!("{name} must be set, in ASCII with no spaces.")));
    }
    Ok(text)
}

pub(super) fn percent_encoded(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-') {
            encoded.push(byte.into());
        } else {
            let digit = |value: u8| char::from(b"0123456789ABCDEF"[usize::from(value)]);
            encoded.extend(['%', digit(byte >> 4), digit(byte & 15)]);
        }
    }
    encoded
}
