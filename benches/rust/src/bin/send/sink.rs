//! The receiver that every row sends to.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use axum::serve::{Listener, ListenerExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::server::TlsStream;

/// Counts arrivals at `/`, and at `/slow`, which answers in 100 ms. `/hang` never answers, `/uncounted`
/// answers at once, and `/bystander` has a count of its own.
#[derive(Clone)]
pub struct Sink {
    pub url: String,
    /// Of those that [`start_tls`](Self::start_tls) gives, as PEM.
    pub certificate: String,
    pub bystander: Arc<Semaphore>,
    pub handshakes: Arc<AtomicUsize>,
    arrivals: Arc<Semaphore>,
    router: Router,
    acceptor: TlsAcceptor,
}

impl Sink {
    pub async fn start() -> Self {
        let arrivals = Arc::new(Semaphore::new(0));
        let (quick, slow, bystander) = (arrivals.clone(), arrivals.clone(), Arc::new(Semaphore::new(0)));
        let apart = bystander.clone();
        let answer_slowly = async move |_: Bytes| {
            tokio::time::sleep(Duration::from_millis(100)).await;
            slow.add_permits(1);
        };
        let router = Router::new()
            .route("/", post(async move |_: Bytes| quick.add_permits(1)))
            .route("/slow", post(answer_slowly))
            .route("/bystander", post(async move |_: Bytes| apart.add_permits(1)))
            .route("/hang", post(std::future::pending::<()>))
            .route("/uncounted", post(async |_: Bytes| ()))
            .layer(DefaultBodyLimit::disable());

        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let acceptor = Arc::new(config.with_single_cert(vec![identity.cert.der().clone()], key).unwrap()).into();
        let plain = listen();
        let url = format!("http://{}/", plain.local_addr().unwrap());
        tokio::spawn(axum::serve(plain.tap_io(|stream| _ = stream.set_nodelay(true)), router.clone()).into_future());
        Self {
            url,
            certificate: identity.cert.pem(),
            bystander,
            handshakes: Arc::default(),
            arrivals,
            router,
            acceptor,
        }
    }

    /// The same routes on one more port, which shares no connection with the others. Gives its URL.
    pub fn start_tls(&self) -> String {
        let listener = TlsListener { listener: listen(), acceptor: self.acceptor.clone(), handshakes: JoinSet::new() };
        let (url, handshakes) = (format!("https://{}/", listener.local_addr().unwrap()), self.handshakes.clone());
        let counted = listener.tap_io(move |_| _ = handshakes.fetch_add(1, Ordering::Relaxed));
        tokio::spawn(axum::serve(counted, self.router.clone()).into_future());
        url
    }

    pub async fn wait_for(&self, count: usize) {
        let arrived = tokio::time::timeout(Duration::from_secs(600), self.arrivals.acquire_many(count as u32));
        arrived.await.expect("events went missing").unwrap().forget();
    }
}

fn listen() -> TcpListener {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    socket.listen(4096).unwrap()
}

struct TlsListener {
    listener: TcpListener,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<std::io::Result<TlsStream<TcpStream>>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept() => {
                    _ = stream.set_nodelay(true);
                    self.handshakes.spawn(self.acceptor.accept(stream));
                }
                Some(handshake) = self.handshakes.join_next() => if let Ok(Ok(stream)) = handshake {
                    return (stream, self.local_addr().unwrap());
                },
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}
