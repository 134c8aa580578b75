//! An endpoint's request, as far as it is the same for every event.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use http::{HeaderName, HeaderValue, Method, Request, Uri};
use http_body_util::Full;
use lacre::send::shared_key_bytes;
use lacre::{Code, UnixTime, Webhook};
use percent_encoding::percent_decode_str;

use super::fault::Fault;
use crate::vault::Secrets;
use crate::{Endpoint, Failure, Settings};

pub(crate) struct Destination {
    /// Less any login.
    pub url: String,
    uri: Result<Uri, Fault>,
    headers: Vec<(HeaderName, HeaderValue)>,
    /// Each with the end of its overlap in milliseconds.
    signers: Result<Vec<(Webhook, Option<u64>)>, Fault>,
}

impl Destination {
    pub fn new(endpoint: &Endpoint, secrets: &Secrets, settings: &Settings) -> Self {
        let (url, mut headers) = (endpoint.url_without_login(), Vec::new());
        // Checked again, since this process's policy may not be the one that admitted it.
        let parsed = settings
            .addresses
            .check_url(&endpoint.url)
            .map_err(|reason| Fault::Theirs(Failure::BlockedAddress, reason));
        headers.push((CONTENT_TYPE, HeaderValue::from_static("application/json")));
        headers.push((ACCEPT, HeaderValue::from_static("*/*")));
        headers.extend(settings.user_agent.parse().ok().map(|value| (USER_AGENT, value)));
        if let Ok(parsed) = &parsed
            && (!parsed.username().is_empty() || parsed.password().is_some())
        {
            let login = format!("{}:{}", parsed.username(), parsed.password().unwrap_or_default());
            let basic = format!("Basic {}", STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>()));
            headers.extend(basic.parse().ok().map(|value| (AUTHORIZATION, value)));
        }
        headers.extend(secrets.headers.iter().filter_map(|(name, value)| name.parse().ok().zip(value.parse().ok())));
        let unsendable =
            |_| Fault::Theirs(Failure::Connect, "the URL has a character that must be percent-encoded.".into());
        Self {
            uri: parsed.and_then(|_| url.parse().map_err(unsendable)),
            url,
            headers,
            signers: signers(endpoint, secrets),
        }
    }

    pub fn request(&self, event_id: &str, payload: Bytes, now: UnixTime) -> Result<Request<Full<Bytes>>, Fault> {
        let signers = self.signers.as_ref().map_err(Clone::clone)?.iter();
        let mut signers =
            signers.filter(|(_, until)| until.is_none_or(|until| now.millis() < until)).map(|(signer, _)| signer);
        let first =
            signers.next().ok_or_else(|| Fault::Theirs(Failure::Signing, "the endpoint has no secret.".into()))?;
        let mut headers = first.headers(event_id, now, &payload).map_err(cannot_sign)?;
        for signer in signers {
            let signature = signer.sign(event_id, now, &payload).map_err(cannot_sign)?;
            let all = [headers["webhook-signature"].as_bytes(), b" ", signature.as_bytes()].concat();
            headers.insert("webhook-signature", all.try_into().expect("signatures are ASCII"));
        }
        headers.reserve(self.headers.len() + 2);
        self.headers.iter().for_each(|(name, value)| drop(headers.insert(name, value.clone())));
        let mut request = Request::new(Full::new(payload));
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
            (Method::POST, self.uri.clone()?, headers);
        Ok(request)
    }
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
