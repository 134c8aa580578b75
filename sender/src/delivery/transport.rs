//! One signed POST. It follows no redirect and uses no proxy, which would dial an address that the guard never saw.

use std::time::{Duration, Instant};

use bytes::Bytes;
use http::header::RETRY_AFTER;
use http::uri::Scheme;
use http_body_util::{BodyExt, Full};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use lacre::UnixTime;
use lacre::send::Response;
use tokio::sync::Semaphore;

use super::destination::Destination;
use super::fault::{Fault, classify};
use super::guard::Guard;
use super::retry_after::wait_asked;
use super::tls::tls_config;
use crate::model::attempt::KEPT_RESPONSE_BYTES;
use crate::{Failure, Result, Settings};

const MAX_RESPONSE_HEAD_BYTES: usize = 64 * 1024;
const LARGE_PAYLOAD_BYTES: usize = 128 * 1024;

/// Signing a large payload holds a runtime thread. With many ready at once, every other organization's
/// work would queue behind them all, so they wait here instead, outside the runtime's queue.
static LARGE_SIGNINGS: Semaphore = Semaphore::const_new(1);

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
    plain: Client<HttpConnector<Guard>, Full<Bytes>>,
    encrypted: Client<HttpsConnector<HttpConnector<Guard>>, Full<Bytes>>,
    timeout: Duration,
}

impl Transport {
    pub fn new(settings: &Settings) -> Result<Self> {
        let connector = |is_encrypted| {
            let guard =
                Guard { resolver: settings.resolver.clone(), addresses: settings.addresses.clone(), is_encrypted };
            let mut connector = HttpConnector::new_with_resolver(guard);
            connector.enforce_http(!is_encrypted);
            connector.set_nodelay(true);
            // Shared among a host's addresses, so that one that is silent leaves time for the next.
            connector.set_connect_timeout(Some(settings.timeout + Duration::from_secs(1)));
            connector
        };
        let mut builder = Client::builder(TokioExecutor::new());
        builder
            .pool_timer(TokioTimer::new())
            // Below the five seconds after which Node and uvicorn hang up, to not reuse a dying connection.
            .pool_idle_timeout(Duration::from_secs(4))
            // A payload is then sent from where it is, and not copied for each connection.
            .http1_writev(true)
            .http1_max_buf_size(MAX_RESPONSE_HEAD_BYTES)
            // An endpoint that answered 200 has the event, however untidy its headers are.
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true);
        let encrypted = HttpsConnector::from((connector(true), tls_config(&settings.extra_roots)?));
        Ok(Self {
            plain: builder.build(connector(false)),
            encrypted: builder.build(encrypted),
            timeout: settings.timeout,
        })
    }

    /// The error is a fault of the sender's own, for which the endpoint is not to blame.
    pub async fn send(
        &self,
        to: &Destination,
        event_id: &str,
        payload: Bytes,
        now: UnixTime,
    ) -> Result<Exchange, String> {
        if payload.len() > LARGE_PAYLOAD_BYTES {
            let _turn = LARGE_SIGNINGS.acquire().await;
            tokio::task::yield_now().await;
        }
        let (began, response) = (Instant::now(), Response::default());
        let mut exchange = Exchange { began: now, duration: Duration::ZERO, response, body: Vec::new(), failure: None };
        let result = tokio::time::timeout(self.timeout, self.post(to, event_id, payload, &mut exchange)).await;
        let timed_out = |_| Err(Fault::Theirs(Failure::Timeout, format!("no answer in {:?}.", self.timeout)));
        // Once the status has come, the endpoint has spoken, whatever becomes of the body.
        exchange.failure = match result.unwrap_or_else(timed_out).err().filter(|_| exchange.response.status.is_none()) {
            Some(Fault::Ours(reason)) => return Err(reason),
            Some(Fault::Theirs(failure, message)) => Some((failure, message)),
            None => None,
        };
        exchange.duration = began.elapsed();
        Ok(exchange)
    }

    async fn post(
        &self,
        to: &Destination,
        event_id: &str,
        payload: Bytes,
        exchange: &mut Exchange,
    ) -> Result<(), Fault> {
        let answer = {
            let request = to.request(event_id, payload, exchange.began)?;
            let is_encrypted = request.uri().scheme() == Some(&Scheme::HTTPS);
            if is_encrypted { self.encrypted.request(request) } else { self.plain.request(request) }
        };
        let mut body = {
            let (head, body) = answer.await.map_err(|error| classify(&error))?.into_parts();
            let retry_after =
                head.headers.get(RETRY_AFTER).and_then(|value| wait_asked(value.to_str().ok()?, exchange.began));
            exchange.response = Response { status: Some(head.status.as_u16()), retry_after };
            body
        };
        while exchange.body.len() < KEPT_RESPONSE_BYTES
            && let Some(Ok(frame)) = body.frame().await
        {
            let chunk = frame.into_data().unwrap_or_default();
            exchange.body.extend_from_slice(&chunk[..chunk.len().min(KEPT_RESPONSE_BYTES - exchange.body.len())]);
        }
        Ok(())
    }
}
