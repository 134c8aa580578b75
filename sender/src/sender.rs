use std::sync::Arc;

use lacre::UnixTime;

use crate::db::Db;
use crate::delivery::Engine;
use crate::ledger::audiences::Audiences;
use crate::ledger::committer::Committer;
use crate::ledger::keys::KeyLookups;
use crate::{Database, Result, Settings, api, dashboard};

/// A ledger and its delivery loop. Clones share everything.
#[derive(Clone)]
pub struct Sender(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub db: Db,
    pub settings: Settings,
    pub audiences: Audiences,
    pub committer: Committer,
    pub engine: Engine,
    pub key_lookups: KeyLookups,
}

impl Sender {
    /// Opens a path, a `postgres://` URL or the app's own pool, and brings its tables up to date.
    pub async fn open(database: impl Into<Database>, settings: Settings) -> Result<Self> {
        settings.check()?;
        let (engine, db) = (Engine::new(&settings)?, Db::open(database.into()).await?);
        if settings.payload_retention.is_some() {
            db.prepare_to_archive().await?;
        }
        Ok(Self(Arc::new(Shared {
            engine,
            db,
            settings,
            audiences: Audiences::default(),
            committer: Committer::default(),
            key_lookups: KeyLookups::default(),
        })))
    }

    /// The HTTP API and the dashboard, to serve or to nest.
    pub fn router(&self) -> axum::Router {
        api::router(self.clone()).merge(dashboard::router(self.clone()))
    }

    /// The sender's clock.
    pub fn now(&self) -> UnixTime {
        (self.0.settings.clock)()
    }

    pub(crate) fn db(&self) -> &Db {
        &self.0.db
    }
}
