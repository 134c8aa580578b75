//! Any events of one object have a newest state among them, and a certain one does not depend on their order of arrival.

#![no_main]

use lacre::inbox::{Latest, State};
use serde_json::Value;

// Each line is a second, a letter for the type, an object, a tab, and its previous attributes.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let event = |line: &str| {
        let (second, kind) =
            (line.bytes().next()? % 3, ["created", "updated", "paid", "deleted"][line.bytes().nth(1)? as usize % 4]);
        let (object, previous) = line.get(2..)?.split_once('\t').unwrap_or((line.get(2..)?, "null"));
        let head = format!(r#""id":"e","object":"event","type":"a.{kind}","created_at":"2026-01-01T00:00:0{second}Z""#);
        Some(format!(r#"{{{head},"livemode":true,"data":{{"object":{object},"previous_attributes":{previous}}}}}"#))
    };
    let bodies: Vec<_> = text.lines().filter_map(event).collect();
    let mut states: Vec<_> = bodies.iter().zip(0..).filter_map(|(body, arrival)| State::new(body, arrival)).collect();
    let Some(forwards) = Latest::of(&states, 0) else { return assert!(states.is_empty()) };
    let newest = states.iter().map(|state| state.rank).max();
    assert!(states.iter().any(|state| Some(state.rank) == newest && state.body.contains(&forwards.object)));

    states.reverse();
    states.iter_mut().for_each(|state| state.arrival = u64::MAX - state.arrival);
    let backwards = Latest::of(&states, 0).unwrap();
    assert_eq!(forwards.certain, backwards.certain);
    if let (true, Ok(one), Ok(other)) = (forwards.certain, forwards.object::<Value>(), backwards.object::<Value>()) {
        // A repeated key has no one value.
        let is_plain = |latest: &Latest| latest.object.matches("\"s\"").count() == 1 && !latest.object.contains('\\');
        assert!(one["s"].as_u64() == other["s"].as_u64() || !is_plain(&forwards) || !is_plain(&backwards));
    }
});
