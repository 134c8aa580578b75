//! Writes a batch of events with their deliveries.

use std::collections::HashMap;
use std::sync::Arc;

use super::idempotency::{self, Reservation};
use super::publication::{Draft, Subject};
use super::queue::Lease;
use crate::db::{Sql, row};
use crate::delivery::Job;
use crate::routing::Target;
use crate::{Delivery, DeliveryStatus, Event, EventIds, Result, Sender};

pub(crate) enum Published {
    New(Event),
    /// The answer that the idempotency key had before.
    Replayed(String),
}

/// What a batch leaves to do once it has committed.
#[derive(Default)]
pub(super) struct Stored {
    pub answers: Vec<Result<Published>>,
    /// Stored already claimed, so the loop need not read them back.
    pub jobs: Vec<Job>,
    /// Endpoints that had no room.
    pub backlogged: Vec<i64>,
}

/// An event to store, and where it goes.
struct Routed {
    event: Event,
    subject: Subject,
    targets: Vec<Arc<Target>>,
}

impl Sender {
    pub(super) async fn store(&self, sql: &mut Sql<'_>, drafts: Vec<Draft>, may_claim: bool) -> Result<Stored> {
        let (version, mut numbers) = sql.reserve_events(drafts.len() as i64).await?;
        let (mut routed, mut reservations) = (Vec::with_capacity(drafts.len()), Vec::with_capacity(drafts.len()));
        for Draft { event, subject, receipt } in drafts {
            let audience = self.0.audiences.get(sql, version, &event.organization, event.livemode).await?;
            let (first, targets) = (routed.len(), audience.subscribers(&event.event_type).cloned().collect());
            fan_out(Routed { event, subject, targets }, self.0.settings.event_ids, &mut routed);
            let reservation = match receipt {
                Some(receipt) => {
                    idempotency::reserve(sql, &receipt, Some(&routed[first].event.to_json()), self.now()).await?
                }
                None => Reservation::Fresh,
            };
            if !matches!(reservation, Reservation::Fresh) {
                routed.truncate(first);
            }
            reservations.push((reservation, routed.len() - first));
        }
        if routed.len() > numbers.len() {
            (_, numbers) = sql.reserve_events(routed.len() as i64).await?;
        }
        routed.iter_mut().zip(numbers).for_each(|(routed, seq)| routed.event.seq = seq);

        insert_events(sql, &routed).await?;
        let mut stored = self.insert_deliveries(sql, &routed, may_claim.then_some(version)).await?;
        let mut events = routed.into_iter().map(|routed| routed.event);
        for (reservation, count) in reservations {
            let first = events.by_ref().take(count).reduce(|first, _twin| first);
            stored.answers.push(match reservation {
                Reservation::Fresh => Ok(Published::New(first.expect("a fresh draft has an event"))),
                Reservation::Replay(json) => Ok(Published::Replayed(json)),
                Reservation::Refused(error) => Err(error),
            });
        }
        Ok(stored)
    }

    /// Given the routing version, it claims those that their endpoints have room for.
    async fn insert_deliveries(&self, sql: &mut Sql<'_>, routed: &[Routed], version: Option<i64>) -> Result<Stored> {
        let (mut stored, mut rows, mut rooms) = (Stored::default(), Vec::with_capacity(routed.len()), HashMap::new());
        let (token, lease_end) = (rand::random(), self.lease_end());
        for Routed { event, targets, .. } in routed {
            for target in targets {
                let (endpoint, owner) = (target.endpoint.seq, &target.endpoint.organization);
                let room = rooms.entry(endpoint).or_insert_with(|| self.0.engine.room_for_new(endpoint));
                let (status, due_at, lease) = match version {
                    _ if !target.is_active() => (DeliveryStatus::Discarded, None, None),
                    Some(version) if *room > 0 => {
                        *room -= 1;
                        stored.jobs.push(Job {
                            lease: Lease { event: event.seq, endpoint, token },
                            event_id: event.id.clone(),
                            payload: event.payload.clone().unwrap_or_default(),
                            target: target.clone(),
                            tries: 0,
                            version,
                        });
                        (DeliveryStatus::Pending, Some(lease_end), Some(token))
                    }
                    _ => {
                        stored.backlogged.push(endpoint);
                        (DeliveryStatus::Pending, Some(event.created_at), None)
                    }
                };
                let (is_foreign, status) = (*owner != event.organization, status.as_str());
                rows.push(row![
                    event.seq,
                    endpoint,
                    owner,
                    event.livemode,
                    is_foreign,
                    event.created_at,
                    status,
                    due_at,
                    lease
                ]);
            }
        }
        let columns = "event, endpoint, owner, livemode, is_foreign, created_at, status, due_at, lease";
        sql.insert("lacre_deliveries", columns, "", &rows).await.map(|()| stored)
    }
}

async fn insert_events(sql: &mut Sql<'_>, routed: &[Routed]) -> Result<()> {
    let rows = routed.iter().map(|Routed { event, subject, .. }| {
        row![
            event.seq,
            &event.id,
            &event.organization,
            event.livemode,
            event.created_at,
            &event.event_type,
            subject.object_type.as_ref(),
            subject.object_id.as_ref(),
            event.request_id.as_ref(),
            event.payload.as_deref()
        ]
    });
    let columns = "seq, id, organization, livemode, created_at, type, object_type, object_id, request_id, payload";
    sql.insert("lacre_events", columns, "", &rows.collect::<Vec<_>>()).await
}

/// Adds the event and, if endpoints do not share one, a twin for each endpoint after the first.
fn fan_out(mut first: Routed, ids: EventIds, routed: &mut Vec<Routed>) {
    let sharing = if ids == EventIds::Shared { usize::MAX } else { 1 };
    let others = first.targets.split_off(sharing.min(first.targets.len()));
    let twin = |target| Routed { event: first.event.twin(), subject: first.subject.clone(), targets: vec![target] };
    let twins: Vec<_> = others.into_iter().map(twin).collect();
    let own = first.targets.iter().filter(|target| target.endpoint.organization == first.event.organization);
    first.event.deliveries = own.map(|target| Delivery::unattempted(target)).collect();
    routed.push(first);
    routed.extend(twins);
}
