//! Does the I/O of the core's inbox.

mod shared;
mod work;

use std::sync::atomic::Ordering;
use std::time::Duration;

use lacre::inbox::{self, Entry, Erased, Filter, Latest, Operation, Watched};
use lacre::receive::Fault;
use lacre::{Error, UnixTime};

pub(crate) use self::shared::InboxStore;
pub use self::shared::StoreInbox;
use crate::{BoxError, Failure, Receiver, Store, in_background};

/// How an inbox runs its events. What is unset takes its default.
#[derive(Clone, Debug, Default)]
pub struct InboxOptions {
    /// The waits between attempts, such as `"5s,5m"` or `"none"`. Default: ten attempts in about three days.
    pub retry: Option<String>,
    /// Handlers at once in each worker. Default 10.
    pub concurrency: Option<u32>,
    /// How long after it arrived a done or unhandled event keeps its body. Default 30 days.
    pub retention: Option<Duration>,
}

impl InboxOptions {
    pub(crate) fn check(&self) -> Result<inbox::Options, Error> {
        let retention = self.retention.map(|retention| retention.as_secs_f64());
        inbox::Options::new(self.retry.as_deref(), self.concurrency.map(f64::from), retention)
    }
}

/// Reads and changes one namespace's inbox, whichever language wrote it.
#[derive(Clone)]
pub struct Inbox {
    store: StoreInbox,
    namespace: String,
}

impl Inbox {
    /// For a tool that has no receiver. An app calls [`Receiver::inbox`].
    pub fn new(store: &dyn Store, namespace: &str) -> Result<Self, Error> {
        Ok(Self { store: store.inbox().ok_or(Fault::NoInbox)?.clone(), namespace: namespace.into() })
    }

    async fn exists(&self) -> Result<bool, BoxError> {
        Ok(!self.store.query(Operation::Exists, "{}").await?.is_empty())
    }

    /// Every namespace that has an inbox in this database.
    pub async fn namespaces(&self) -> Result<Vec<String>, BoxError> {
        let answer =
            if self.exists().await? { self.store.query(Operation::Namespaces, "{}").await? } else { String::new() };
        Ok(inbox::lines(&answer).map(String::from).collect())
    }

    /// The entries that match, newest first.
    pub async fn list(&self, filter: Filter<'_>) -> Result<Vec<Entry>, BoxError> {
        Ok(Entry::read(&self.ask(Operation::List, filter).await?).collect())
    }

    /// Makes the entries that match due now, with their retries afresh, and gives how many.
    pub async fn retry(&self, filter: Filter<'_>) -> Result<usize, BoxError> {
        let answer = self.ask(Operation::Retry, filter).await?;
        self.store.wake();
        Ok(inbox::lines(&answer).count())
    }

    /// Drops the bodies of an object's events now, but for those that are pending or failed.
    pub async fn erase(&self, object: &str) -> Result<Erased, BoxError> {
        Ok(Erased::read(&self.ask(Operation::Erase, Filter { object: Some(object), ..Filter::default() }).await?))
    }

    /// The newest state of an object; `None` if the inbox has no body of it.
    pub async fn latest(&self, object: &str) -> Result<Option<Latest>, BoxError> {
        Ok(inbox::latest(&self.ask(Operation::Latest, Filter { object: Some(object), ..Filter::default() }).await?))
    }

    /// A large inbox may take long over a filter, so these have no time limit.
    async fn ask(&self, operation: Operation, filter: Filter<'_>) -> Result<String, BoxError> {
        self.store.backend().query(operation, &filter.input(operation, &self.namespace)?).await
    }
}

impl Receiver {
    /// This namespace's inbox. It fails if the store has none.
    pub fn inbox(&self) -> Result<Inbox, Error> {
        Inbox::new(&*self.0.store, &self.0.namespace)
    }

    pub(crate) async fn forget_in_inbox(&self, id: &str) -> Result<(), BoxError> {
        match self.inbox() {
            Ok(inbox) if inbox.exists().await? => {
                inbox.ask(Operation::Forget, Filter { id: Some(id), ..Filter::default() }).await.map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Now and then looks for a stall, and notes events that are handled without the inbox.
    pub(crate) fn watch(&self, now: UnixTime) {
        let (settings, now) = (&self.0, now.millis());
        let due_at = settings.watch_at.load(Ordering::Relaxed);
        if now < due_at {
            return;
        }
        let postponed = now + inbox::WATCH_EVERY_MILLIS;
        let is_first = settings.watch_at.compare_exchange(due_at, postponed, Ordering::Relaxed, Ordering::Relaxed);
        let (Ok(_), Ok(inbox), settings) = (is_first, self.inbox(), settings.clone()) else { return };
        in_background(async move {
            let input = inbox::watch_input(&settings.namespace, settings.inbox.is_none());
            // A store that is down is reported by the events themselves.
            let Ok(true) = inbox.exists().await else { return };
            let Ok(answer) = inbox.store.query(Operation::Watch, &input).await else { return };
            let Watched { again_millis, stalled } = Watched::read(&answer);
            settings.watch_at.store(now + again_millis, Ordering::Relaxed);
            if let Some(error) = &stalled {
                (settings.on_error)(Failure { code: error.code(), id: None, error });
            }
        });
    }
}
