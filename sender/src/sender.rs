use std::sync::{Arc, Mutex};
use std::time::Instant;

use lacre::UnixTime;
use tokio::sync::{Notify, Semaphore, oneshot};

use crate::db::{Connection, Db, Purpose};
use crate::delivery::dispatcher::Dispatcher;
use crate::fairness::batches::Batches;
use crate::fairness::rate::Rates;
use crate::fairness::turns::Turns;
use crate::key_cache::KeyCache;
use crate::ledger::publication::{Draft, Published};
use crate::metrics::Metrics;
use crate::model::tenant::Tenant;
use crate::routing::RouteCache;
use crate::vault::Vault;
use crate::{Database, Result, Settings};

/// How many bytes of large requests are held at once. They may all share one commit, and small publishes wait for it.
const LARGE_BODIES: usize = 4 * 1024 * 1024;

/// A ledger and its delivery loop. Clones share everything.
#[derive(Clone)]
pub struct Sender(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub db: Db,
    pub settings: Arc<Settings>,
    pub vault: Arc<Vault>,
    pub metrics: Arc<Metrics>,
    pub dispatcher: Arc<Dispatcher>,
    pub routes: RouteCache,
    pub keys: KeyCache,
    pub publishes: Batches<(Draft, oneshot::Sender<Result<Published>>)>,
    pub rates: Rates,
    /// By organization: reads in the database.
    pub reads: Turns<Option<String>>,
    /// By organization, and whether it only reads: requests whose answer the client has yet to take.
    pub answers: Turns<(Option<String>, bool)>,
    /// By organization: resends and tests, which are outside the memory budget.
    pub extra_attempts: Turns<String>,
    /// Merchants', then operators'.
    pub large_bodies: [Arc<Semaphore>; 2],
    /// Held by the loop that is running.
    pub running: Arc<tokio::sync::Mutex<()>>,
    /// Told when there is a sweep or an erasure to go on with.
    pub has_chores: Notify,
    pub pulse: Mutex<Pulse>,
}

/// What the health check goes by.
#[derive(Default)]
pub(crate) struct Pulse {
    /// When the running loop last finished a turn.
    pub turned_at: Option<Instant>,
    /// When the last commit of publishes ended, if it failed.
    pub publish_failed_at: Option<Instant>,
}

impl Sender {
    /// Opens a path, a `postgres://` URL or the app's own pool, and brings its tables up to date.
    /// With an encryption key, it seals the secrets that another key, or none, has sealed.
    pub async fn open(database: impl Into<Database>, settings: Settings) -> Result<Self> {
        let sender = Self::assemble(database.into(), settings).await?;
        sender.seal_secrets().await.map(|()| sender)
    }

    /// Opens a ledger to manage its API keys, which needs no encryption key. It must not deliver.
    pub async fn open_for_keys(database: impl Into<Database>) -> Result<Self> {
        Self::assemble(database.into(), Settings::default()).await
    }

    async fn assemble(database: Database, mut settings: Settings) -> Result<Self> {
        settings.check()?;
        let keys = zeroize::Zeroizing::new(std::mem::take(&mut settings.encryption_keys));
        let (settings, vault, metrics) = (Arc::new(settings), Arc::new(Vault::new(&keys)?), Arc::new(Metrics::new()));
        Ok(Self(Arc::new(Shared {
            dispatcher: Arc::new(Dispatcher::new(settings.clone(), vault.clone(), metrics.clone())?),
            db: Db::open(database).await?,
            routes: RouteCache::default(),
            keys: KeyCache::default(),
            publishes: Batches::new(),
            rates: Rates::default(),
            reads: Turns::new(2),
            answers: Turns::new(16),
            extra_attempts: Turns::new(settings.endpoint_concurrency),
            large_bodies: [(); 2].map(|()| Arc::new(Semaphore::new(LARGE_BODIES))),
            running: Arc::default(),
            has_chores: Notify::new(),
            pulse: Mutex::default(),
            settings,
            vault,
            metrics,
        })))
    }

    /// The sender's clock.
    pub fn now(&self) -> UnixTime {
        (self.0.settings.clock)()
    }

    /// With room for another process whose clock is ahead, or whose lease is longer.
    pub(crate) fn leases_end_by(&self) -> UnixTime {
        self.now() + self.0.settings.lease * 2
    }

    pub(crate) async fn connect(&self, purpose: Purpose) -> Result<Connection<'static>> {
        self.0.db.connect(purpose).await
    }

    /// Commits a change to an organization's endpoints or connections. Nothing that waits in this
    /// process is sent under its old routes from here on.
    pub(crate) async fn commit_routes(&self, db: Connection<'_>, tenant: &Tenant) -> Result<()> {
        db.commit().await?;
        self.0.routes.forget(tenant);
        Ok(())
    }
}
