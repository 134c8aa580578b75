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
    assert_eq!(rank("2026-01-01T00:07:00Z"), 1_767_226_020_000);
    assert_eq!(rank("2028-02-29T21:00:00.25-03:00"), 1_835_481_600_250);
    assert_eq!(rank("2100-03-01t05:30:00.123999+05:30"), 4_107_542_400_123);
}

fn status(status: u8) -> Value {
    json!({ "status": status })
}

/// An event that leaves its object in one status, and says which it had before, if any.
fn change(event_type: &str, second: u64, to: u8, from: Option<u8>) -> String {
    event("e", event_type, second, status(to), json!(from.map(status)))
}

fn states_of(bodies: &[String]) -> Vec<State<'_>> {
    bodies.iter().zip(0..).map(|(body, arrival)| State::new(body, arrival).unwrap()).collect()
}

/// The newest status if it is certain, which it must be in every order of arrival or in none.
fn certain_status(bodies: &[String]) -> Option<u64> {
    let mut answers = Vec::new();
    each_order(&mut Vec::from_iter(0..bodies.len()), 0, &mut |order| {
        let arrived: Vec<_> = order.iter().map(|&index| bodies[index].clone()).collect();
        let latest = Latest::of(&states_of(&arrived), 0).unwrap();
        answers.push(latest.certain.then(|| latest.object::<Value>().unwrap()["status"].as_u64().unwrap()));
    });
    answers.dedup();
    assert_eq!(answers.len(), 1, "{answers:?}");
    answers[0]
}

#[test]
fn events_that_agree_need_no_order() {
    assert_eq!(certain_status(&[change("a.updated", 1, 1, Some(0)), change("a.paid", 1, 1, None)]), Some(1));
    assert_eq!(certain_status(&[change("a.updated", 1, 1, Some(0)), change("a.paid", 1, 2, None)]), None);
}

#[test]
fn in_a_tie_created_is_first_and_deleted_is_last() {
    let [created, paid] = [change("a.created", 1, 0, None), change("a.paid", 1, 1, None)];
    assert_eq!(certain_status(&[created.clone(), paid.clone()]), Some(1));
    assert_eq!(certain_status(&[created, paid, change("a.deleted", 1, 2, None)]), Some(2));
    assert_eq!(certain_status(&[change("a.deleted", 1, 1, None), change("a.deleted", 1, 2, None)]), None);
}

#[test]
fn a_tie_goes_on_from_the_end_of_the_tie_before_it() {
    let after = |before: [String; 2]| {
        certain_status(&[before, [change("a.updated", 2, 3, Some(2)), change("a.updated", 2, 4, Some(3))]].concat())
    };
    assert_eq!(after([change("a.updated", 1, 1, Some(0)), change("a.updated", 1, 2, Some(1))]), Some(4));
    assert_eq!(after([change("a.created", 1, 1, None), change("a.paid", 1, 2, None)]), Some(4));
    assert_eq!(after([change("a.updated", 1, 1, None), change("a.paid", 1, 2, None)]), None);
}

#[test]
fn a_resend_with_a_later_state_is_not_taken_for_the_first() {
    let resent = |event_type| event("e", event_type, 1, json!({ "status": 2, "updated_at": time(2) }), Value::Null);
    assert_eq!(certain_status(&[resent("a.created"), change("a.paid", 2, 1, None)]), None);
    assert_eq!(certain_status(&[resent("a.deleted"), change("a.paid", 2, 1, None)]), Some(2));
}

#[test]
fn an_uncertain_tie_still_gives_the_state_that_nothing_follows() {
    let [first, second] = [change("a.updated", 1, 1, Some(0)), change("a.updated", 1, 2, Some(1))];
    for arrived in [[first.clone(), second.clone()], [second, first]] {
        let latest = Latest::of(&states_of(&arrived), 0).unwrap();
        assert_eq!((latest.object().unwrap(), latest.certain), (status(2), false));
    }
}

