//! The API and the dashboard as one router, and a server for it.

mod connections;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::{interval, sleep, timeout};
use tower_service::Service;

use self::connections::{Activity, Connections, Watched};
use crate::{Sender, api, dashboard};

/// The most that a request's line and headers may weigh.
const MAX_HEAD_BYTES: usize = 64 * 1024;

impl Sender {
    /// The HTTP API and the dashboard, to serve or to nest.
    pub fn router(&self) -> axum::Router {
        api::router(self.clone()).merge(dashboard::router(self.clone()))
    }

    /// Serves the [`router`](Self::router) over plain HTTP until `shutdown`, then lets the requests that are under way
    /// finish. It closes connections that are slow or idle, and the idlest when there are too many.
    pub async fn serve(&self, listener: TcpListener, shutdown: impl Future) {
        let (router, connections) = (self.router(), Arc::new(Connections::new(&self.0.settings)));
        let (stop, mut shutdown) = (watch::Sender::new(()), pin!(shutdown));
        let accepting = async {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        let activity = connections.admit().await;
                        tokio::spawn(serve_connection(stream, activity, router.clone(), stop.subscribe()));
                    }
                    Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                    Err(error) => {
                        tracing::error!(%error, "a connection could not be accepted");
                        sleep(Duration::from_millis(500)).await;
                    }
                }
            }
        };
        let closing = async {
            let mut ticks = interval(Duration::from_millis(250));
            loop {
                ticks.tick().await;
                connections.close_overdue();
            }
        };
        tokio::select! {
            _ = &mut shutdown => stop.send_replace(()),
            () = accepting => {}
            () = closing => {}
        }
        // A client that never finishes its request must not keep the process alive.
        _ = timeout(self.0.settings.timeout + Duration::from_secs(1), stop.closed()).await;
    }
}

async fn serve_connection(
    stream: TcpStream,
    activity: Arc<Activity>,
    router: axum::Router,
    mut stop: watch::Receiver<()>,
) {
    _ = stream.set_nodelay(true);
    let service = service_fn(|request| {
        let (activity, answering) = (activity.clone(), router.clone().call(request));
        activity.begin_request();
        async move { answering.await.inspect(|_| activity.end_request()) }
    });
    let stream = TokioIo::new(Watched { stream, activity: activity.clone() });
    let mut connection = pin!(http1::Builder::new().max_buf_size(MAX_HEAD_BYTES).serve_connection(stream, service));
    tokio::select! {
        biased;
        _ = &mut connection => {}
        () = activity.closed() => {}
        _ = stop.changed() => {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    }
}
