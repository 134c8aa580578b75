//! The dashboard: pages rendered here, with no script, over the same [`Actor`](crate::Actor)
//! operations as the API. `maud` escapes all that is written into them.

mod chart;
mod deliveries;
mod endpoints;
mod event;
mod layout;
mod portal;
mod session;
mod visit;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::{get, post};
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderValue, StatusCode};

use crate::Sender;

const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";
const MAX_FORM_BYTES: usize = 64 * 1024;

pub(crate) fn router(sender: Sender) -> Router {
    Router::new()
        .route("/", get(deliveries::page))
        .route("/sign-in", post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route("/portal/{token}", get(portal::page).post(portal::follow))
        .route("/events/{id}", get(event::page))
        .route("/events/{id}/resend", post(event::resend))
        .route("/endpoints", get(endpoints::page).post(endpoints::create))
        .route("/endpoints/{id}", post(endpoints::act))
        .route("/style.css", get(async || ([(CONTENT_TYPE, "text/css")], include_str!("style.css"))))
        .route("/seal.svg", get(async || ([(CONTENT_TYPE, "image/svg+xml")], include_str!("seal.svg"))))
        .route_layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .route_layer(map_response(harden))
        .with_state(sender)
}

async fn harden(mut response: Response) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}
