//! What a form did, said once on the page that follows.
//!
//! It travels in a cookie that is signed for one session and one page, and that the page clears.
//! So neither a reload nor a link can make a page say it again.

use std::time::Duration;

use axum::response::Response;
use http::HeaderMap;
use maud::{Markup, Render, html};

use super::site::{Fields, cookie};
use super::visit::Visit;
use crate::ids;

const COOKIE: &str = "lacre_notice";
const LIFE: Duration = Duration::from_secs(120);

#[derive(Clone, Default)]
pub(super) struct Notice {
    pub text: String,
    pub is_bad: bool,
    /// The start of an endpoint's response. It must be short, to fit in the cookie.
    pub quote: String,
    /// What the page should bring out: an attempt's id, or the mark of a new secret.
    pub subject: String,
}

impl Notice {
    pub fn good(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn encode(&self) -> String {
        let fields = Fields::default().with("text", &self.text).with("bad", if self.is_bad { "1" } else { "" });
        fields.with("quote", &self.quote).with("subject", &self.subject).encode()
    }

    pub fn decode(encoded: &str) -> Self {
        let fields = Fields::parse(encoded);
        let text = |name| fields.get(name).unwrap_or_default().to_owned();
        Self { text: text("text"), is_bad: fields.get("bad").is_some(), quote: text("quote"), subject: text("subject") }
    }

    /// Redirects to the page that will show it.
    pub fn send(&self, visit: &Visit, page: &str) -> Response {
        let (encoded, path) = (self.encode(), page.split('?').next().unwrap_or_default());
        let signed = format!("{}.{encoded}", signature(&visit.token, path, &encoded));
        visit.site.set_cookie(visit.site.redirect(page), COOKIE, &signed, LIFE)
    }

    pub fn received(headers: &HeaderMap, token: &str, path: &str) -> Option<Self> {
        let (given, encoded) = cookie(headers, COOKIE)?.split_once('.')?;
        (given == signature(token, path, encoded)).then(|| Self::decode(encoded))
    }

    pub fn clear(visit: &Visit, response: Response) -> Response {
        visit.site.set_cookie(response, COOKIE, "", Duration::ZERO)
    }
}

impl Render for Notice {
    fn render(&self) -> Markup {
        html! {
            .notice.good[!self.is_bad].bad[self.is_bad] role="status" {
                p { (self.text) }
                @if !self.quote.is_empty() { pre { (self.quote) } }
            }
        }
    }
}

fn signature(token: &str, path: &str, encoded: &str) -> String {
    ids::digest(&[b"notice", encoded.as_bytes(), path.as_bytes(), token.as_bytes()])
}
