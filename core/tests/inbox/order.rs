//! Generated histories, delivered in every order.

use lacre::inbox::{Latest, State};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::{Host, duty, event, time};

/// A change to an object: the seconds since the last, and its next status. Few statuses make states return.
type Change = (u64, u8);

struct Sent {
    body: String,
    /// The index of the state that it carries.
    carries: usize,
}

struct History {
    seconds: Vec<u64>,
    statuses: Vec<u8>,
    ends_deleted: bool,
}

impl History {
    fn new(changes: &[Change], ends_deleted: bool) -> Self {
        let (mut seconds, mut statuses) = (vec![1], vec![0]);
        for &(gap, status) in changes {
            if statuses.last() != Some(&status) {
                seconds.push(seconds[seconds.len() - 1] + gap);
                statuses.push(status);
            }
        }
        Self { seconds, statuses, ends_deleted }
    }

    /// The event of change `index`. A resend that the sender rebuilt carries a later state.
    fn sent(&self, index: usize, carries: usize) -> Sent {
        let kind = match index {
            0 => "created",
            _ if self.ends_deleted && index + 1 == self.statuses.len() => "deleted",
            _ => "updated",
        };
        let updated_at = (carries > 0).then(|| time(self.seconds[carries]));
        let object = json!({ "id": "sub_1", "status": self.statuses[carries], "updated_at": updated_at });
        let previous = json!((kind == "updated").then(|| json!({ "status": self.statuses[index - 1] })));
        Sent {
            body: event(&format!("evt_{index}"), &format!("sub.{kind}"), self.seconds[index], object, previous),
            carries,
        }
    }

    fn has_cycle(&self) -> bool {
        (1..self.statuses.len()).any(|index| self.statuses[..index].contains(&self.statuses[index]))
    }
}

fn each_order(items: &mut [usize], fixed: usize, visit: &mut dyn FnMut(&[usize])) {
    if fixed == items.len() {
        return visit(items);
    }
    for other in fixed..items.len() {
        items.swap(fixed, other);
        each_order(items, fixed + 1, visit);
        items.swap(fixed, other);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 80, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Each prefix of an order is a delivery with the other events missed.
    #[test]
    fn what_is_saved_is_the_last_state_that_arrived_or_is_uncertain(
        changes in vec((prop_oneof![3 => Just(0u64), 1 => Just(1)], 0u8..5), 1..=4),
        ends_deleted: bool,
        rebuilt in proptest::option::of((0usize..4, 1usize..4)),
    ) {
        let history = History::new(&changes, ends_deleted);
        let count = history.statuses.len();
        let carries = |index: usize| rebuilt.filter(|(old, _)| *old == index).map_or(index, |(_, on)| (index + on).min(count - 1));
        let sent: Vec<_> = (0..count).map(|index| history.sent(index, carries(index))).collect();
        let spoilt = (0..count).filter(|&index| carries(index) != index).count();

        each_order(&mut Vec::from_iter(0..count), 0, &mut |order| {
            let (mut host, mut saved) = (Host::new(), None);
            for (arrived, &index) in (1..).zip(order) {
                // The first event comes again with each of the others.
                [order[0], index].iter().for_each(|&index| host.store(&sent[index].body));
                let counts = host.drain(duty(), |worker, run| saved = Some(worker.latest(run.job).unwrap()));
                assert_eq!(counts.done, 1);

                let Latest { object, certain } = saved.take().unwrap();
                let last = order[..arrived].iter().map(|&index| sent[index].carries).max().unwrap();
                let is_right = serde_json::from_str::<Value>(&object).unwrap()["status"] == history.statuses[last];
                // With a state that returns and two events gone, the rest can be, byte for byte, another whole history.
                let can_deceive = history.has_cycle() && count - arrived + spoilt >= 2;
                assert!(is_right || !certain || can_deceive, "wrong after {:?}", &order[..arrived]);
                assert!(certain || arrived < count || spoilt > 0 || history.has_cycle(), "uncertain after {order:?}");
            }
        });
    }
}

/// Of events in one second, each with its type, state and previous attributes, after one earlier state.
fn latest_of(before: Value, tie: &[(&str, Value, Value)]) -> (Value, bool) {
    let tie =
        tie.iter().map(|(event_type, state, previous)| event("e", event_type, 2, state.clone(), previous.clone()));
    let bodies: Vec<_> = tie.chain([event("e", "a.updated", 1, before, Value::Null)]).collect();
    let states: Vec<_> = bodies.iter().rev().zip(0..).filter_map(|(body, arrival)| State::new(body, arrival)).collect();
    let latest = Latest::of(&states, 0).unwrap();
    (latest.object().unwrap(), latest.certain)
}

#[test]
fn nested_changes_may_be_whole_or_partial_and_null_is_absent() {
    let [first, second, third] = [json!({ "a": "1" }), json!({ "a": "1", "b": "2" }), json!({ "a": "3", "b": "2" })];
    let state = |metadata: &Value| json!({ "metadata": metadata, "items": [1, [2]] });
    let (whole, partial) = ([first.clone(), second.clone()], [json!({ "b": null }), json!({ "a": "1" })]);
    for [to_first, to_second] in [whole, partial].map(|both| both.map(|old| json!({ "metadata": old }))) {
        let tie = [("a.updated", state(&second), to_first), ("a.updated", state(&third), to_second)];
        assert_eq!(latest_of(state(&first), &tie), (state(&third), true));
        assert!(!latest_of(json!({ "metadata": first, "items": [[2], 1] }), &tie).1);
    }
}

#[test]
fn one_change_may_send_two_types_but_not_one_type_twice() {
    let status = |status: u8| json!({ "status": status });
    let tie =
        |twin| [("a.updated", status(1), status(0)), (twin, status(1), status(0)), ("a.updated", status(2), status(1))];
    assert_eq!(latest_of(status(0), &tie("a.paused")), (status(2), true));
    assert!(!latest_of(status(0), &tie("a.updated")).1);
}

#[test]
fn ranks_are_instants() {
    let rank = |time: &str| {
        let body = event("e", "a.b", 0, json!({ "updated_at": time }), Value::Null);
        State::new(&body, 0).unwrap().rank
    };
    assert_eq!(rank("never"), 1_767_225_600_000);
    assert_eq!(rank("2028-02-29T21:00:00.25-03:00"), 1_835_481_600_250);
    assert_eq!(rank("2100-03-01t05:30:00.123999+05:30"), 4_107_542_400_123);
}
