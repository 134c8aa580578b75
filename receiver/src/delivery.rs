use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use lacre::receive::Claim;
use lacre::{Error, Event};
use serde::Deserialize;

use crate::receiver::Settings;

/// An authentic event, claimed for one handler.
#[derive(Clone)]
pub struct Delivery(Arc<Claimed>);

struct Claimed {
    settings: Arc<Settings>,
    id: String,
    token: [[u8; 2]; 16],
    body: Bytes,
    is_enlisted: AtomicBool,
}

impl Delivery {
    pub(crate) fn new(settings: Arc<Settings>, id: String, body: Bytes) -> Self {
        // A token must be unique, but need not be secret.
        let token = fastrand::u128(..).to_ne_bytes().map(|byte| [b'a' + byte / 16, b'a' + byte % 16]);
        Self(Arc::new(Claimed { settings, id, token, body, is_enlisted: AtomicBool::new(false) }))
    }

    /// The `webhook-id`.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The signed bytes.
    pub fn body(&self) -> &Bytes {
        &self.0.body
    }

    /// The Chargefy event. It fails only where the receiver's envelope check is off.
    pub fn event(&self) -> Result<Event<'_>, Error> {
        Event::parse(self.body())
    }

    /// The body as any type.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        lacre::parse_json(self.body())
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn claim(&self) -> Claim<'_> {
        let token = str::from_utf8(self.0.token.as_flattened()).expect("letters");
        Claim { namespace: &self.0.settings.namespace, id: &self.0.id, token }
    }

    /// From here on, the handler's own transaction decides whether the event is done.
    #[cfg(any(feature = "postgres", feature = "sqlite"))]
    pub(crate) fn enlist(&self) -> &dyn crate::Store {
        self.0.is_enlisted.store(true, Ordering::Relaxed);
        &*self.0.settings.store
    }

    pub(crate) fn is_enlisted(&self) -> bool {
        self.0.is_enlisted.load(Ordering::Relaxed)
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Delivery").field("id", &self.0.id).finish_non_exhaustive()
    }
}
