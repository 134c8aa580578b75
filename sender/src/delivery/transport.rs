//! One signed POST, which follows no redirect.
//!
//! It is written straight to the socket. hyper's client holds 30 KB for each connection, and a platform has
//! thousands open: with it, the sender took twice the memory and a sixth more time.

use std::future::pending;
use std::io;
use std::pin::pin;
use std::time::{Duration, Instant};

use bytes::{Buf, Bytes};
use futures_util::FutureExt;
use futures_util::future::maybe_done;
use lacre::UnixTime;
use lacre::send::Response;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::Semaphore;

use super::answer::Answer;
use super::destination::Destination;
use super::dial::Dialler;
use super::fault::{Fault, classify};
use super::idle::{Idle, Stream};
use super::retry_after::wait_asked;
use crate::{Failure, Result, Settings};

/// An idle TLS connection takes about 10 KB.
const MAX_IDLE: usize = 4096;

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
    dialler: Dialler,
    idle: Idle,
    timeout: Duration,
}

impl Transport {
    pub fn new(settings: &Settings) -> Result<Self> {
        let idle = Idle::new(MAX_IDLE.min(settings.open_files / 8));
        Ok(Self { dialler: Dialler::new(settings)?, idle, timeout: settings.timeout })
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
        let (began, mut answer) = (Instant::now(), Answer::default());
        let result = tokio::time::timeout(self.timeout, self.post(to, event_id, &payload, now, &mut answer)).await;
        let timed_out = |_| Err(Fault::Theirs(Failure::Timeout, format!("no answer in {:?}.", self.timeout)));
        let Answer { status, retry_after, body, .. } = answer;
        // Once the status has come, the endpoint has spoken, whatever becomes of the body.
        let failure = match result.unwrap_or_else(timed_out).err().filter(|_| status.is_none()) {
            Some(Fault::Ours(reason)) => return Err(reason),
            Some(Fault::Theirs(failure, message)) => Some((failure, message)),
            None => None,
        };
        let response = Response { status, retry_after: retry_after.and_then(|value| wait_asked(&value, now)) };
        Ok(Exchange { began: now, duration: began.elapsed(), response, body, failure })
    }

    async fn post(
        &self,
        to: &Destination,
        event_id: &str,
        payload: &[u8],
        now: UnixTime,
        answer: &mut Answer,
    ) -> Result<(), Fault> {
        let (head, address) = (to.request_head(event_id, payload, now)?, to.address()?);
        let mut kept = self.idle.take(&address.origin);
        loop {
            let (is_new, mut stream) = match kept.take() {
                Some(stream) => (false, stream),
                // Boxed, so that every attempt does not carry the room for a handshake.
                None => (true, Box::pin(self.dialler.dial(&address.uri)).await?),
            };
            match exchange(&mut stream, Buf::chain(&head[..], payload), answer).await {
                // A server may close an idle connection while a request is on its way. That spends no retry.
                Err(_) if !is_new && answer.received.is_empty() => continue,
                Err(error) => return Err(classify(&error)),
                Ok(()) if answer.leaves_connection_usable() => self.idle.keep(&address.origin, stream),
                Ok(()) => {}
            }
            return Ok(());
        }
    }
}

/// Writes and reads at once, since an endpoint may answer before it has the whole body.
async fn exchange(stream: &mut Stream, mut request: impl Buf, answer: &mut Answer) -> io::Result<()> {
    let (reader, mut writer) = tokio::io::split(stream);
    let mut writing = pin!(maybe_done(async {
        writer.write_all_buf(&mut request).await?;
        writer.flush().await
    }));
    let read = tokio::select! {
        biased;
        // A write that fails must not hide an answer that came first, such as 413.
        never = writing.as_mut().then(|()| pending()) => never,
        read = read(reader, answer) => read,
    };
    // After a 2xx the rest is still sent, as the endpoint counts on having it.
    if (Response { status: answer.status, retry_after: None }).is_success() {
        writing.as_mut().await;
    }
    read.and(writing.take_output().unwrap_or_else(|| Err(io::ErrorKind::WriteZero.into())))
}

async fn read(mut reader: impl AsyncRead + Unpin, answer: &mut Answer) -> io::Result<()> {
    loop {
        answer.received.reserve(512);
        if reader.read_buf(&mut answer.received).await? == 0 {
            return Err(io::Error::other("the connection was closed with no answer."));
        }
        if answer.advance().map_err(io::Error::other)? {
            return Ok(());
        }
    }
}
