//! Who is visiting, and whether a form is really theirs.

use axum::RequestPartsExt;
use axum::extract::{FromRequest, RawPathParams, Request};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;

use super::clock::Clock;
use super::notice::Notice;
use super::site::{Fields, Site, cookie, is_same_origin};
use super::visit::{Visit, proof};
use super::{layout, sign_in, time_zone};
use crate::ledger::sessions::SESSION_LIFE;
use crate::{Error, Sender};

pub(super) const COOKIE: &str = "lacre_session";

impl FromRequest<Sender> for Visit {
    type Rejection = Response;

    async fn from_request(request: Request, sender: &Sender) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let Ok(site) = parts.extract_with_state::<Site, _>(sender).await;
        let token = cookie(&parts.headers, COOKIE).unwrap_or_default().to_owned();
        let (path, query) = (parts.uri.path().to_owned(), Fields::parse(parts.uri.query().unwrap_or_default()));
        let is_form = !parts.method.is_safe();
        let actor = sender.resume_session(&token).await;
        let actor = actor.map_err(|error| sign_in::turn_away(&site, &query.at(&path), is_form, &error))?;
        let params = parts.extract::<RawPathParams>().await.map_err(IntoResponse::into_response)?;
        let id = params.iter().filter(|(name, _)| *name == "id").last().map(|(_, id)| id.to_owned());
        let mut visit = Self {
            clock: Clock { now: sender.now(), zone: time_zone::chosen(&parts.headers) },
            notice: Notice::received(&parts.headers, &token, &path).filter(|_| !is_form),
            id: id.unwrap_or_default(),
            form: Fields::default(),
            refusal: None,
            actor,
            site,
            token,
            path,
            query,
        };
        if !is_form {
            return Ok(visit);
        }
        let is_ours = is_same_origin(&parts.headers);
        let body = Bytes::from_request(Request::from_parts(parts, body), sender).await;
        visit.form = Fields::parse(body.map_err(|_| layout::failure(&visit, &unread_form()))?);
        // Digests are compared, so the time taken says nothing of the proof.
        if !is_ours || visit.form.get("proof").map(proof) != Some(proof(&proof(&visit.token))) {
            return Err(layout::failure(&visit, &foreign_form()));
        }
        Ok(visit)
    }
}

/// Starts the session in the browser, at the page `next`.
pub(super) fn enter(site: &Site, token: &str, next: &str) -> Response {
    site.set_cookie(site.redirect(next), COOKIE, token, SESSION_LIFE)
}

pub(super) fn foreign_form() -> Error {
    let message = "This form came from another site, or from an earlier session, so nothing was saved. \
                   Open its page again.";
    Error::forbidden(None, message)
}

fn unread_form() -> Error {
    Error::refused(413, "request_too_large", None, "The form was too large, or was cut off, so nothing was saved.")
}
