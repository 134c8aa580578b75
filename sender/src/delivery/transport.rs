//! One signed POST.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use bytes::Bytes;
use http::HeaderValue;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use lacre::send::Response;
use lacre::{Code, UnixTime};
use reqwest::{Certificate, Client, redirect, retry};

use super::failure::{Failure, classify, root_cause};
use super::guard::Guard;
use crate::routing::Target;
use crate::{AddressPolicy, Error, Result, Settings};

const KEPT_BYTES: usize = 4096;

/// What came of an attempt.
pub(crate) struct Exchange {
    pub began: UnixTime,
    pub duration: Duration,
    pub response: Response,
    pub body: Vec<u8>,
    pub failure: Option<(Failure, String)>,
}

pub(super) struct Transport {
    /// Two, since an address that is public may be dialled only over TLS.
    plain: Client,
    encrypted: Client,
    addresses: AddressPolicy,
    timeout: Duration,
}

impl Transport {
    pub fn new(settings: &Settings) -> Result<Self> {
        let roots = Certificate::from_pem_bundle(&settings.extra_roots).ok();
        let roots = roots.filter(|roots| !roots.is_empty() || settings.extra_roots.is_empty());
        let roots = roots.ok_or_else(|| Error::Setup("the CA file holds no PEM certificate".into()))?;
        let builder = |is_encrypted| {
            let guard =
                Guard { resolver: settings.resolver.clone(), addresses: settings.addresses.clone(), is_encrypted };
            // A proxy or a redirect would dial an address that the guard never saw.
            Client::builder()
                .no_proxy()
                .redirect(redirect::Policy::none())
                .retry(retry::never())
                .dns_resolver(Arc::new(guard))
                .user_agent(&settings.user_agent)
                // Below the five seconds after which Node and uvicorn hang up, to not reuse a dying connection.
                .pool_idle_timeout(Duration::from_secs(4))
        };
        let unusable = |error: reqwest::Error| Error::Setup(format!("cannot set up TLS: {}", root_cause(&error)));
        Ok(Self {
            plain: builder(false).tls_certs_only([]).build().map_err(unusable)?,
            encrypted: builder(true).tls_certs_merge(roots).build().map_err(unusable)?,
            addresses: settings.addresses.clone(),
            timeout: settings.timeout,
        })
    }

    pub async fn send(&self, target: &Target, event_id: &str, payload: Bytes, now: UnixTime) -> Exchange {
        let began = Instant::now();
        let mut exchange = Exchange {
            began: now,
            duration: Duration::ZERO,
            response: Response::default(),
            body: Vec::new(),
            failure: None,
        };
        let result = tokio::time::timeout(self.timeout, self.post(target, event_id, payload, &mut exchange)).await;
        let result = result.unwrap_or_else(|_| Err((Failure::Timeout, format!("no answer in {:?}.", self.timeout))));
        // Once the status has come, the endpoint has spoken, whatever becomes of the body.
        exchange.failure = result.err().filter(|_| exchange.response.status.is_none());
        exchange.duration = began.elapsed();
        exchange
    }

    async fn post(
        &self,
        target: &Target,
        event_id: &str,
        payload: Bytes,
        exchange: &mut Exchange,
    ) -> Result<(), (Failure, String)> {
        let now = exchange.began;
        let mut headers =
            target.signer(now).and_then(|signer| signer.headers(event_id, now, &payload)).map_err(|error| {
                let legacy =
                    "the secret is a retired chargefy_whs_ one. Rotate it, then recover the endpoint's deliveries.";
                (Failure::Signing, if error.code() == Code::SecretLegacy { legacy } else { error.message() }.to_owned())
            })?;
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let url = target.url(&self.addresses).map_err(|reason| (Failure::BlockedAddress, reason))?;
        let client = if url.scheme() == "https" { &self.encrypted } else { &self.plain };

        let mut response =
            client.post(url).headers(headers).body(payload).send().await.map_err(|error| classify(&error))?;
        let retry_after = response.headers().get(RETRY_AFTER).and_then(|value| wait_asked(value.to_str().ok()?, now));
        exchange.response = Response { status: Some(response.status().as_u16()), retry_after };
        while exchange.body.len() < KEPT_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            exchange.body.extend_from_slice(&chunk[..chunk.len().min(KEPT_BYTES - exchange.body.len())]);
        }
        Ok(())
    }
}

/// `Retry-After` is seconds or a date.
fn wait_asked(value: &str, now: UnixTime) -> Option<Duration> {
    let value = value.trim();
    if !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(Duration::from_secs(value.parse().unwrap_or(u64::MAX)));
    }
    httpdate::parse_http_date(value)
        .ok()?
        .duration_since(SystemTime::UNIX_EPOCH + Duration::from_millis(now.millis()))
        .ok()
}
