//! What passes on a connection to an endpoint.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use crate::world::{Place, World, text};

const OK: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n";

struct Peer(BufReader<TcpStream>);

impl Peer {
    async fn accept(listener: &TcpListener) -> Self {
        Self(BufReader::new(listener.accept().await.unwrap().0))
    }

    async fn head(&mut self) -> String {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert!(self.0.read_line(&mut head).await.unwrap() > 0);
        }
        head
    }

    async fn body(&mut self, head: &str) -> Value {
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        let mut body = vec![0; length.parse().unwrap()];
        self.0.read_exact(&mut body).await.unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    async fn event(&mut self) -> Value {
        let head = self.head().await;
        self.body(&head).await
    }

    async fn say(&mut self, answer: &[u8]) {
        self.0.write_all(answer).await.unwrap();
    }
}

/// Its window is small, so that a large body cannot be sent until it is read.
async fn listen(path: &str) -> (World, TcpListener) {
    let (world, socket) = (World::new(Place::sqlite()).await, TcpSocket::new_v4().unwrap());
    socket.set_recv_buffer_size(4096).unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}{path}", socket.local_addr().unwrap());
    world.shop.add_endpoint(&url, json!({ "headers": { "Accept": "text/plain" } })).await;
    (world, socket.listen(8).unwrap())
}

async fn publish_large(world: &World) -> Value {
    world.shop.post("/v1/events", json!({ "type": "a.b", "data": { "object": { "x": "x".repeat(1_000_000) } } })).await
}

#[tokio::test]
async fn the_request_has_the_path_the_host_and_each_header_once() {
    let (world, listener) = listen("?to=a b#part").await;
    world.shop.publish("a.b").await;
    let (head, ()) = tokio::join!(async { Peer::accept(&listener).await.head().await }, world.after(0));
    let start = format!("POST /?to=a%20b HTTP/1.1\r\nhost: {}\r\n", listener.local_addr().unwrap());
    assert!(head.starts_with(&start), "{head}");
    assert_eq!(Vec::from_iter(head.lines().filter(|line| line.starts_with("accept"))), ["accept: text/plain"]);
}

#[tokio::test]
async fn a_connection_is_used_again_and_one_that_closes_meanwhile_spends_no_retry() {
    let (world, listener) = listen("/").await;
    let serving = async {
        let mut first = Peer::accept(&listener).await;
        first.event().await;
        first.say(OK).await;
        let unanswered = first.event().await;
        drop(first);
        let mut second = Peer::accept(&listener).await;
        assert_eq!(second.event().await, unanswered);
        second.say(OK).await;
    };
    let sending = async {
        for _ in 0..2 {
            let event = world.shop.publish("a.b").await;
            world.after(0).await;
            assert_eq!(world.summary(&event).await, ["delivered 200"]);
        }
    };
    tokio::join!(serving, sending);
}

#[tokio::test]
async fn a_new_connection_that_closes_with_no_answer_is_a_failure() {
    let (world, listener) = listen("/").await;
    world.shop.publish("a.b").await;
    tokio::join!(async { Peer::accept(&listener).await.event().await }, world.after(0));
    let attempts = world.shop.get("/v1/webhook-attempts").await;
    assert_eq!(text(&attempts["data"][0]["failure"]["message"]), "the connection was closed with no answer.");
}

#[tokio::test]
async fn an_endpoint_that_answers_200_first_still_gets_the_whole_body() {
    let (world, listener) = listen("/").await;
    let event = publish_large(&world).await;
    let serving = async {
        let mut peer = Peer::accept(&listener).await;
        let head = peer.head().await;
        peer.say(OK).await;
        tokio::time::sleep(Duration::from_millis(100)).await;
        peer.body(&head).await
    };
    assert_eq!(tokio::join!(serving, world.after(0)).0["data"], event["data"]);
    assert_eq!(world.summary(&event).await, ["delivered 200"]);
}

#[tokio::test]
async fn a_refusal_is_recorded_though_the_body_is_never_read() {
    let (world, listener) = listen("/").await;
    let event = publish_large(&world).await;
    let serving = async {
        let mut peer = Peer::accept(&listener).await;
        peer.head().await;
        peer.say(b"HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n").await;
        peer
    };
    tokio::join!(serving, world.after(0));
    assert_eq!(world.summary(&event).await, ["failed 413"]);
}
