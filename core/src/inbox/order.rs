//! Which of an object's states is the newest, when events come in any order and times are whole seconds.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::fingerprint::{self, Fingerprint};
use super::wire::{Object, text_of};
use crate::{Event, rfc3339};

/// A store gives at most this many states of an object. A full page may have cut a tie short, so it proves nothing.
pub(super) const MAX_STATES: usize = 33;

/// An event of one object, as an inbox keeps it.
#[derive(Clone, Copy)]
pub struct State<'a> {
    /// The later of the event's `created_at` and its object's `updated_at`, in milliseconds.
    pub rank: u64,
    /// Higher for an event that arrived later.
    pub arrival: u64,
    /// Empty if it was erased, or its retention has ended.
    pub body: &'a str,
}

impl<'a> State<'a> {
    /// `None` unless the body is a Chargefy event.
    pub fn new(body: &'a str, arrival: u64) -> Option<Self> {
        Some(Self { rank: Standing::of(&Event::parse(body.as_bytes()).ok()?).rank, arrival, body })
    }
}

/// The newest state of an object that an inbox has seen.
#[derive(Clone, PartialEq, Eq)]
pub struct Latest {
    /// As JSON.
    pub object: String,
    /// False if another state may be newer. Ask the sender's API then.
    pub certain: bool,
}

impl Latest {
    /// Picks among the states of the newest rank, with those of the rank before it to break a tie. Events up to
    /// `direct_until` may have been handled without the inbox. `None` if every body has gone.
    pub fn of(states: &[State], direct_until: u64) -> Option<Self> {
        let readable: Vec<_> = states.iter().filter_map(Link::of).collect();
        let rank = readable.iter().map(|link| link.state.rank).max()?;
        let rank_before = states.iter().map(|state| state.rank).filter(|&other| other < rank).max();
        let of_rank = |rank| readable.iter().filter(move |link| Some(link.state.rank) == rank).collect::<Vec<_>>();
        let is_whole = |rank| states.iter().all(|state| state.rank < rank || !state.body.is_empty());

        let tie = of_rank(Some(rank));
        let (newest, is_proven) = match tie[..] {
            [only] => (only, true),
            _ => {
                let before = if rank_before.is_some_and(is_whole) { of_rank(rank_before) } else { Vec::new() };
                // For a nested object, `previous_attributes` has either all its old keys or only the changed ones. Try
                // both: one must prove a last state, and the other must not prove a different one.
                let readings = [false, true].map(|merges| (Node::all(&tie, merges), Node::all(&before, merges)));
                let proven = match readings.each_ref().map(|(tie, before)| prove_last(tie, before)) {
                    [Some(one), Some(other)] if one != other => None,
                    [one, other] => one.or(other).filter(|_| states.len() < MAX_STATES),
                };
                let [(tie, _), _] = &readings;
                let candidates = tie.iter().filter(|node| proven.is_none_or(|state| node.state == state));
                let likelihood = |node: &&Node| (node.link.stage, !node.is_followed(tie), node.link.state.arrival);
                (candidates.max_by_key(likelihood)?.link, proven.is_some())
            }
        };
        Some(Self { object: newest.event.object.into(), certain: is_proven && is_whole(rank) && rank > direct_until })
    }

    /// The object as any type.
    pub fn object<'a, T: serde::Deserialize<'a>>(&'a self) -> Result<T, crate::Error> {
        crate::parse_json(self.object.as_bytes())
    }

    pub(super) fn to_json(&self) -> String {
        Object::new().raw("object", &self.object).flag("certain", self.certain).end()
    }
}

impl core::fmt::Debug for Latest {
    fn fmt(&self, formatter: &mut core::fmt::Formatter) -> core::fmt::Result {
        formatter.debug_struct("Latest").field("certain", &self.certain).finish_non_exhaustive()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Created,
    Changed,
    Deleted,
}

/// Where an event stands in its object's history, as far as it alone can tell.
pub(super) struct Standing {
    created_at: u64,
    pub rank: u64,
    stage: Stage,
}

impl Standing {
    pub fn of(event: &Event) -> Self {
        // A rank is above zero, which stands for no time at all.
        let created_at = rfc3339::millis(&event.created_at).unwrap_or(0).max(1);
        let updated_at = text_of(event.object, "updated_at").and_then(|time| rfc3339::millis(&time));
        let stage = match event.event_type.as_bytes() {
            name if name.ends_with(b".created") => Stage::Created,
            name if name.ends_with(b".deleted") => Stage::Deleted,
            _ => Stage::Changed,
        };
        Self { created_at, rank: created_at.max(updated_at.unwrap_or(0)), stage }
    }

