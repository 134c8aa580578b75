use std::sync::Arc;

use anyhow::Result;
use axum::extract::{Request, State};
use axum::response::{AppendHeaders, IntoResponse, Response};
use http::{HeaderMap, Method, StatusCode};
use lacre::receive::{CHALLENGE_HEADER, DEFAULT_MAX_BODY_BYTES, Fault, Outcome, Reply};
use lacre::{Code, Error, Webhook};
use serde_json::{Value, json};

use crate::Terminal;
use crate::input::{Keys, now};

#[derive(clap::Args)]
pub struct Options {
    /// The address to receive on; any path will do
    #[arg(long, default_value = "127.0.0.1:8401")]
    listen: String,
    #[command(flatten)]
    keys: Keys,
}

pub async fn run(options: Options, terminal: Terminal) -> Result<()> {
    let app = axum::Router::new().fallback(receive).with_state(Arc::new((options.keys.webhook(None)?, terminal)));
    Ok(axum::serve(crate::serve::bind(&options.listen).await?, app).await?)
}

async fn receive(State(state): State<Arc<(Webhook, Terminal)>>, request: Request) -> Response {
    let ((webhook, terminal), (head, body)) = (&*state, request.into_parts());
    let reply = match axum::body::to_bytes(body, DEFAULT_MAX_BODY_BYTES as usize).await {
        _ if head.method != Method::POST => Outcome::Refused(Code::MethodNotAllowed).reply(),
        Err(_) => refuse(*terminal, &Fault::BodyTooLarge.into(), None),
        Ok(body) => show(webhook, *terminal, &head.headers, &body).unwrap_or_else(|error| {
            let diagnosis = (error.code() == Code::SignatureMismatch)
                .then(|| webhook.diagnose(&body, &head.headers, now()).to_string());
            refuse(*terminal, &error, diagnosis)
        }),
    };
    (StatusCode::from_u16(reply.status).unwrap_or(StatusCode::BAD_REQUEST), AppendHeaders(reply.headers), reply.body)
        .into_response()
}

fn show(webhook: &Webhook, terminal: Terminal, headers: &HeaderMap, body: &[u8]) -> Result<Reply, Error> {
    if let Some(challenge) = headers.get(CHALLENGE_HEADER).filter(|challenge| !challenge.is_empty()) {
        let reply = Reply::to_challenge(webhook, challenge)?;
        terminal.report(json!({ "ok": true, "challenge": true }), ["✓ answered a challenge".to_owned()]);
        return Ok(reply);
    }
    let message = webhook.verify(body, headers, now())?;
    let event: Value = message.json()?;
    let title = format!("✓ {} {}", event["type"].as_str().unwrap_or("(no type)"), message.id());
    let payload = lacre::indent_json(lacre::json_text(body)?);
    terminal.report(
        json!({ "ok": true, "id": message.id(), "event": event }),
        [title].into_iter().chain(payload.lines().map(|line| format!("  {line}"))),
    );
    Ok(Outcome::Handled.reply())
}

fn refuse(terminal: Terminal, error: &Error, diagnosis: Option<String>) -> Reply {
    let (code, message) = (error.code().as_str(), diagnosis.unwrap_or_else(|| error.message().to_owned()));
    terminal.report(
        json!({ "ok": false, "code": code, "message": message }),
        [format!("✗ {code}"), format!("  {message}")],
    );
    Outcome::Refused(error.code()).reply()
}
