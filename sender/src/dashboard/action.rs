//! Doing what a form asks, once.

use std::time::Duration;

use axum::response::Response;
use tokio::time::{Instant, sleep};

use super::notice::Notice;
use super::visit::Visit;
use crate::db::ops::receipts::Reference;
use crate::ledger::idempotency::Once;
use crate::{Result, ids};

const POLL: Duration = Duration::from_millis(200);
/// How much longer than an attempt's timeout a second click waits for the first.
const PATIENCE: Duration = Duration::from_secs(10);

/// The page to go to, and what to say there.
pub(super) type Outcome = (String, Notice);

/// Does the `deed` and redirects, or shows the `page` with the refusal. The same form, sent again by
/// a second click or a reload, gets the first one's outcome.
pub(super) async fn run<Deed, Page>(visit: Visit, deed: fn(Visit) -> Deed, page: fn(Visit) -> Page) -> Response
where
    Deed: Future<Output = Result<Outcome>> + Send + 'static,
    Page: Future<Output = Response>,
{
    let deadline = Instant::now() + visit.actor.sender.0.settings.timeout + PATIENCE;
    loop {
        match once(&visit, deed(visit.clone())).await {
            Ok((next, notice)) => return notice.send(&visit, &next),
            Err(error) if error.code() == "idempotency_key_in_progress" && Instant::now() < deadline => {
                sleep(POLL).await;
            }
            Err(error) => return page(Visit { refusal: Some(error), ..visit }).await,
        }
    }
}

async fn once(visit: &Visit, deed: impl Future<Output = Result<Outcome>> + Send + 'static) -> Result<Outcome> {
    let key = ids::digest(&[visit.path.as_bytes(), visit.form.encode().as_bytes()]);
    let kept = async move {
        let (next, notice) = deed.await?;
        let reference = Reference { subject: next, detail: Some(notice.encode()) };
        Ok((reference.clone(), reference))
    };
    let reference = match visit.actor.once(visit.actor.receipt(&key, &[])?, kept).await? {
        Once::Done(reference) => reference,
        Once::Before(earlier) => earlier.answer,
    };
    Ok((reference.subject, Notice::decode(&reference.detail.unwrap_or_default())))
}