#[test]
fn a_body_that_has_gone_matters_only_if_it_may_be_the_newest() {
    let bodies = [change("a.updated", 2, 1, Some(0))];
    let kept = states_of(&bodies)[0];
    let is_certain_beside = |rank| Latest::of(&[kept, State { rank, arrival: 9, body: "" }], 0).unwrap().certain;
    assert_eq!([kept.rank - 1, kept.rank, kept.rank + 1].map(is_certain_beside), [true, false, false]);
    assert_eq!(Latest::of(&[State { body: "", ..kept }], 0), None);
}

#[test]
fn a_state_from_before_the_inbox_was_on_is_uncertain() {
    let bodies = [change("a.updated", 2, 1, Some(0))];
    let states = states_of(&bodies);
    let is_certain = |direct_until| Latest::of(&states, direct_until).unwrap().certain;
    assert_eq!([states[0].rank - 1, states[0].rank].map(is_certain), [true, false]);
}

#[test]
fn a_full_page_of_states_may_hide_part_of_a_tie() {
    let is_certain = |count: u8, second: fn(u8) -> u64| {
        let changes = (1..count).map(|to| change("a.updated", second(to), to, Some(to - 1)));
        let bodies: Vec<_> = changes.chain([change("a.created", 0, 0, None)]).collect();
        Latest::of(&states_of(&bodies), 0).unwrap().certain
    };
    assert_eq!([is_certain(32, |_| 0), is_certain(33, |_| 0), is_certain(33, u64::from)], [true, false, true]);
}

#[test]
fn a_tie_is_uncertain_if_whole_and_partial_changes_give_different_orders() {
    let state = |metadata: Value| json!({ "metadata": metadata });
    // Read as whole objects they come in this order. Read as changed keys, the last comes first.
    let tie = [
        ("a.updated", state(json!({ "a": 9, "c": 1 })), state(json!({ "a": 1, "b": 1 }))),
        ("a.updated", state(json!({ "a": 1 })), state(json!({ "a": 9, "c": 1 }))),
        ("a.updated", state(json!({ "a": 1, "b": 1, "c": 1 })), state(json!({ "a": 1, "c": null }))),
    ];
    let before = state(json!({ "a": 1, "b": 1 }));
    assert!(latest_of(before.clone(), &tie[..2]).1);
    assert!(!latest_of(before, &tie).1);
}

#[test]
fn a_change_to_up_to_256_fields_is_followed() {
    let is_certain = |fields: usize| {
        let state = |value: u8| Value::from_iter((0..fields).map(|index| (format!("f{index}"), value)));
        latest_of(state(0), &[("a.updated", state(1), state(0)), ("a.updated", state(2), state(1))]).1
    };
    assert_eq!([256, 257].map(is_certain), [true, false]);
}

#[test]
fn a_change_is_followed_at_any_depth() {
    let nested = |value: u8| format!("{}{value}{}", "[".repeat(20_000), "]".repeat(20_000));
    let bodies = [change("a.created", 1, 0, None), change("a.b", 1, 1, Some(0)), change("a.b", 1, 2, Some(1))];
    let deepen = |body: String, value| body.replace(&format!(":{value}}}"), &format!(":{}}}", nested(value)));
    let bodies = bodies.map(|body| (0..3).fold(body, deepen));
    let latest = Latest::of(&states_of(&bodies), 0).unwrap();
    assert!(latest.certain && latest.object.contains("[2]"));
}

#[test]
fn the_events_of_an_object_run_oldest_first() {
    let mut host = Host::new();
    let in_order =
        [(0, "a.created"), (0, "a.updated"), (0, "a.deleted"), (1, "a.created"), (1, "a.paid"), (2, "a.created")];
    for (index, (millis, event_type)) in in_order.into_iter().enumerate().rev() {
        let body = event(&index.to_string(), event_type, 0, json!({ "id": "one" }), Value::Null);
        host.store(&body.replace(":00Z", &format!(":00.00{millis}Z")));
    }
    let mut ran = String::new();
    host.drain(duty(), |_, run| ran += &run.id);
    assert_eq!(ran, "012345");
}

#[test]
fn printing_a_state_shows_none_of_it() {
    let latest = Latest::of(&states_of(&[change("a.b", 1, 1, None)]), 0).unwrap();
    assert_eq!(format!("{latest:?}"), "Latest { certain: true, .. }");
}
