//! Publishers who arrive during a commit share the next one, and no organization fills it alone.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock::lock;

const MAX_ITEMS: usize = 256;

/// Weights are about the bytes that an item writes.
const MAX_WEIGHT: usize = 4 * 1024 * 1024;
const ORGANIZATION_SHARE: usize = 1024 * 1024;

/// Whoever is told to by [`join`](Self::join) loops on [`goes_on`](Self::goes_on) and [`take`](Self::take).
pub(crate) struct Batches<T>(Mutex<Queue<T>>);

struct Queue<T> {
    waiting: VecDeque<(Arc<str>, usize, T)>,
    /// When the commit that is under way began.
    busy_since: Option<Instant>,
}

impl<T> Batches<T> {
    pub fn new() -> Self {
        Self(Mutex::new(Queue { waiting: VecDeque::new(), busy_since: None }))
    }

    /// True if no commit is under way, so the caller must start one.
    pub fn join(&self, organization: Arc<str>, weight: usize, item: T) -> bool {
        let mut queue = lock(&self.0);
        queue.waiting.push_back((organization, weight, item));
        let was_idle = queue.busy_since.is_none();
        queue.busy_since.get_or_insert_with(Instant::now);
        was_idle
    }

    pub fn goes_on(&self) -> bool {
        let mut queue = lock(&self.0);
        queue.busy_since = (!queue.waiting.is_empty()).then(Instant::now);
        queue.busy_since.is_some()
    }

    /// In order of arrival, less what is past its organization's share.
    pub fn take(&self) -> Vec<T> {
        let (mut queue, mut batch, mut passed_over) = (lock(&self.0), Vec::new(), Vec::new());
        let (mut total, mut shares) = (0, HashMap::<Arc<str>, usize>::new());
        while batch.len() < MAX_ITEMS
            && total < MAX_WEIGHT
            && let Some((organization, weight, item)) = queue.waiting.pop_front()
        {
            let share = shares.entry(organization.clone()).or_default();
            if *share < ORGANIZATION_SHARE {
                (*share, total) = (*share + weight, total + weight);
                batch.push(item);
            } else {
                passed_over.push((organization, weight, item));
            }
        }
        passed_over.into_iter().rev().for_each(|entry| queue.waiting.push_front(entry));
        batch
    }

    pub fn take_all(&self) -> Vec<T> {
        lock(&self.0).waiting.drain(..).map(|(.., item)| item).collect()
    }

    pub fn busy_for(&self) -> Duration {
        lock(&self.0).busy_since.map_or(Duration::ZERO, |since| since.elapsed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_publish_passes_another_organizations_heavy_ones() {
        let batches = Batches::new();
        let starts: Vec<_> = (0..3).map(|item| batches.join("org_a".into(), ORGANIZATION_SHARE, item)).collect();
        batches.join("org_b".into(), 100, 3);
        assert_eq!(starts, [true, false, false]);
        assert_eq!([batches.take(), batches.take(), batches.take()], [vec![0, 3], vec![1], vec![2]]);
        assert!(!batches.goes_on());
    }
}
