//! Writes a batch of events with their deliveries.

use std::collections::HashSet;
use std::sync::Arc;

use super::idempotency::take_receipts;
use super::publication::{Draft, Published};
use crate::db::Connection;
use crate::db::ops::events::{NewEvent, Subject};
use crate::db::ops::queue::NewDelivery;
use crate::delivery::budget::Demand;
use crate::delivery::dispatcher::Job;
use crate::model::lease::{Lease, Place};
use crate::model::notice::is_notice;
use crate::routing::{Routes, Routing, Target};
use crate::{Delivery, DeliveryStatus, Error, Event, EventIds, Result, Sender};

/// What a batch leaves to do once it has committed.
#[derive(Default)]
pub(crate) struct Stored {
    /// One for each draft.
    pub answers: Vec<Result<Published>>,
    /// Stored already claimed, so the loop need not read them back.
    pub jobs: Vec<Job>,
    /// Endpoints that had no room.
    pub backlogged: Vec<i64>,
}

/// An event to store, and where it goes.
struct Routed<'a> {
    event: Event,
    subject: Subject,
    source: &'a Arc<Routes>,
    targets: Vec<&'a Arc<Target>>,
    /// Whether it stands for the event that was published, at an endpoint that has events of its own.
    is_twin: bool,
}

impl Sender {
    /// With `may_claim`, deliveries whose endpoints have room are stored under this process's lease.
    pub(crate) async fn store(&self, db: &mut Connection<'_>, drafts: Vec<Draft>, may_claim: bool) -> Result<Stored> {
        let known = self.answers_known_already(db, &drafts).await?;
        let fresh: Vec<_> =
            drafts.into_iter().zip(&known).filter(|(_, answer)| answer.is_none()).map(|(draft, _)| draft).collect();
        let routing = self.0.routes.read(db, fresh.iter().map(|draft| draft.tenant.clone()).collect()).await?;
        let mut routed = Vec::with_capacity(fresh.len());
        fresh.into_iter().for_each(|draft| fan_out(draft, &routing, self.0.settings.event_ids, &mut routed));
        let (numbers, now) = (db.begin_publishing(routed.len(), self.now()).await?, self.now());
        routed.iter_mut().zip(numbers).for_each(|(routed, seq)| routed.event.stamp(seq, now));

        let targets = routed.iter().flat_map(|routed| &routed.targets).map(|target| &target.endpoint);
        let inactive: HashSet<_> =
            targets.filter(|endpoint| !endpoint.is_active()).map(|endpoint| endpoint.seq).collect();
        let inactive = db.hold_inactive(&Vec::from_iter(inactive)).await?.into_iter().collect();
        let (deliveries, mut stored) = self.plan_deliveries(&routed, &inactive, may_claim);
        db.insert_events(&new_events(&routed)).await?;
        db.insert_deliveries(&deliveries).await?;

        let mut events = routed.into_iter().filter(|routed| !routed.is_twin).map(|routed| routed.event);
        let new = |answer: Option<_>| answer.or_else(|| events.next().map(|event| Ok(Published::New(event))));
        stored.answers = known.into_iter().filter_map(new).collect();
        Ok(stored)
    }

    /// For each draft, its answer if it is not to be stored: its API key is revoked, or its idempotency key used.
    async fn answers_known_already(
        &self,
        db: &mut Connection<'_>,
        drafts: &[Draft],
    ) -> Result<Vec<Option<Result<Published>>>> {
        let trusted: HashSet<_> = drafts.iter().filter_map(|draft| draft.trusted_key.as_deref()).collect();
        let working = db.unrevoked_keys(&Vec::from_iter(trusted)).await?;
        let is_revoked =
            |draft: &Draft| draft.trusted_key.as_deref().is_some_and(|id| working.iter().all(|other| other != id));
        let keyed = drafts.iter().filter(|draft| !is_revoked(draft));
        let receipts: Vec<_> =
            keyed.filter_map(|draft| Some((draft.receipt.as_ref()?, Some(draft.event.id.as_str())))).collect();
        let mut earlier = take_receipts(db, &receipts, self.now()).await?.into_iter();
        let answer = |draft: &Draft| match &draft.receipt {
            _ if is_revoked(draft) => Some(Err(Error::unauthenticated())),
            Some(_) => Some(earlier.next()?.transpose()?.map(|earlier| Published::Replayed(earlier.answer.subject))),
            None => None,
        };
        Ok(drafts.iter().map(answer).collect())
    }