    /// Of an object's due events, the one with the lowest place runs first.
    pub fn place(&self) -> u64 {
        self.created_at * 3 + self.stage as u64
    }
}

struct Link<'a> {
    state: &'a State<'a>,
    event: Event<'a>,
    stage: Stage,
    previous: Option<&'a str>,
}

impl<'a> Link<'a> {
    fn of(state: &'a State<'a>) -> Option<Self> {
        let event = Event::parse(state.body.as_bytes()).ok()?;
        let Standing { created_at, rank, stage } = Standing::of(&event);
        // A resend may carry the object's present state, which its type and `previous_attributes` do not describe.
        let is_rebuilt = rank > created_at && stage != Stage::Deleted;
        let (stage, previous) = if is_rebuilt { (Stage::Changed, None) } else { (stage, event.previous_attributes) };
        Some(Self { state, event, stage, previous })
    }
}

/// An event that shares its rank with others, with the fingerprints that put them in order.
struct Node<'a> {
    link: &'a Link<'a>,
    state: Fingerprint,
    /// What its `previous_attributes` turn its state back into.
    earlier: Option<Fingerprint>,
}

impl<'a> Node<'a> {
    fn all(links: &[&'a Link<'a>], merges: bool) -> Vec<Self> {
        let node = |&link: &&'a Link<'a>| {
            let earlier =
                link.previous.map(|previous| fingerprint::of_earlier_state(link.event.object, previous, merges));
            Self { link, state: fingerprint::of_state(link.event.object), earlier }
        };
        links.iter().map(node).collect()
    }

    fn follows(&self, state: Fingerprint) -> bool {
        self.state != state && self.earlier == Some(state)
    }

    fn is_followed(&self, among: &[Self]) -> bool {
        among.iter().any(|other| other.follows(self.state))
    }
}

/// The last state of a tie, if no other order fits its events.
fn prove_last(tie: &[Node], before: &[Node]) -> Option<Fingerprint> {
    let is_first = |node: &Node| node.link.stage == Stage::Created;
    let one_state = sole_state(tie, &|_| true).or_else(|| sole_state(tie, &|node| node.link.stage == Stage::Deleted));
    if one_state.is_some() || tie.iter().any(|node| node.link.stage == Stage::Deleted) {
        return one_state;
    }
    if !tie.iter().any(is_first) {
        let is_last = |node: &Node| !node.is_followed(before) && (before.len() == 1 || !is_first(node));
        return follow_chain(tie, sole_state(before, &|_| true).or_else(|| sole_state(before, &is_last))?);
    }
    // An event with no `previous_attributes` still comes after a `*.created`.
    let only_other = sole_state(tie, &|node| !is_first(node)).filter(|_| tie.iter().all(|node| node.earlier.is_none()));
    only_other.or_else(|| follow_chain(tie, sole_state(tie, &is_first)?))
}

/// The state of the nodes that count, if there are any and they agree.
fn sole_state(nodes: &[Node], counts: &dyn Fn(&Node) -> bool) -> Option<Fingerprint> {
    let state = nodes.iter().find(|node| counts(node))?.state;
    nodes.iter().all(|node| node.state == state || !counts(node)).then_some(state)
}

/// The end of the one chain from `start` that accounts for every event.
///
/// A chain that returns to a state proves nothing: after A→B is missed, B→A and then A→B would read as ending in A.
fn follow_chain(tie: &[Node], start: Fingerprint) -> Option<Fingerprint> {
    let mut left: Vec<_> = tie.iter().filter(|node| node.link.stage == Stage::Changed).collect();
    let (mut current, mut visited) = (start, vec![start]);
    while let Some(next) = left.iter().find(|node| node.follows(current)).map(|node| node.state) {
        // One change may send events of several types. Two of one type are two changes.
        let mut types = Vec::new();
        for node in left.iter().filter(|node| node.follows(current)) {
            if node.state != next || visited.contains(&next) || types.contains(&&node.link.event.event_type) {
                return None;
            }
            types.push(&node.link.event.event_type);
        }
        left.retain(|node| !node.follows(current));
        visited.push(next);
        current = next;
    }
    left.iter().all(|node| node.state == current).then_some(current)
}
