//! The receiver in a real axum server.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use futures_util::stream;
use lacre::Webhook;
use lacre_receiver::testing::sample_event;
use lacre_receiver::{Builder, Delivery, MemoryStore, Receiver};

type Log = Arc<Mutex<Vec<String>>>;

fn webhook() -> Webhook {
    Webhook::new("whsec_c2VsbyBkZSBjZXJh").unwrap()
}

/// Logs each run and each failure. The handler does what the event's description says.
fn logging(log: &Log) -> Builder {
    let (runs, failures) = (log.clone(), log.clone());
    Receiver::builder(webhook(), MemoryStore::default())
        .on("invoice.*", move |delivery: Delivery| {
            let runs = runs.clone();
            async move {
                let order = delivery.json::<serde_json::Value>()?["data"]["object"]["description"].to_string();
                let is_first = runs.lock().unwrap().is_empty();
                assert!(!(is_first && order.contains("panic")));
                tokio::time::sleep(Duration::from_millis(if order.contains("slow") { 900 } else { 0 })).await;
                runs.lock().unwrap().push("ran".into());
                Ok(())
            }
        })
        .on_error(move |failure| failures.lock().unwrap().push(format!("{} {}", failure.code.as_str(), failure.error)))
}

async fn serve(router: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    url
}

async fn serve_built(builder: Builder) -> String {
    serve(Router::new().route("/", builder.build().unwrap().axum())).await
}

fn event(order: &str) -> String {
    let mut event = sample_event("invoice.paid").unwrap();
    (event["id"], event["data"]["object"]["description"]) = ("evt_1".into(), order.into());
    event.to_string()
}

fn post(url: &str, body: &str) -> reqwest::RequestBuilder {
    let headers = webhook().headers("evt_1", SystemTime::now(), body).unwrap();
    reqwest::Client::builder().no_proxy().build().unwrap().post(url).headers(headers).body(body.to_owned())
}

async fn status(request: reqwest::RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

fn bytewise(body: &str) -> reqwest::Body {
    reqwest::Body::wrap_stream(stream::iter(
        body.bytes().map(|byte| std::io::Result::Ok(vec![byte])).collect::<Vec<_>>(),
    ))
}

#[tokio::test]
async fn an_event_runs_once_however_it_is_chunked() {
    let (log, body) = (Log::default(), event("ação"));
    let receiver = logging(&log).build().unwrap();
    let url = serve(Router::new().route("/", receiver.clone().axum())).await;
    assert_eq!(status(post(&url, &body).body(bytewise(&body))).await, 200);
    assert_eq!(status(post(&url, &body)).await, 200);
    assert_eq!(*log.lock().unwrap(), ["ran"]);
    receiver.forget("evt_1").await.unwrap();
    assert_eq!(status(post(&url, &body)).await, 200);
    assert_eq!(*log.lock().unwrap(), ["ran", "ran"]);
}

#[tokio::test]
async fn retry_runs_after_handler_panics() {
    let (log, body) = (Log::default(), event("panic"));
    let url = serve_built(logging(&log)).await;
    assert_eq!([status(post(&url, &body)).await, status(post(&url, &body)).await], [500, 200]);
    assert_eq!(*log.lock().unwrap(), ["handler_failed the handler panicked", "ran"]);
}

#[tokio::test]
async fn a_slow_handler_outlives_its_first_lease_and_its_sender() {
    let (log, body) = (Log::default(), event("slow"));
    let url = serve_built(logging(&log).lease(Duration::from_millis(300))).await;
    assert!(post(&url, &body).timeout(Duration::from_millis(500)).send().await.is_err());
    let busy = post(&url, &body).send().await.unwrap();
    assert_eq!((busy.status().as_u16(), busy.headers()["retry-after"].to_str().unwrap()), (409, "1"));
    tokio::time::sleep(Duration::from_millis(800)).await;
    assert_eq!(status(post(&url, &body)).await, 200);
    assert_eq!(*log.lock().unwrap(), ["ran"]);
}

#[tokio::test]
async fn other_requests_get_their_replies() {
    let (log, body) = (Log::default(), event(""));
    let url = serve_built(logging(&log).max_body_bytes(body.len()).expect_livemode(true)).await;
    assert_eq!(status(post(&url, &body)).await, 400);
    assert_eq!(status(post(&url, &format!("{body} "))).await, 413);
    assert_eq!(status(post(&url, "").body(bytewise(&format!("{body} ")))).await, 413);
    assert_eq!(status(reqwest::Client::new().get(&url)).await, 405);
    let answer = post(&url, "").header("webhook-challenge", "abc").send().await.unwrap();
    assert_eq!(answer.headers()["webhook-challenge-response"], webhook().challenge_response("abc").unwrap());
    let codes: Vec<_> = log.lock().unwrap().iter().map(|line| line.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(codes, ["event_unexpected", "body_too_large"]);
}

#[tokio::test]
async fn a_reset_secret_is_reported_once_and_a_passer_by_never() {
    let (log, body) = (Log::default(), event(""));
    let url = serve_built(logging(&log)).await;
    assert_eq!(status(reqwest::Client::new().post(&url).body("{}")).await, 401);
    assert!(log.lock().unwrap().is_empty());
    for _ in 0..3 {
        let answer = post(&url, &body).body(body.replace("15990", "1")).send().await.unwrap();
        assert_eq!(answer.headers()["lacre-outcome"], "signature_mismatch");
    }
    assert!(matches!(&log.lock().unwrap()[..], [failure] if failure.contains("refused since the last report: 1.")));
}

#[tokio::test]
async fn an_event_without_a_type_is_refused_by_its_id_until_its_field_is_named() {
    let (log, body) = (Log::default(), r#"{"kind":{"name":"invoice.paid"}}"#);
    let heard = log.clone();
    let typeless = logging(&log)
        .envelope(false)
        .on_error(move |failure| heard.lock().unwrap().extend(failure.id.map(String::from)));
    assert_eq!(status(post(&serve_built(typeless).await, body)).await, 400);
    assert_eq!(
        status(post(&serve_built(logging(&log).envelope(false).type_field("kind.name")).await, body)).await,
        200
    );
    assert_eq!(*log.lock().unwrap(), ["evt_1", "ran"]);
}

#[test]
fn a_misspelt_type_is_refused_unless_it_is_meant() {
    let misspelt = || logging(&Log::default()).on("subscription.cancelled", async |_| Ok(()));
    assert!(misspelt().build().err().unwrap().message().contains("subscription.canceled"));
    assert!(misspelt().unlisted("subscription.cancelled").build().is_ok());
}

#[tokio::test]
async fn a_body_that_middleware_took_is_not_called_forged() {
    let log = Log::default();
    let take_body = axum::middleware::map_request(async |request: Request| request.map(|_| Body::empty()));
    let url = serve(Router::new().route("/", logging(&log).build().unwrap().axum()).layer(take_body)).await;
    assert_eq!(status(post(&url, &event(""))).await, 500);
    assert!(log.lock().unwrap()[0].contains("Body::from(bytes)"));
}

#[test]
fn a_pattern_given_twice_is_refused() {
    assert!(logging(&Log::default()).on("invoice.*", async |_| Ok(())).build().is_err());
}
