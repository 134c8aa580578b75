use alloc::borrow::Cow;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt;

use serde::Deserialize;

use crate::envelope::Fields;
use crate::headers::{self, Parsed};
use crate::key::{Content, Key};
use crate::{Body, Builder, Code, Error, Event, Headers, Secret, UnixTime, json, time};

/// The keys of one endpoint. Make it once and share it: it is cheap to use from any thread.
#[derive(Clone)]
pub struct Webhook {
    /// Never empty.
    pub(crate) keys: Vec<Key>,
    pub(crate) tolerance: u64,
}

impl Webhook {
    /// From one secret, with the default options.
    pub fn new<'a>(secret: impl Into<Secret<'a>>) -> Result<Self, Error> {
        Self::builder().build([secret])
    }

    /// For several secrets, or options.
    pub fn builder<'a>() -> Builder<'a> {
        Builder::default()
    }

    /// Checks the headers, then the time, then the signature.
    ///
    /// ```
    /// # use std::time::{Duration, SystemTime};
    /// # let webhook = lacre::Webhook::new("whsec_c2VsbyBkZSBjZXJhIHZlcm1lbGhhIDE3ODk=")?;
    /// let an_hour_ago = SystemTime::now() - Duration::from_secs(3600);
    /// let headers = webhook.headers("msg_1", an_hour_ago, "{}")?;
    ///
    /// let replayed = webhook.verify("{}", &headers, SystemTime::now());
    /// assert_eq!(replayed.unwrap_err().code(), lacre::Code::TimestampTooOld);
    /// # Ok::<(), lacre::Error>(())
    /// ```
    pub fn verify<'a, B: AsRef<[u8]> + ?Sized>(
        &self,
        body: &'a B,
        headers: impl Into<Headers<'a>>,
        now: impl Into<UnixTime>,
    ) -> Result<Verified<'a>, Error> {
        let (body, headers) = (body.as_ref(), headers.into());
        let sent_at = self.authenticate(&body, &headers, now.into())?;
        Ok(Verified::new(headers, sent_at, body))
    }

    /// As [`verify`](Self::verify), for a body that is not in one piece. Gives the time of signing.
    pub fn authenticate(&self, body: &dyn Body, headers: &Headers, now: UnixTime) -> Result<UnixTime, Error> {
        let headers = self.recent(headers, now)?;
        if self.signed(body, &headers) { Ok(UnixTime::from_seconds(headers.seconds)) } else { Err(mismatch()) }
    }

    #[inline]
    pub(crate) fn recent<'a>(&self, headers: &'a Headers, now: UnixTime) -> Result<Parsed<'a>, Error> {
        let headers = headers.parse()?;
        time::check_window(headers.seconds, now, self.tolerance)?;
        Ok(headers)
    }

    pub(crate) fn signed(&self, body: &dyn Body, headers: &Parsed) -> bool {
        let content = Content { id: headers.id, timestamp: headers.timestamp, body };
        self.keys.iter().any(|key| key.signed(content, headers.signature))
    }

    /// The value of `webhook-signature`: one entry for each key.
    pub fn sign(&self, id: &str, at: impl Into<UnixTime>, body: impl AsRef<[u8]>) -> Result<String, Error> {
        self.sign_pieces(id, at.into(), &body)
    }

    /// As [`sign`](Self::sign), for a body that is not in one piece.
    pub fn sign_pieces(&self, id: &str, at: UnixTime, body: &dyn Body) -> Result<String, Error> {
        headers::check_sendable(id)?;
        let timestamp = at.seconds().to_string();
        let mut signature = String::with_capacity(48);
        for key in &self.keys {
            key.sign(Content { id, timestamp: timestamp.as_bytes(), body }, &mut signature)?;
        }
        Ok(signature)
    }

    /// The value of `webhook-challenge-response` for a `webhook-challenge`, from the first key.
    pub fn challenge_response(&self, challenge: impl AsRef<[u8]>) -> Result<String, Error> {
        match challenge.as_ref().trim_ascii() {
            [] => Err(Error::new(Code::HeaderMissing, "webhook-challenge is absent or blank.")),
            challenge => self.keys[0].challenge_response(challenge),
        }
    }
}

pub(crate) fn mismatch() -> Error {
    let message = "no signature matches. Check that the secret is this endpoint's, and that the \
                   body is the bytes as received. diagnose() tries the usual mistakes.";
    Error::new(Code::SignatureMismatch, message)
}

impl fmt::Debug for Webhook {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Webhook").field("tolerance", &self.tolerance).finish_non_exhaustive()
    }
}

/// A message whose signature and timestamp were checked. Only [`Webhook::verify`] makes one.
#[derive(Clone)]
pub struct Verified<'a> {
    id: Cow<'a, str>,
    sent_at: UnixTime,
    body: &'a [u8],
}

impl<'a> Verified<'a> {
    pub(crate) fn new(headers: Headers<'a>, sent_at: UnixTime, body: &'a [u8]) -> Self {
        Self { id: headers.into_id(), sent_at, body }
    }

    /// The `webhook-id`, which is the same on every attempt: the key to deduplicate by.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// When this attempt was signed.
    pub fn sent_at(&self) -> UnixTime {
        self.sent_at
    }

    /// The signed bytes.
    pub fn body(&self) -> &'a [u8] {
        self.body
    }

    /// The body as any type. An empty body reads as `null`.
    pub fn json<T: Deserialize<'a>>(&self) -> Result<T, Error> {
        json::parse_json(self.body)
    }

    /// The body as a Chargefy event, whose id must be the header's.
    pub fn event(&self) -> Result<Event<'a>, Error> {
        Event::check(&Fields::read(self.body)?, Some(&self.id))
    }

    pub(crate) fn into_id(self) -> Cow<'a, str> {
        self.id
    }
}

impl fmt::Debug for Verified<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Verified").field("id", &self.id).field("sent_at", &self.sent_at).finish_non_exhaustive()
    }
}
