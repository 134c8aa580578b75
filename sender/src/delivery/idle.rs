//! Connections to endpoints that are kept for the next attempt, which then needs no handshake.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::time::Instant;

use crate::lock::lock;

/// Well under the minutes after which a NAT forgets a connection without telling either side.
const KEPT_FOR: Duration = Duration::from_secs(30);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub(super) type Stream = Box<dyn Duplex>;

pub(super) struct Idle {
    kept: Arc<Mutex<Kept>>,
    most: usize,
}

#[derive(Default)]
struct Kept {
    /// Each with when it was last used, oldest first.
    by_origin: HashMap<Arc<str>, Vec<(Stream, Instant)>>,
    count: usize,
    has_timer: bool,
}

impl Idle {
    pub fn new(most: usize) -> Self {
        Self { kept: Arc::default(), most }
    }

    /// The one that was used last. One that the server has closed or written to is passed over.
    pub fn take(&self, origin: &str) -> Option<Stream> {
        loop {
            let (mut stream, _) = lock(&self.kept).pop(origin)?;
            if stream.read(&mut [0]).now_or_never().is_none() {
                return Some(stream);
            }
        }
    }

    /// If there are too many, the older half are closed.
    pub fn keep(&self, origin: &Arc<str>, stream: Stream) {
        let mut kept = lock(&self.kept);
        if kept.count >= self.most {
            let mut times = Vec::from_iter(kept.by_origin.values().flatten().map(|(_, since)| *since));
            let median = *times.select_nth_unstable(kept.count / 2).1;
            kept.close_those(|since| since <= median);
        }
        kept.by_origin.entry(origin.clone()).or_default().push((stream, Instant::now()));
        kept.count += 1;
        if !std::mem::replace(&mut kept.has_timer, true) {
            tokio::spawn(close_old(Arc::downgrade(&self.kept)));
        }
    }
}

impl Kept {
    fn pop(&mut self, origin: &str) -> Option<(Stream, Instant)> {
        self.by_origin.get_mut(origin)?.pop().inspect(|_| self.count -= 1)
    }

    fn close_those(&mut self, is_old: impl Fn(Instant) -> bool) {
        self.by_origin.retain(|_, streams| {
            streams.retain(|(_, since)| !is_old(*since));
            !streams.is_empty()
        });
        self.count = self.by_origin.values().map(Vec::len).sum();
    }
}

async fn close_old(kept: Weak<Mutex<Kept>>) {
    loop {
        tokio::time::sleep(KEPT_FOR / 10).await;
        let Some(kept) = kept.upgrade() else { return };
        lock(&kept).close_those(|since| since.elapsed() >= KEPT_FOR);
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncWriteExt, DuplexStream, duplex};

    use super::*;

    /// Gives the server's end.
    fn keep(idle: &Idle, origin: &str) -> DuplexStream {
        let (ours, theirs) = duplex(64);
        idle.keep(&origin.into(), Box::new(ours));
        theirs
    }

    #[tokio::test(start_paused = true)]
    async fn only_a_silent_and_recent_connection_to_the_same_origin_is_used_again() {
        let idle = Idle::new(8);
        let (_silent, mut talking, _) = (keep(&idle, "a"), keep(&idle, "a"), keep(&idle, "a"));
        talking.write_all(b"HTTP/1.1 408").await.unwrap();
        assert_eq!(["b", "a", "a"].map(|origin| idle.take(origin).is_some()), [false, true, false]);

        let _servers = [keep(&idle, "a"), keep(&idle, "a")];
        tokio::time::sleep(KEPT_FOR / 2).await;
        assert!(idle.take("a").is_some());
        tokio::time::sleep(KEPT_FOR).await;
        assert!(idle.take("a").is_none());
    }

    #[tokio::test(start_paused = true)]
    async fn the_oldest_make_room() {
        let (idle, origins, mut servers) = (Idle::new(4), ["a", "b", "c", "d", "e"], Vec::new());
        for origin in origins {
            servers.push(keep(&idle, origin));
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        assert_eq!(origins.map(|origin| idle.take(origin).is_some()), [false, false, false, true, true]);
    }
}
