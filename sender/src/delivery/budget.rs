//! The memory that claimed deliveries may take, and how it is shared.
//!
//! An organization may hold only as much as is still free. So one alone gets half, two get a third
//! each, and there is always room for a newcomer. Within an organization's room the same holds for
//! each endpoint, so those that hang leave some for one that answers.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use bytes::Bytes;

use crate::lock::lock;

const CAPACITY: usize = 128 * 1024 * 1024;

/// About what a delivery's task and connection take.
const OVERHEAD: usize = 16 * 1024;

/// Whoever reads it from the ledger first sets it.
type SharedPayload = Arc<OnceLock<Bytes>>;

/// What one delivery asks for.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// Stands for the endpoint's organization.
    pub owner: u64,
    pub endpoint: i64,
    pub event: i64,
    /// Of the payload.
    pub bytes: usize,
}

#[derive(Clone)]
pub(super) struct Budget(Arc<Mutex<Accounts>>);

/// A delivery's part of the budget, until it is dropped.
pub(crate) struct Ticket {
    /// One copy for all of an organization's deliveries of the event.
    pub payload: SharedPayload,
    demand: Demand,
    budget: Budget,
}

#[derive(Default)]
struct Accounts {
    overhead: usize,
    total: usize,
    owners: HashMap<u64, Account>,
    endpoints: HashMap<i64, Account>,
    payloads: HashMap<(u64, i64), (usize, SharedPayload)>,
}

#[derive(Clone, Copy, Default)]
struct Account {
    deliveries: usize,
    bytes: usize,
}

impl Budget {
    /// With few sockets, each delivery weighs more, so that they are shared by the same rule.
    pub fn new(sockets: usize) -> Self {
        Self(Arc::new(Mutex::new(Accounts { overhead: OVERHEAD.max(CAPACITY / sockets), ..Accounts::default() })))
    }

    pub fn deliveries_held(&self, endpoint: i64) -> usize {
        lock(&self.0).endpoints.get(&endpoint).map_or(0, |account| account.deliveries)
    }

    pub fn has_room(&self, demand: &Demand) -> bool {
        lock(&self.0).cost_if_it_fits(demand).is_some()
    }

    pub fn take(&self, demand: Demand) -> Option<Ticket> {
        let accounts = &mut *lock(&self.0);
        let cost = accounts.cost_if_it_fits(&demand)?;
        accounts.total += cost;
        charge(&mut accounts.owners, demand.owner, cost);
        charge(&mut accounts.endpoints, demand.endpoint, accounts.overhead + demand.bytes);
        let (holders, payload) = accounts.payloads.entry((demand.owner, demand.event)).or_default();
        *holders += 1;
        Some(Ticket { payload: payload.clone(), demand, budget: self.clone() })
    }
}

impl Accounts {
    fn cost_if_it_fits(&self, demand: &Demand) -> Option<usize> {
        let is_held = self.payloads.contains_key(&(demand.owner, demand.event));
        let cost = self.overhead + if is_held { 0 } else { demand.bytes };
        let owner = self.owners.get(&demand.owner).map_or(0, |account| account.bytes) + cost;
        let endpoint =
            self.endpoints.get(&demand.endpoint).map_or(0, |account| account.bytes) + self.overhead + demand.bytes;
        (self.total + cost + owner + endpoint <= CAPACITY).then_some(cost)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let (accounts, Demand { owner, endpoint, event, bytes }) = (&mut *lock(&self.budget.0), self.demand);
        let mut cost = accounts.overhead;
        if let Entry::Occupied(mut payload) = accounts.payloads.entry((owner, event)) {
            payload.get_mut().0 -= 1;
            if payload.get().0 == 0 {
                payload.remove();
                cost += bytes;
            }
        }
        accounts.total -= cost;
        refund(&mut accounts.owners, owner, cost);
        refund(&mut accounts.endpoints, endpoint, accounts.overhead + bytes);
    }
}

fn charge<K: Hash + Eq>(accounts: &mut HashMap<K, Account>, key: K, bytes: usize) {
    let account = accounts.entry(key).or_default();
    *account = Account { deliveries: account.deliveries + 1, bytes: account.bytes + bytes };
}

fn refund<K: Hash + Eq>(accounts: &mut HashMap<K, Account>, key: K, bytes: usize) {
    if let Entry::Occupied(mut account) = accounts.entry(key) {
        match *account.get() {
            Account { deliveries: 1, .. } => drop(account.remove()),
            held => drop(account.insert(Account { deliveries: held.deliveries - 1, bytes: held.bytes - bytes })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1024 * 1024;

    /// Takes all that 100 endpoints of one organization can get, of events that no two share.
    fn hog(budget: &Budget, owner: u64) -> Vec<Ticket> {
        let first = owner as i64 * 10_000;
        let demand = |event| Demand { owner, endpoint: first + event % 100, event: first + event, bytes: MIB };
        (0..3200).filter_map(|event| budget.take(demand(event))).collect()
    }

    #[test]
    fn organizations_that_hog_leave_room_for_another_and_for_their_own_healthy_endpoint() {
        let budget = Budget::new(65_536);
        let first = hog(&budget, 1);
        assert!((60..=64).contains(&first.len()));
        assert!(budget.has_room(&Demand { owner: 1, endpoint: 0, event: 0, bytes: 1000 }));

        let others: Vec<_> = (2..200).flat_map(|owner| hog(&budget, owner)).collect();
        assert!(first.len() + others.len() < 128);
        let small = (0..32).map(|event| budget.take(Demand { owner: 0, endpoint: 0, event, bytes: 1000 }));
        assert_eq!(small.flatten().collect::<Vec<_>>().len(), 32);

        drop((first, others));
        let accounts = lock(&budget.0);
        assert_eq!(accounts.total + accounts.owners.len() + accounts.endpoints.len() + accounts.payloads.len(), 0);
    }

    #[test]
    fn one_event_to_many_endpoints_is_held_once() {
        let budget = Budget::new(65_536);
        let take = |endpoint| budget.take(Demand { owner: 1, endpoint, event: 1, bytes: MIB });
        let tickets: Vec<_> = (0..1500).map(take).collect::<Option<_>>().unwrap();
        assert!(tickets.iter().all(|ticket| Arc::ptr_eq(&ticket.payload, &tickets[0].payload)));
    }

    #[test]
    fn one_organization_takes_at_most_half_of_the_sockets() {
        let budget = Budget::new(512);
        let take = |endpoint| budget.take(Demand { owner: 1, endpoint, event: 1, bytes: 100 });
        assert!((250..=256).contains(&(0..1000).filter_map(take).collect::<Vec<_>>().len()));
    }
}
