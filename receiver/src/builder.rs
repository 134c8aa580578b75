use std::any::{Any, TypeId};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use lacre::receive::{self, Fault, Lease};
use lacre::{Code, Error, UnixTime, Webhook};

use crate::settings::{Route, Settings};
use crate::{BoxError, Delivery, Failure, InboxOptions, MemoryStore, Receiver, Store};

/// Makes a [`Receiver`]. Options are checked by [`build`](Self::build).
#[must_use]
pub struct Builder {
    settings: Settings,
    lease_seconds: Option<f64>,
    max_body_bytes: Option<f64>,
    inbox: Option<InboxOptions>,
    unlisted: Vec<String>,
}

impl Receiver {
    /// A store is required, since no default is right for both one process and many.
    pub fn builder(webhook: Webhook, store: impl Store) -> Builder {
        let settings = Settings {
            webhook,
            store: Box::new(store),
            namespace: String::new(),
            envelope: true,
            livemode: None,
            organization: None,
            lease: Lease::default(),
            max_body_bytes: 0,
            type_field: None,
            inbox: None,
            notices: Default::default(),
            watch_at: 0.into(),
            routes: Vec::new(),
            clock: Box::new(|| SystemTime::now().into()),
            on_error: Box::new(
                |Failure { code, id, error }| tracing::error!(code = code.as_str(), ?id, %error, "webhook failed"),
            ),
        };
        Builder { settings, lease_seconds: None, max_body_bytes: None, inbox: None, unlisted: Vec::new() }
    }
}

impl Builder {
    /// Handles one type, a `prefix.*` or `*`. Of those that match, only the closest runs.
    pub fn on<Work>(mut self, pattern: &str, handler: impl Fn(Delivery) -> Work + Send + Sync + 'static) -> Self
    where
        Work: Future<Output = Result<(), BoxError>> + Send + 'static,
    {
        let handler = Box::new(move |delivery| Box::pin(handler(delivery)) as _);
        self.settings.routes.push(Route { pattern: pattern.to_owned(), handler, tx: None });
        self
    }

    /// Adds a handler that takes what the store's open transaction lends.
    #[cfg_attr(not(any(feature = "postgres", feature = "sqlite")), allow(dead_code, reason = "no store lends one"))]
    pub(crate) fn on_lent<Tx: 'static, Work>(
        self,
        pattern: &str,
        handler: impl Fn(Delivery, Tx) -> Work + Send + Sync + 'static,
    ) -> Self
    where
        Work: Future<Output = Result<(), BoxError>> + Send + 'static,
    {
        let mut builder = self.on(pattern, move |delivery| {
            let work = delivery.lend_transaction().map(|tx| handler(delivery, tx));
            async move { work?.await }
        });
        builder.settings.routes.last_mut().expect("it was just added").tx = Some(TypeId::of::<Tx>());
        builder
    }

    /// Allows a pattern that looks like a misspelling of one of Chargefy's types.
    pub fn unlisted(mut self, pattern: &str) -> Self {
        self.unlisted.push(pattern.to_owned());
        self
    }

    /// Stores each event and answers at once. [`Receiver::work`] or [`Receiver::drain`] runs the handlers.
    pub fn inbox(self, options: InboxOptions) -> Self {
        Self { inbox: Some(options), ..self }
    }

    /// A name for this service, required with any store but memory: endpoints share event ids.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.settings.namespace = namespace.into();
        self
    }

    /// False for senders other than Chargefy: any JSON, routed by its `type`.
    pub fn envelope(mut self, is_checked: bool) -> Self {
        self.settings.envelope = is_checked;
        self
    }

    /// Without the envelope, the field that holds an event's type, if not `type`. Dots go into objects.
    pub fn type_field(mut self, field: impl Into<String>) -> Self {
        self.settings.type_field = Some(field.into());
        self
    }

    /// Refuses events of the other mode.
    pub fn expect_livemode(mut self, livemode: bool) -> Self {
        self.settings.livemode = Some(livemode);
        self
    }

    /// Refuses events from other organizations.
    pub fn expect_organization(mut self, organization: impl Into<String>) -> Self {
        self.settings.organization = Some(organization.into());
        self
    }

    /// How long a crashed handler keeps its event. Default 60 s.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease_seconds: Some(lease.as_secs_f64()), ..self }
    }

    /// Default 10 MiB.
    pub fn max_body_bytes(self, bytes: usize) -> Self {
        Self { max_body_bytes: Some(bytes as f64), ..self }
    }

    /// The time that signatures are checked against.
    pub fn clock(mut self, clock: impl Fn() -> UnixTime + Send + Sync + 'static) -> Self {
        self.settings.clock = Box::new(clock);
        self
    }

    /// Hears of every 400 and 5xx, of what fails after a reply or in a worker, and once a minute of
    /// refused signatures. By default they go to `tracing`.
    pub fn on_error(mut self, on_error: impl Fn(Failure) + Send + Sync + 'static) -> Self {
        self.settings.on_error = Box::new(on_error);
        self
    }

    /// Checks the options and the patterns.
    pub fn build(self) -> Result<Receiver, Error> {
        let mut settings = self.settings;
        let store: &dyn Any = &*settings.store;
        receive::check_namespace(&settings.namespace, !store.is::<MemoryStore>())?;
        settings.lease = Lease::from_seconds(self.lease_seconds)?;
        settings.max_body_bytes = receive::body_limit(self.max_body_bytes)? as usize;
        for (index, pattern) in settings.patterns().enumerate() {
            receive::check_pattern(pattern, settings.patterns().take(index))?;
            if settings.envelope && !self.unlisted.iter().any(|allowed| allowed == pattern) {
                receive::check_listed(pattern)?;
            }
        }
        if let Some(field) = &settings.type_field {
            receive::check_type_field(settings.envelope, field)?;
        }
        for tx in settings.routes.iter().filter_map(|route| route.tx) {
            if !settings.store.transactions().ok_or(Fault::NoOwnTransactions)?.lends(tx) {
                return Err(Error::new(
                    Code::OptionInvalid,
                    "a handler's Tx is for another database than the store's.",
                ));
            }
        }
        if let Some(options) = &self.inbox {
            settings.store.inbox().ok_or(Fault::NoInbox)?;
            settings.inbox = Some(options.check()?);
        }
        Ok(Receiver(Arc::new(settings)))
    }
}
