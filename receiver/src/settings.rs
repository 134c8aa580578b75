use std::any::TypeId;
use std::sync::atomic::AtomicU64;

use lacre::receive::{Admission, Lease};
use lacre::{UnixTime, Webhook, inbox};

use crate::failure::Notices;
use crate::store::Answer;
use crate::{Delivery, Failure, Store};

pub(crate) struct Route {
    pub pattern: String,
    pub handler: Box<dyn Fn(Delivery) -> Answer<'static, ()> + Send + Sync>,
    /// The type of its `tx`, if lacre owns its transaction.
    pub tx: Option<TypeId>,
}

/// What a receiver's clones and deliveries share.
pub(crate) struct Settings {
    pub webhook: Webhook,
    pub store: Box<dyn Store>,
    pub namespace: String,
    pub envelope: bool,
    pub type_field: Option<String>,
    pub livemode: Option<bool>,
    pub organization: Option<String>,
    pub lease: Lease,
    pub max_body_bytes: usize,
    pub inbox: Option<inbox::Options>,
    pub routes: Vec<Route>,
    pub clock: Box<dyn Fn() -> UnixTime + Send + Sync>,
    pub on_error: Box<dyn Fn(Failure) + Send + Sync>,
    pub notices: Notices,
    /// When to look at the inbox again, by `clock`.
    pub watch_at: AtomicU64,
}

impl Settings {
    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.routes.iter().map(|route| route.pattern.as_str())
    }

    pub fn admission(&self) -> Admission<'_> {
        Admission {
            envelope: self.envelope,
            type_field: self.type_field.as_deref(),
            livemode: self.livemode,
            organization: self.organization.as_deref(),
        }
    }
}
