//! The open connections, and which of them to close.
//!
//! hyper has one timeout, which runs from the end of the last request. Headers need a short one, and
//! an idle connection a long one, or a proxy in front would reuse a connection as it closes.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::Notify;

use crate::Settings;
use crate::lock::lock;

/// Time for a new connection's first request to be read, before it can be closed to make room.
const FIRST_CHANCE: Duration = Duration::from_millis(100);

pub(super) struct Connections {
    open: Mutex<Vec<Weak<Activity>>>,
    most: usize,
    header_timeout: Duration,
    idle_timeout: Duration,
    /// For reading a request's body and working on it, which have shorter limits of their own.
    request_timeout: Duration,
}

/// What one connection is doing, and since when.
pub(super) struct Activity {
    phase: Mutex<(Phase, Instant)>,
    close: Notify,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    AwaitingHeaders,
    Working,
    /// Between requests, or writing an answer that the client is slow to take.
    Idle,
}

impl Connections {
    pub fn new(settings: &Settings) -> Self {
        let Settings { open_files, header_timeout, idle_timeout, timeout, .. } = *settings;
        let request_timeout = timeout + Duration::from_secs(120);
        Self { open: Mutex::default(), most: open_files / 4, header_timeout, idle_timeout, request_timeout }
    }

    /// Waits until there is room, which it makes by closing the idlest.
    pub async fn admit(&self) -> Arc<Activity> {
        while !self.make_room() {
            tokio::time::sleep(FIRST_CHANCE / 10).await;
        }
        let activity =
            Arc::new(Activity { phase: Mutex::new((Phase::AwaitingHeaders, Instant::now())), close: Notify::new() });
        lock(&self.open).push(Arc::downgrade(&activity));
        activity
    }

    fn make_room(&self) -> bool {
        let mut open = lock(&self.open);
        if open.len() >= self.most {
            open.retain(|activity| activity.strong_count() > 0);
        }
        if open.len() < self.most {
            return true;
        }
        // A request is cut off only when none is idle, and it has had as long as headers get.
        let closable = open.iter().enumerate().filter_map(|(index, activity)| {
            let (phase, since) = *lock(&activity.upgrade()?.phase);
            let is_working = phase == Phase::Working;
            (since.elapsed() > if is_working { self.header_timeout } else { FIRST_CHANCE })
                .then_some((is_working, since, index))
        });
        let Some((.., idlest)) = closable.min() else { return false };
        open.swap_remove(idlest).upgrade().inspect(|activity| activity.close.notify_one());
        true
    }

    pub fn close_overdue(&self) {
        lock(&self.open).retain(|activity| {
            let Some(activity) = activity.upgrade() else { return false };
            let (phase, since) = *lock(&activity.phase);
            let limit = match phase {
                Phase::AwaitingHeaders => self.header_timeout,
                Phase::Working => self.request_timeout,
                Phase::Idle => self.idle_timeout,
            };
            if since.elapsed() > limit {
                activity.close.notify_one();
            }
            true
        });
    }
}

impl Activity {
    pub fn begin_request(&self) {
        *lock(&self.phase) = (Phase::Working, Instant::now());
    }

    pub fn end_request(&self) {
        *lock(&self.phase) = (Phase::Idle, Instant::now());
    }

    pub async fn closed(&self) {
        self.close.notified().await;
    }

    fn note_bytes_read(&self) {
        let mut phase = lock(&self.phase);
        if phase.0 == Phase::Idle {
            *phase = (Phase::AwaitingHeaders, Instant::now());
        }
    }
}

/// A stream that says when the next request starts to arrive.
pub(super) struct Watched {
    pub stream: TcpStream,
    pub activity: Arc<Activity>,
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (before, polled) = (buffer.filled().len(), Pin::new(&mut self.stream).poll_read(context, buffer));
        if buffer.filled().len() > before {
            self.activity.note_bytes_read();
        }
        polled
    }
}

impl AsyncWrite for Watched {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
