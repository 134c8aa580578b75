//! Which endpoints an event goes to. Each organization's routes are cached for as long as its version stands.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use crate::db::Connection;
use crate::db::ops::queue::Queued;
use crate::db::ops::secrets::Sealed;
use crate::delivery::destination::Destination;
use crate::delivery::fault::Fault;
use crate::lock::lock;
use crate::model::tenant::Tenant;
use crate::{Endpoint, Result};

const MAX_CACHED: usize = 20_000;

/// An endpoint, with what it takes to send to it.
pub(crate) struct Target {
    pub endpoint: Endpoint,
    pub sealed: Sealed,
    /// A hash of its organization, by which the memory budget is shared out.
    pub owner: u64,
    pub destination: OnceLock<Result<Destination, Fault>>,
    pub freshness: Freshness,
}

/// One organization's endpoints, and the platforms that it is connected to.
pub(crate) struct Routes {
    pub tenant: Tenant,
    pub freshness: Freshness,
    version: Option<i64>,
    targets: Vec<Arc<Target>>,
    platforms: Vec<Tenant>,
}

/// Tells whoever still holds some routes that they have changed.
#[derive(Clone, Default)]
pub(crate) struct Freshness(Arc<AtomicBool>);

/// The routes of some organizations, and of their platforms.
#[derive(Default)]
pub(crate) struct Routing(HashMap<Tenant, Arc<Routes>>);

#[derive(Default)]
pub(crate) struct RouteCache(Mutex<HashMap<Tenant, Arc<Routes>>>);

impl Freshness {
    pub fn is_stale(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn end(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Routing {
    /// The tenant must be one that was asked for.
    pub fn of(&self, tenant: &Tenant) -> &Arc<Routes> {
        &self.0[tenant]
    }

    /// The endpoints that may hear from an organization, whatever their status. Its own come first.
    pub fn audience(&self, tenant: &Tenant) -> impl Iterator<Item = &Arc<Target>> {
        let routes = self.of(tenant);
        let platforms = routes.platforms.iter().flat_map(|platform| &self.of(platform).targets);
        let own = routes.targets.iter().filter(|target| !target.endpoint.is_platform);
        own.chain(platforms.filter(|target| target.endpoint.is_platform))
    }

    pub fn member(&self, tenant: &Tenant, endpoint: i64) -> Option<&Arc<Target>> {
        self.audience(tenant).find(|target| target.endpoint.seq == endpoint)
    }

    /// The endpoint, if such an event may be sent to it now.
    pub fn eligible(&self, tenant: &Tenant, endpoint: i64, event_type: &str) -> Option<&Arc<Target>> {
        self.member(tenant, endpoint)
            .filter(|target| target.endpoint.is_active() && target.endpoint.subscribes_to(event_type))
    }

    /// The endpoint, if this open delivery is eligible and no pause has made it void.
    pub fn sendable(&self, tenant: &Tenant, delivery: &Queued) -> Option<&Arc<Target>> {
        self.eligible(tenant, delivery.endpoint, &delivery.event_type)
            .filter(|target| delivery.pauses >= target.endpoint.pauses)
    }

    /// One of the organization's own endpoints, of either kind.
    pub fn own(&self, tenant: &Tenant, endpoint: i64) -> Option<&Arc<Target>> {
        self.of(tenant).targets.iter().find(|target| target.endpoint.seq == endpoint)
    }
}

impl RouteCache {
    /// As they stand in `db`. What has not changed costs one lookup of its version.
    pub async fn read(&self, db: &mut Connection<'_>, tenants: Vec<Tenant>) -> Result<Routing> {
        let mut routing = Routing::default();
        self.add(db, tenants.into_iter().collect(), &mut routing).await?;
        let platforms = routing.0.values().flat_map(|routes| &routes.platforms);
        let platforms = platforms.filter(|platform| !routing.0.contains_key(platform)).cloned().collect();
        self.add(db, platforms, &mut routing).await.map(|()| routing)
    }

    /// For after a change, so that this process need not wait to notice it.
    pub fn forget(&self, tenant: &Tenant) {
        lock(&self.0).remove(tenant).inspect(|routes| routes.freshness.end());
    }

    /// About how many endpoints an event of this organization goes to, if its routes are cached.
    pub fn fan_out(&self, tenant: &Tenant) -> Option<usize> {
        let cache = lock(&self.0);
        let owners = cache.get(tenant)?.platforms.iter().chain([tenant]);
        owners.map(|owner| Some(cache.get(owner)?.targets.len())).sum()
    }

    async fn add(&self, db: &mut Connection<'_>, tenants: HashSet<Tenant>, routing: &mut Routing) -> Result<()> {
        let mut changed = Vec::from_iter(tenants);
        let versions: HashMap<_, _> =
            db.versions(&changed).await?.into_iter().map(|(tenant, row)| (tenant, row.version)).collect();
        {
            let cache = lock(&self.0);
            changed.retain(|tenant| {
                let cached = cache.get(tenant).filter(|routes| routes.version == versions.get(tenant).copied());
                routing.0.extend(cached.map(|routes| (tenant.clone(), routes.clone())));
                cached.is_none()
            });
        }
        for routes in load(db, changed, &versions).await? {
            let routes = self.keep(routes);
            routing.0.insert(routes.tenant.clone(), routes);
        }
        Ok(())
    }

    fn keep(&self, new: Routes) -> Arc<Routes> {
        let mut cache = lock(&self.0);
        match cache.get(&new.tenant) {
            Some(same) if same.version == new.version => return same.clone(),
            Some(old) => old.freshness.end(),
            None if cache.len() >= MAX_CACHED => cache.drain().for_each(|(_, routes)| routes.freshness.end()),
            None => {}
        }
        let new = Arc::new(new);
        cache.insert(new.tenant.clone(), new.clone());
        new
    }
}

async fn load(db: &mut Connection<'_>, tenants: Vec<Tenant>, versions: &HashMap<Tenant, i64>) -> Result<Vec<Routes>> {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let (mut endpoints, links) = (db.endpoints_with_secrets(&tenants).await?, db.platforms(&tenants).await?);
    let empty = |tenant: Tenant| {
        let (version, freshness) = (versions.get(&tenant).copied(), Freshness::default());
        (tenant.clone(), Routes { tenant, freshness, version, targets: Vec::new(), platforms: Vec::new() })
    };
    let mut loaded: HashMap<_, _> = tenants.into_iter().map(empty).collect();
    endpoints.sort_unstable_by_key(|(endpoint, _)| endpoint.seq);
    for (endpoint, sealed) in endpoints {
        if let Some(Routes { targets, freshness, .. }) = loaded.get_mut(&endpoint.tenant()) {
            let (owner, freshness) = (HASHER.hash_one(&endpoint.organization), freshness.clone());
            targets.push(Arc::new(Target { endpoint, sealed, owner, destination: OnceLock::new(), freshness }));
        }
    }
    for (tenant, link) in links {
        let platform = Tenant::new(&link.platform, tenant.livemode);
        loaded.entry(tenant).and_modify(|routes| routes.platforms.push(platform));
    }
    Ok(loaded.into_values().collect())
}
