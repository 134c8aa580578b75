//! Reading a request's body within the limits of size, time and memory.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};

use crate::ledger::publication::MAX_BYTES;
use crate::{Error, Result};

/// A body or an answer up to this size waits for nothing.
pub(super) const SMALL_BYTES: usize = 64 * 1024;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// `room` has a permit for each byte of large bodies in memory. A large body waits for its share, and returns it.
pub(super) async fn read_body(body: Body, room: &Arc<Semaphore>) -> Result<(Bytes, Option<OwnedSemaphorePermit>)> {
    let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    let (mut chunks, mut bytes, mut permit) = (body.into_data_stream(), Vec::new(), None);
    let mut deadline = Instant::now() + BODY_TIMEOUT;
    while let expected @ ..=MAX_BYTES = declared.unwrap_or(0).max(bytes.len()) {
        if expected > SMALL_BYTES && permit.is_none() {
            let waited =
                timeout_at(deadline, room.clone().acquire_many_owned(declared.unwrap_or(MAX_BYTES) as u32)).await;
            let busy = || Error::too_many("Too many large requests are waiting.");
            (permit, deadline) =
                (Some(waited.ok().and_then(Result::ok).ok_or_else(busy)?), Instant::now() + BODY_TIMEOUT);
        }
        bytes.reserve_exact(expected - bytes.len());
        match timeout_at(deadline, chunks.next()).await {
            Ok(None) => return Ok((bytes.into(), permit)),
            Ok(Some(Ok(chunk))) => bytes.extend_from_slice(&chunk),
            _ => return Err(Error::refused(408, "request_incomplete", None, "The body broke off, or took over 30 s.")),
        }
    }
    // Hanging up on a client that is still sending would cost it the answer.
    tokio::spawn(timeout(DRAIN_TIMEOUT, chunks.try_for_each(|_| ready(Ok(())))));
    Err(Error::refused(413, "request_too_large", None, "The request is past 1 MiB."))
}
