//! The API's own server, and its clients that keep it waiting.

use std::time::Duration;

use lacre_sender::{Sender, Settings};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::world::{PATIENCE, Place};

const HOUR: Duration = Duration::from_secs(3600);
const MOMENT: Duration = Duration::from_millis(200);

struct Served(std::net::SocketAddr, #[expect(dead_code, reason = "it is only dropped")] Place);

impl Served {
    async fn start(settings: Settings) -> Self {
        let (place, listener) = (Place::sqlite(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (sender, address) =
            (Sender::open(place.location.as_str(), settings).await.unwrap(), listener.local_addr().unwrap());
        tokio::spawn(async move { sender.serve(listener, std::future::pending::<()>()).await });
        Self(address, place)
    }

    async fn connect(&self) -> TcpStream {
        TcpStream::connect(self.0).await.unwrap()
    }
}

async fn is_answered(stream: &mut TcpStream) -> bool {
    _ = stream.write_all(b"GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n").await;
    stream.read(&mut [0; 1024]).await.is_ok_and(|count| count > 0)
}

async fn expect_closed(mut stream: TcpStream) {
    assert_eq!(tokio::time::timeout(PATIENCE, stream.read(&mut [0; 1024])).await.unwrap().unwrap_or(0), 0);
}

#[tokio::test]
async fn headers_have_one_time_limit_and_an_idle_connection_another() {
    let served =
        Served::start(Settings { header_timeout: MOMENT * 5, idle_timeout: HOUR, ..Settings::default() }).await;
    let (mut idle, mut stalled) = (served.connect().await, served.connect().await);
    assert!(is_answered(&mut idle).await && is_answered(&mut stalled).await);
    stalled.write_all(b"GET /healthz HTTP/1.1\r\nhost").await.unwrap();
    tokio::join!(expect_closed(stalled), expect_closed(served.connect().await));
    assert!(is_answered(&mut idle).await);

    let served = Served::start(Settings { header_timeout: HOUR, idle_timeout: MOMENT, ..Settings::default() }).await;
    let mut idle = served.connect().await;
    assert!(is_answered(&mut idle).await);
    expect_closed(idle).await;
}

#[tokio::test]
async fn past_a_quarter_of_the_open_files_the_idlest_connection_is_closed() {
    let served = Served::start(Settings { open_files: 64, header_timeout: HOUR, ..Settings::default() }).await;
    let mut streams = Vec::new();
    for _ in 0..16 {
        streams.push(served.connect().await);
        assert!(is_answered(streams.last_mut().unwrap()).await);
    }
    assert!(is_answered(&mut streams[0]).await && is_answered(&mut served.connect().await).await);
    expect_closed(streams.remove(1)).await;
    for stream in &mut streams {
        assert!(is_answered(stream).await);
    }
}
