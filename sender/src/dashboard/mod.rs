//! The dashboard: pages rendered here, with no script, over the same [`Actor`](crate::Actor)
//! operations as the API. `maud` escapes all that is written into them.
//!
//! A form posts to the page that it stands on. [`action::run`] does its deed once, and redirects
//! with a [`Notice`](notice::Notice), or shows the page again with the refusal.

mod action;
mod attempt;
mod chart;
mod clock;
mod deliveries;
mod endpoints;
mod event;
mod event_types;
mod filters;
mod layout;
mod notice;
mod paging;
mod portal;
mod session;
mod sign_in;
mod site;
mod standing;
mod time_zone;
mod visit;
mod widgets;
mod wording;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;
use http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, RETRY_AFTER, X_CONTENT_TYPE_OPTIONS,
};
use http::{HeaderValue, StatusCode};

use self::endpoints::{detail, editor, list, recover};
use crate::Sender;

const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";
const MAX_FORM_BYTES: usize = 64 * 1024;
const STYLE: &str = concat!(
    include_str!("styles/frame.css"),
    include_str!("styles/controls.css"),
    include_str!("styles/data.css"),
    include_str!("styles/narrow.css"),
);

pub(crate) fn router(sender: Sender) -> Router {
    Router::new()
        .route("/", get(deliveries::page))
        .route("/sign-in", get(sign_in::page).post(sign_in::submit))
        .route("/sign-out", get(sign_in::go_home).post(sign_in::sign_out))
        .route("/portal/{token}", get(portal::page).post(portal::follow))
        .route("/time-zone", get(time_zone::page).post(time_zone::submit))
        .route("/events/{id}", get(event::page).post(event::submit))
        .route("/events/{id}/payload", get(event::download))
        .route("/endpoints", get(list::page).post(editor::submit_new))
        .route("/endpoints/new", get(editor::new_page))
        .route("/endpoints/{id}", get(detail::page).post(detail::submit))
        .route("/endpoints/{id}/edit", get(editor::edit_page).post(editor::submit_edit))
        .route("/endpoints/{id}/recover", get(recover::page).post(recover::submit))
        .route("/style.css", get(async || ([(CONTENT_TYPE, "text/css; charset=utf-8")], STYLE)))
        .route("/seal.svg", get(async || ([(CONTENT_TYPE, "image/svg+xml")], include_str!("seal.svg"))))
        .route_layer(DefaultBodyLimit::max(MAX_FORM_BYTES))
        .route_layer(map_response(harden))
        .with_state(sender)
}

async fn harden(mut response: Response) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // A portal link's path is a secret, and must not reach a log as the referrer of a style sheet.
        (REFERRER_POLICY, "strict-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    if response.status() == StatusCode::TOO_MANY_REQUESTS {
        response.headers_mut().insert(RETRY_AFTER, HeaderValue::from_static("1"));
    }
    response
}
