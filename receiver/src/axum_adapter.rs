use axum::body::Body;
use axum::extract::Request;
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, Method, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use lacre::receive::Fault;
use lacre::{Code, Error};

use crate::{Outcome, Receiver, Reply};

impl Receiver {
    /// For `Router::route`.
    pub fn axum<State: Clone + Send + Sync + 'static>(self) -> MethodRouter<State> {
        any(async move |request: Request| self.respond(request).await)
    }

    /// For a handler of your own, such as one that picks a receiver for each tenant. The work goes
    /// on if the sender hangs up.
    pub async fn respond(&self, request: Request) -> Response {
        let receiver = self.clone();
        let reply = tokio::spawn(async move { receiver.reply_to(request).await }).await;
        let reply = reply.unwrap_or_else(|_| Outcome::Refused(Code::HandlerFailed).reply());
        let status = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, AppendHeaders(reply.headers), Body::from(reply.body)).into_response()
    }

    async fn reply_to(&self, request: Request) -> Reply {
        let (head, body) = request.into_parts();
        if head.method != Method::POST {
            return self.refuse(&Fault::NotPost.into(), &head.headers);
        }
        match read_body(body, &head.headers, self.0.max_body_bytes).await {
            Ok(body) => self.handle(body, &head.headers).await,
            Err(error) => self.refuse(&error, &head.headers),
        }
    }
}

async fn read_body(body: Body, headers: &HeaderMap, limit: usize) -> Result<Bytes, Error> {
    let length = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if length.is_some_and(|length| length > limit) {
        return Err(Fault::BodyTooLarge.into());
    }
    let (mut body, mut bytes) = (Limited::new(body, limit), Vec::new());
    while let Some(frame) = body.frame().await {
        let frame =
            frame.map_err(
                |error| if error.is::<LengthLimitError>() { Fault::BodyTooLarge } else { Fault::BodyIncomplete },
            )?;
        bytes.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    if length.is_some_and(|length| length != bytes.len()) {
        let message = "the body was already read or replaced, so the signed bytes are gone. \
                       A middleware that reads it must put the same bytes back with Body::from(bytes).";
        return Err(Error::new(Code::BodyNotRaw, message));
    }
    Ok(bytes.into())
}
