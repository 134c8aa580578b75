use std::sync::Arc;

use bytes::Bytes;
use http::{HeaderMap, HeaderName};
use lacre::inbox::Arrival;
use lacre::receive::{Admitted, CHALLENGE_HEADER, Claim, Fault, Operation};
use lacre::{Class, Code, Error, HEADER_NAMES, UnixTime};

use crate::attempt::Attempt;
use crate::failure::because;
use crate::settings::Settings;
use crate::{BoxError, Delivery, Failure, Outcome, Reply};

static CHALLENGE: HeaderName = HeaderName::from_static(CHALLENGE_HEADER);

/// Verifies a request, runs its handler once, and answers. Clones share everything.
#[derive(Clone)]
pub struct Receiver(pub(crate) Arc<Settings>);

impl Receiver {
    /// The reply to a POST whose body you have read. If the future is dropped midway, so is the
    /// handler's, and the event is given back for the sender's retry.
    pub async fn handle(&self, body: impl Into<Bytes>, headers: &HeaderMap) -> Reply {
        let mut reply = match self.try_handle(body.into(), headers).await {
            Ok(reply) => reply,
            Err(error) => self.refuse(&error, headers),
        };
        if reply.outcome == Outcome::Refused(Code::InProgress) {
            reply.headers.push(("retry-after", self.0.lease.retry_after_seconds().to_string()));
        }
        reply
    }

    /// Routes and deduplicates an event that was verified earlier. It fails unless the event may be
    /// acknowledged. Pass `id` if the event has none of its own.
    pub async fn dispatch(&self, body: impl Into<Bytes>, id: Option<&str>) -> Result<Outcome, Error> {
        let (settings, body) = (&self.0, body.into());
        let taken = match settings.admission().admit_stored(&body, id, settings.patterns()) {
            Ok(admitted) => self.take(admitted, &body, false, (settings.clock)()).await,
            Err(error) => Err(error),
        };
        match taken.inspect_err(|error| (settings.on_error)(Failure { code: error.code(), id, error }))? {
            Outcome::Refused(code) => Err(Error::new(code, "the event was not handled. Try again later.")),
            outcome => Ok(outcome),
        }
    }

    /// Lets a deliberate resend of a done event run again.
    pub async fn forget(&self, id: &str) -> Result<(), BoxError> {
        self.forget_in_inbox(id).await?;
        let claim = Claim { namespace: &self.0.namespace, id: id.trim(), token: "" };
        self.0.store.run(Operation::Forget, claim, self.0.lease).await.map(drop)
    }

    async fn try_handle(&self, body: Bytes, headers: &HeaderMap) -> Result<Reply, Error> {
        let settings = &self.0;
        if let Some(challenge) = headers.get(&CHALLENGE).filter(|challenge| !challenge.is_empty()) {
            return Reply::to_challenge(&settings.webhook, challenge);
        }
        if body.len() > settings.max_body_bytes {
            return Err(Fault::BodyTooLarge.into());
        }
        let now = (settings.clock)();
        let admitted =
            settings.admission().admit(settings.webhook.verify(&body, headers, now)?, settings.patterns())?;
        Ok(self.take(admitted, &body, true, now).await?.reply())
    }

    async fn take(&self, event: Admitted<'_>, body: &Bytes, is_signed: bool, now: UnixTime) -> Result<Outcome, Error> {
        let settings = &self.0;
        if event.route.is_none() {
            settings.notices.unhandled(&event.event_type);
        }
        let outcome = match (settings.inbox.as_ref().and(settings.store.inbox()), event.route) {
            (Some(inbox), _) => {
                let (namespace, type_field) = (&settings.namespace, settings.type_field.as_deref());
                let arrival =
                    Arrival { namespace, id: &event.id, body, envelope: settings.envelope, type_field, is_signed };
                Box::pin(inbox.store(&arrival, arrival.row()?)).await.unwrap_or_else(|cause| {
                    let (code, error) = (Code::StoreUnavailable, because(Fault::StoreUnavailable, Some(cause)));
                    (settings.on_error)(Failure { code, id: Some(&event.id), error: &*error });
                    Outcome::Refused(code)
                })
            }
            (None, Some(route)) => {
                let delivery = Delivery::of_request(settings.clone(), route, event.id.into_owned(), body.clone());
                Attempt::new(delivery).finish().await
            }
            (None, None) => Outcome::Unhandled,
        };
        self.watch(now);
        Ok(outcome)
    }

    pub(crate) fn refuse(&self, error: &Error, headers: &HeaderMap) -> Reply {
        let (outcome, code) = (Outcome::Refused(error.code()), error.code());
        let report = |id, error: &Error| (self.0.on_error)(Failure { code, id, error });
        let [id, timestamp, signature] = HEADER_NAMES.map(|names| names.iter().find_map(|name| headers.get(*name)));
        if outcome.is_reported() {
            // A payload is read only once its signature has passed.
            let id = id.filter(|_| code.class() == Class::Payload);
            report(id.and_then(|id| id.to_str().ok()).map(str::trim), error);
        } else if id.and(timestamp).and(signature).is_some()
            && let Some(counted) = self.0.notices.refused(error)
        {
            report(None, &counted);
        }
        outcome.reply()
    }
}