    fn plan_deliveries<'a>(
        &self,
        routed: &'a [Routed],
        inactive: &HashSet<i64>,
        may_claim: bool,
    ) -> (Vec<NewDelivery<'a>>, Stored) {
        let (mut deliveries, mut stored) = (Vec::with_capacity(routed.len()), Stored::default());
        let (token, lease_end) = (rand::random(), Place::at(self.now() + self.0.settings.lease));
        let state = self.0.dispatcher.state();
        for Routed { event, source, targets, is_twin, .. } in routed {
            // A twin's payload is made when the loop claims it, a few at a time.
            let may_claim = may_claim && !is_twin;
            let (payload, place) = (event.payload.clone().unwrap_or_default(), Place::queued(event.created_at));
            for &target in targets {
                let endpoint = &target.endpoint;
                let demand =
                    Demand { owner: target.owner, endpoint: endpoint.seq, event: event.seq, bytes: payload.len() };
                let ticket = if may_claim && endpoint.is_active() { state.lanes.reserve_new(demand) } else { None };
                let (status, due_at, lease) = match ticket {
                    Some(ticket) => {
                        ticket.payload.get_or_init(|| payload.clone());
                        stored.jobs.push(Job {
                            lease: Lease { event: event.seq, endpoint: endpoint.seq, token, place },
                            event_id: event.id.clone(),
                            created_at: event.created_at,
                            ticket,
                            target: target.clone(),
                            source: Arc::clone(source),
                            tries: 0,
                            is_notice: is_notice(&event.event_type),
                        });
                        (DeliveryStatus::Pending, Some(lease_end), Some(token))
                    }
                    None if inactive.contains(&endpoint.seq) => (DeliveryStatus::Discarded, None, None),
                    None => {
                        stored.backlogged.push(endpoint.seq);
                        (DeliveryStatus::Pending, Some(place), None)
                    }
                };
                deliveries.push(NewDelivery { event, endpoint, status, due_at, lease });
            }
        }
        (deliveries, stored)
    }
}

/// Adds the event and, if endpoints do not share one, a twin for each endpoint after the first.
fn fan_out<'a>(draft: Draft, routing: &'a Routing, ids: EventIds, routed: &mut Vec<Routed<'a>>) {
    let Draft { tenant, mut event, subject, .. } = draft;
    // Inactive endpoints too, since what they miss is recorded. A notice is no platform's business.
    let is_addressed = |target: &&Arc<Target>| {
        target.endpoint.subscribes_to(&event.event_type)
            && !(target.endpoint.is_platform && is_notice(&event.event_type))
    };
    let (source, mut targets) = (routing.of(&tenant), Vec::from_iter(routing.audience(&tenant).filter(is_addressed)));
    let others = targets.split_off(if ids == EventIds::Shared { targets.len() } else { targets.len().min(1) });
    let twin =
        |target| Routed { event: event.twin(), subject: subject.clone(), source, targets: vec![target], is_twin: true };
    let twins: Vec<_> = others.into_iter().map(twin).collect();
    event.deliveries =
        targets.iter().filter(|target| !target.endpoint.is_platform).map(|target| unattempted(target)).collect();
    routed.push(Routed { event, subject, source, targets, is_twin: false });
    routed.extend(twins);
}

/// Twins follow the event that holds their payload.
fn new_events<'a>(routed: &'a [Routed]) -> Vec<NewEvent<'a>> {
    let mut original = 0;
    let new = |Routed { event, subject, is_twin, .. }: &'a Routed| {
        original = if *is_twin { original } else { event.seq };
        NewEvent { event, subject, payload_of: is_twin.then_some(original) }
    };
    routed.iter().map(new).collect()
}

fn unattempted(Target { endpoint, .. }: &Target) -> Delivery {
    Delivery {
        endpoint: endpoint.id.clone(),
        url: endpoint.url.clone(),
        status: if endpoint.is_active() { DeliveryStatus::Pending } else { DeliveryStatus::Discarded },
        attempted_at: None,
        http_code: None,
        retry_at: None,
        is_open: endpoint.is_active(),
    }
}
