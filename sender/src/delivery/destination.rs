//! An endpoint's request, as far as it is the same for every event.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HOST, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use lacre::send::shared_key_bytes;
use lacre::{Code, UnixTime, Webhook};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::fault::Fault;
use crate::vault::Secrets;
use crate::{Endpoint, Failure, Settings};

pub(crate) struct Destination {
    /// Less any login.
    pub url: String,
    address: Result<Address, Fault>,
    /// Each with the end of its overlap in milliseconds.
    signers: Result<Vec<(Webhook, Option<u64>)>, Fault>,
}

pub(super) struct Address {
    pub uri: Uri,
    /// The scheme, host and port, which say who may share a connection.
    pub origin: Arc<str>,
    /// The request's line, and the headers that do not depend on the event.
    head: Vec<u8>,
}

impl Destination {
    pub fn new(endpoint: &Endpoint, secrets: &Secrets, settings: &Settings) -> Self {
        // Checked again, since this process's policy may not be the one that admitted it.
        let parsed = settings.addresses.check_url(&endpoint.url);
        let parsed = parsed.map_err(|reason| Fault::Theirs(Failure::BlockedAddress, reason));
        let url = endpoint.url_without_login();
        let address = parsed.and_then(|parsed| Address::new(&url, &parsed, headers(&parsed, secrets, settings)));
        Self { url, address, signers: signers(endpoint, secrets) }
    }

    pub(super) fn address(&self) -> Result<&Address, Fault> {
        self.address.as_ref().map_err(Clone::clone)
    }

    /// All of the request that comes before the payload.
    pub(super) fn request_head(&self, event_id: &str, payload: &[u8], now: UnixTime) -> Result<Vec<u8>, Fault> {
        let signers = self.signers.as_ref().map_err(Clone::clone)?.iter();
        let signers = signers.filter(|(_, until)| until.is_none_or(|until| now.millis() < until));
        let signatures: Result<Vec<_>, _> = signers.map(|(signer, _)| signer.sign(event_id, now, payload)).collect();
        let signatures = signatures.map_err(cannot_sign)?.join(" ");
        if signatures.is_empty() {
            return Err(Fault::Theirs(Failure::Signing, "the endpoint has no secret.".into()));
        }
        let (seconds, length) = (now.seconds(), payload.len());
        let rest = format!(
            "webhook-id: {event_id}\r\nwebhook-timestamp: {seconds}\r\nwebhook-signature: {signatures}\r\n\
             content-length: {length}\r\n\r\n"
        );
        Ok([&self.address()?.head, rest.as_bytes()].concat())
    }
}

impl Address {
    /// `Uri` and `HeaderMap` cannot hold a line break, so nothing that a merchant typed can start a line here.
    fn new(url: &str, parsed: &Url, headers: HeaderMap) -> Result<Self, Fault> {
        let unsendable = "the URL has a character that must be percent-encoded.";
        let uri: Uri = url.parse().map_err(|_| Fault::Theirs(Failure::Connect, unsendable.into()))?;
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let mut head = format!("POST {}{query} HTTP/1.1\r\n", uri.path()).into_bytes();
        for (name, value) in &headers {
            head.extend([name.as_ref(), &b": "[..], value.as_bytes(), b"\r\n"].concat());
        }
        Ok(Self { uri, origin: parsed.origin().ascii_serialization().into(), head })
    }
}

fn headers(url: &Url, secrets: &Secrets, settings: &Settings) -> HeaderMap {
    let login = (!url.username().is_empty() || url.password().is_some()).then(|| {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        format!("Basic {}", STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>()))
    });
    let ours = [
        (HOST, &url[Position::BeforeHost..Position::AfterPort]),
        (CONTENT_TYPE, "application/json"),
        (ACCEPT, "*/*"),
        (USER_AGENT, &settings.user_agent),
    ];
    let theirs =
        secrets.headers.iter().filter_map(|(name, value)| Some((name.parse::<HeaderName>().ok()?, &value[..])));
    let mut headers = HeaderMap::new();
    for (name, value) in ours.into_iter().chain(login.as_deref().map(|login| (AUTHORIZATION, login))).chain(theirs) {
        if let Ok(value) = HeaderValue::from_str(value) {
            headers.insert(name, value);
        }
    }
    headers
}

/// An Ed25519 key signs twice, since some verifiers take only `v1a` and others only `v2a`.
fn signers(endpoint: &Endpoint, secrets: &Secrets) -> Result<Vec<(Webhook, Option<u64>)>, Fault> {
    let mut signers = Vec::new();
    for (secret, until) in &secrets.signing {
        signers.push((Webhook::new(secret.as_str()).map_err(cannot_sign)?, *until));
        if shared_key_bytes(secret).is_none() {
            signers.push((
                Webhook::builder().endpoint_id(&endpoint.id).build([secret.as_str()]).map_err(cannot_sign)?,
                *until,
            ));
        }
    }
    Ok(signers)
}

fn cannot_sign(error: lacre::Error) -> Fault {
    let legacy = "the secret is a retired chargefy_whs_ one. Rotate it, then recover the endpoint's deliveries.";
    Fault::Theirs(
        Failure::Signing,
        if error.code() == Code::SecretLegacy { legacy } else { error.message() }.to_owned(),
    )
}
