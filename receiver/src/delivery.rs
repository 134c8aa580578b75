use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use lacre::inbox::{Latest, Run, Worker};
use lacre::receive::{Claim, Fault, Signal};
use lacre::{Code, Error, Event};
use serde::Deserialize;

use crate::settings::{Route, Settings};
use crate::store::OpenTransaction;
use crate::{Failure, lock};

/// An authentic event, claimed for one handler.
#[derive(Clone)]
pub struct Delivery(Arc<Claimed>);

struct Claimed {
    settings: Arc<Settings>,
    route: usize,
    id: String,
    body: Bytes,
    origin: Origin,
    transaction: Mutex<Option<Box<dyn OpenTransaction>>>,
    is_enlisted: AtomicBool,
    has_ended: AtomicBool,
}

enum Origin {
    Request { token: [[u8; 2]; 16] },
    Inbox { namespace: String, token: String, job: u32, worker: Arc<Mutex<Worker>> },
}

impl Delivery {
    pub(crate) fn of_request(settings: Arc<Settings>, route: usize, id: String, body: Bytes) -> Self {
        // A token must be unique, but need not be secret.
        let token = fastrand::u128(..).to_ne_bytes().map(|byte| [b'a' + byte / 16, b'a' + byte % 16]);
        Self::new(settings, route, id, body, Origin::Request { token })
    }

    pub(crate) fn of_inbox(settings: Arc<Settings>, run: Run, worker: Arc<Mutex<Worker>>) -> Self {
        let Run { job, route, namespace, id, token, body, .. } = run;
        Self::new(settings, route, id, body.into(), Origin::Inbox { namespace, token, job, worker })
    }

    fn new(settings: Arc<Settings>, route: usize, id: String, body: Bytes, origin: Origin) -> Self {
        let (transaction, is_enlisted, has_ended) = Default::default();
        Self(Arc::new(Claimed { settings, route, id, body, origin, transaction, is_enlisted, has_ended }))
    }

    /// The `webhook-id`.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The signed bytes.
    pub fn body(&self) -> &Bytes {
        &self.0.body
    }

    /// The namespace of the receiver that took the event in.
    pub fn namespace(&self) -> &str {
        self.claim().namespace
    }

    /// The Chargefy event. It fails only where the receiver's envelope check is off.
    pub fn event(&self) -> Result<Event<'_>, Error> {
        Event::parse(self.body())
    }

    /// The body as any type.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        lacre::parse_json(self.body())
    }

    /// The newest state of this event's object that the inbox has seen, which may be this event's own.
    pub fn latest(&self) -> Result<Latest, Error> {
        match &self.0.origin {
            Origin::Inbox { job, worker, .. } => lock(worker).latest(*job),
            Origin::Request { .. } => Err(Fault::LatestNeedsInbox.into()),
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn route(&self) -> &Route {
        &self.0.settings.routes[self.0.route]
    }

    pub(crate) fn claim(&self) -> Claim<'_> {
        let (namespace, token) = match &self.0.origin {
            Origin::Request { token } => {
                (&self.0.settings.namespace, str::from_utf8(token.as_flattened()).expect("letters"))
            }
            Origin::Inbox { namespace, token, .. } => (namespace, token.as_str()),
        };
        Claim { namespace, id: &self.0.id, token }
    }

    pub(crate) fn report(&self, code: Code, error: &(dyn std::error::Error + Send + Sync)) {
        (self.settings().on_error)(Failure { code, id: Some(self.id()), error });
    }

    pub(crate) fn keep_transaction(&self, transaction: Box<dyn OpenTransaction>) -> Signal {
        *lock(&self.0.transaction) = Some(transaction);
        Signal::Acquired
    }

    pub(crate) fn take_transaction(&self) -> Option<Box<dyn OpenTransaction>> {
        lock(&self.0.transaction).take()
    }

    pub(crate) fn lend_transaction<Tx: 'static>(&self) -> Result<Tx, Error> {
        let lent = lock(&self.0.transaction).as_ref().and_then(|transaction| transaction.lend()?.downcast().ok());
        lent.map(|tx| *tx).ok_or_else(|| Fault::TransactionOver.into())
    }

    /// From here on, the handler's own transaction decides whether the event is done.
    #[cfg(any(feature = "postgres", feature = "sqlite", test))]
    pub(crate) fn enlist(&self) -> Result<&dyn crate::Store, Error> {
        if self.route().tx.is_some() {
            return Err(Fault::CompleteInTransaction.into());
        }
        if self.0.has_ended.load(Ordering::SeqCst) {
            let error = Error::from(Fault::CompleteTooLate);
            self.report(error.code(), &error);
            return Err(error);
        }
        self.0.is_enlisted.store(true, Ordering::SeqCst);
        Ok(&*self.0.settings.store)
    }

    pub(crate) fn is_enlisted(&self) -> bool {
        self.0.is_enlisted.load(Ordering::SeqCst)
    }

    pub(crate) fn end(&self) {
        self.0.has_ended.store(true, Ordering::SeqCst);
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Delivery").field("id", &self.0.id).finish_non_exhaustive()
    }
}
