//! Claiming due deliveries for the endpoints that have room, and discarding those that may not be sent.

use std::collections::{HashMap, HashSet};

use crate::db::ops::queue::{Due, Queued};
use crate::db::{Connection, Purpose};
use crate::delivery::budget::Demand;
use crate::delivery::dispatcher::Job;
use crate::model::lease::Lease;
use crate::model::notice::is_notice;
use crate::model::tenant::Tenant;
use crate::routing::Routing;
use crate::{Result, Sender};

/// The most of payloads that one transaction reads.
const MAX_LOADED: usize = 4 * 1024 * 1024;

type Row = ((Tenant, Queued), Due);

#[derive(Default)]
struct Sorted<'a> {
    jobs: Vec<Job>,
    unsendable: Vec<&'a (Tenant, Queued)>,
    /// Endpoints that may have more.
    unfinished: HashSet<i64>,
}

impl Sender {
    pub(super) async fn claim(&self) -> Result<()> {
        let wanted = self.0.dispatcher.state().lanes.take_wanted();
        if wanted.is_empty() {
            return Ok(());
        }
        let mut db = self.connect(Purpose::Deliver).await?;
        let mut rows = db.due_deliveries(&wanted, self.now()).await?;
        rows.sort_by_key(|((_, queued), due)| (due.due_at.time(), queued.event));
        let routing = self.0.routes.read(&mut db, rows.iter().map(|((tenant, _), _)| tenant.clone()).collect()).await?;
        let Sorted { mut jobs, unsendable, unfinished } = self.sort(&rows, &wanted, &routing);

        let unloaded: HashSet<_> =
            jobs.iter().filter(|job| job.ticket.payload.get().is_none()).map(|job| job.lease.event).collect();
        let payloads = db.payloads(&Vec::from_iter(unloaded)).await?;
        jobs.retain(|job| {
            _ = payloads.get(&job.lease.event).map(|payload| job.ticket.payload.set(payload.clone()));
            job.ticket.payload.get().is_some()
        });
        let leases: Vec<_> = jobs.iter().map(|job| job.lease).collect();
        db.take_leases(&leases, self.now() + self.0.settings.lease).await?;
        discard(&mut db, &routing, unsendable).await?;
        db.commit().await?;
        self.0.dispatcher.hand_over(jobs, Vec::from_iter(unfinished));
        Ok(())
    }

    fn sort<'a>(&self, rows: &'a [Row], wanted: &[(i64, usize)], routing: &Routing) -> Sorted<'a> {
        let (mut sorted, mut left) = (Sorted::default(), HashMap::<_, _>::from_iter(wanted.iter().copied()));
        let (token, mut loaded, mut last_loaded) = (rand::random(), 0, None);
        let lanes = &mut self.0.dispatcher.state().lanes;
        for (row @ (tenant, queued), due) in rows {
            let (&Queued { event, endpoint, .. }, left) = (queued, left.entry(queued.endpoint).or_default());
            if *left <= 1 || loaded >= MAX_LOADED {
                sorted.unfinished.insert(endpoint);
            }
            if *left == 0 || loaded >= MAX_LOADED {
                continue;
            }
            *left -= 1;
            let Some((target, bytes)) = routing.sendable(tenant, queued).zip(due.bytes) else {
                sorted.unsendable.push(row);
                continue;
            };
            let Some(ticket) = lanes.reserve(Demand { owner: target.owner, endpoint, event, bytes }) else {
                *left = 0;
                continue;
            };
            if ticket.payload.get().is_none() && last_loaded.replace(event) != Some(event) {
                loaded += bytes;
            }
            sorted.jobs.push(Job {
                lease: Lease { event, endpoint, token, place: due.due_at },
                event_id: due.event_id.clone(),
                created_at: due.created_at,
                ticket,
                target: target.clone(),
                source: routing.of(tenant).clone(),
                tries: due.tries,
                is_notice: is_notice(&queued.event_type),
            });
        }
        sorted
    }
}

/// Leaves those of an inactive endpoint that someone may be making active just now.
async fn discard(db: &mut Connection<'_>, routing: &Routing, mut unsendable: Vec<&(Tenant, Queued)>) -> Result<()> {
    let is_inactive = |(tenant, queued): &(Tenant, Queued)| {
        routing.member(tenant, queued.endpoint).is_some_and(|target| !target.endpoint.is_active())
    };
    let inactive: HashSet<_> =
        unsendable.iter().filter(|row| is_inactive(row)).map(|(_, queued)| queued.endpoint).collect();
    let held = db.hold_inactive(&Vec::from_iter(inactive)).await?;
    unsendable.retain(|row| !is_inactive(row) || held.contains(&row.1.endpoint));
    db.discard(&unsendable.into_iter().map(|(_, queued)| queued).collect::<Vec<_>>()).await
}
