//! Posting to an app that the user named.

use std::time::{Duration, Instant};

use anyhow::Result;
use http::HeaderMap;
use http::header::CONTENT_TYPE;
use lacre::send::Response;
use reqwest::{Client, ClientBuilder, Url, redirect};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(20);
const SHOWN_BYTES: usize = 300;

pub fn client() -> ClientBuilder {
    // reqwest's own would refuse to start on a machine with no root certificates, even for plain HTTP.
    let tls = lacre_sender::tls_config(&[]).expect("only a root that is given can be refused");
    Client::builder()
        .tls_backend_preconfigured(tls)
        .redirect(redirect::Policy::none())
        .timeout(TIMEOUT)
        .user_agent(concat!("lacre/", env!("CARGO_PKG_VERSION")))
}

pub struct App {
    client: Client,
    url: Url,
}

pub struct Answer {
    pub status: Option<u16>,
    /// The start of the body, or why no answer came.
    pub detail: String,
    /// What a lacre receiver did with the event.
    pub outcome: Option<String>,
    pub duration: Duration,
}

impl App {
    pub fn new(url: Url) -> Result<Self> {
        // A proxy would not reach this machine's localhost.
        Ok(Self { client: client().no_proxy().pool_max_idle_per_host(0).build()?, url })
    }

    pub async fn post(&self, headers: HeaderMap, body: String) -> Answer {
        let began = Instant::now();
        let request =
            self.client.post(self.url.clone()).headers(headers).header(CONTENT_TYPE, "application/json").body(body);
        let mut outcome = None;
        let (status, detail) = match request.send().await {
            Ok(mut response) => {
                outcome =
                    response.headers().get("lacre-outcome").and_then(|value| Some(value.to_str().ok()?.to_owned()));
                let start = response.chunk().await.ok().flatten().unwrap_or_default();
                let start = String::from_utf8_lossy(&start[..start.len().min(SHOWN_BYTES)]);
                (Some(response.status().as_u16()), start.split_whitespace().collect::<Vec<_>>().join(" "))
            }
            Err(error) => (None, why_unanswered(error)),
        };
        Answer { status, detail, outcome, duration: began.elapsed() }
    }
}

pub fn why_unanswered(error: reqwest::Error) -> String {
    let cause = anyhow::Error::from(error).root_cause().to_string();
    // How rustls reads a reply in plain HTTP.
    if cause.contains("InvalidContentType") { "the server does not speak TLS. Try http://".to_owned() } else { cause }
}

impl Answer {
    pub fn response(&self) -> Response {
        Response { status: self.status, retry_after: None }
    }

    pub fn summary(&self) -> String {
        match self.status {
            Some(status) => {
                let outcome = self.outcome.as_ref().map(|outcome| format!(" {outcome}")).unwrap_or_default();
                format!("{status}{outcome} in {} ms  {}", self.duration.as_millis(), self.detail).trim_end().to_owned()
            }
            None => format!("no answer: {}", self.detail),
        }
    }

    /// Reports the delivery of an event, and says whether it arrived.
    pub fn report(&self, terminal: crate::Terminal, event_type: &str, id: &str) -> bool {
        let is_ok = self.response().is_success();
        let json: Value = json!({ "ok": is_ok, "id": id, "type": event_type, "status": self.status, "outcome": self.outcome, "response": self.detail });
        terminal.report(json, [format!("{} {event_type} {id}  {}", crate::terminal::mark(is_ok), self.summary())]);
        is_ok
    }
}
