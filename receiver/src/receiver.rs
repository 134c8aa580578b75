use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName};
use lacre::receive::{Admission, Admitted, CHALLENGE_HEADER, Claim, Fault, Lease, Operation};
use lacre::{Code, Error, UnixTime, Webhook};

use crate::{BoxError, Delivery, Failure, Outcome, Reply, Store, attempt};

static CHALLENGE: HeaderName = HeaderName::from_static(CHALLENGE_HEADER);

pub(crate) type Handler = Box<dyn Fn(Delivery) -> BoxFuture<'static, Result<(), BoxError>> + Send + Sync>;

/// Verifies a request, runs its handler once, and answers. Clones share everything.
#[derive(Clone)]
pub struct Receiver(pub(crate) Arc<Settings>);

pub(crate) struct Settings {
    pub webhook: Webhook,
    pub store: Box<dyn Store>,
    pub namespace: String,
    pub envelope: bool,
    pub livemode: Option<bool>,
    pub organization: Option<String>,
    pub lease: Lease,
    pub max_body_bytes: usize,
    pub routes: Vec<(String, Handler)>,
    pub clock: Box<dyn Fn() -> UnixTime + Send + Sync>,
    pub on_error: Box<dyn Fn(Failure) + Send + Sync>,
}

impl Receiver {
    /// The reply to a POST whose body you have read. If the future is dropped midway, the event
    /// stays claimed until its lease ends.
    pub async fn handle(&self, body: impl Into<Bytes>, headers: &HeaderMap) -> Reply {
        let mut reply = match self.try_handle(body.into(), headers).await {
            Ok(reply) => reply,
            Err(error) => self.refuse(&error).reply(),
        };
        if reply.outcome == Outcome::Refused(Code::InProgress) {
            reply.headers.push(("retry-after", self.0.lease.retry_after_seconds().to_string()));
        }
        reply
    }

    /// Routes and deduplicates an event that was verified earlier. It fails unless the event may be
    /// acknowledged. Pass `id` if the event has none of its own.
    pub async fn dispatch(&self, body: impl Into<Bytes>, id: Option<&str>) -> Result<Outcome, Error> {
        let body = body.into();
        let admitted = self.0.admission().admit_stored(&body, id, self.0.patterns());
        match self.run(admitted.inspect_err(|error| _ = self.refuse(error))?, &body).await {
            Outcome::Refused(code) => Err(Error::new(code, "the event was not handled. Try again later.")),
            outcome => Ok(outcome),
        }
    }

    /// Lets a deliberate resend of a done event run again.
    pub async fn forget(&self, id: &str) -> Result<(), BoxError> {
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
        let message = settings.webhook.verify(&body, headers, (settings.clock)())?;
        Ok(self.run(settings.admission().admit(message, settings.patterns())?, &body).await.reply())
    }

    async fn run(&self, admitted: Admitted<'_>, body: &Bytes) -> Outcome {
        let Some(route) = admitted.route else { return Outcome::Unhandled };
        let delivery = Delivery::new(self.0.clone(), admitted.id.into_owned(), body.clone());
        attempt::finish(&delivery, &self.0.routes[route].1).await
    }

    pub(crate) fn refuse(&self, error: &Error) -> Outcome {
        let outcome = Outcome::Refused(error.code());
        if outcome.is_reported() {
            (self.0.on_error)(Failure { code: error.code(), id: None, error });
        }
        outcome
    }
}

impl Settings {
    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.routes.iter().map(|(pattern, _)| pattern.as_str())
    }

    fn admission(&self) -> Admission<'_> {
        Admission {
            envelope: self.envelope,
            type_field: None,
            livemode: self.livemode,
            organization: self.organization.as_deref(),
        }
    }
}
