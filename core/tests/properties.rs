//! Promises that hold for every input, on a fixed seed.

use std::time::SystemTime;

use lacre::receive::{Claim, MemoryClaims, Operation, Signal};
use lacre::{Code, Event, Headers, NewEvent, UnixTime, Webhook};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::Value;

const NOW: UnixTime = UnixTime::from_seconds(1_800_000_000);

fn json_object() -> impl Strategy<Value = Value> {
    let key = || prop_oneof![Just("id".to_owned()), Just("object".to_owned()), "(?s).{0,4}"];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "(?s).{0,8}".prop_map(Value::from)
    ];
    let value = leaf.prop_recursive(4, 32, 5, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Value::from),
            btree_map(key(), inner, 0..5).prop_map(Value::from_iter)
        ]
    });
    btree_map(key(), value, 0..6).prop_map(Value::from_iter)
}

fn payload(object: &str) -> String {
    let object = serde_json::from_str(object).unwrap();
    let (id, event_type, created_at) = ("evt_1", "a.b", "2026-01-01T00:00:00Z");
    NewEvent {
        id,
        event_type,
        created_at,
        livemode: false,
        organization: None,
        request_id: None,
        object,
        previous_attributes: None,
    }
    .to_payload()
    .unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1789), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_change_to_a_message_is_refused(
        entropy: [u8; 32], id in "[a-z_0-9]{1,20}", body in vec(any::<u8>(), 1..300),
        scheme in select(vec![("whsec_", None), ("whsk_", None), ("whsk_", Some("we_1"))]),
        part in 0..4_usize, position: Index, flip in 1..=255_u8,
    ) {
        let secret = lacre::secret_from_entropy(&entropy).replacen("whsec_", scheme.0, 1);
        let webhook = lacre::Builder { endpoint_id: scheme.1, ..Default::default() }.build([&secret]).unwrap();
        let signature = webhook.sign(&id, NOW, &body).unwrap();
        let mut parts = [id.into_bytes(), b"1800000000".to_vec(), signature.into_bytes(), body];
        let verifies = |parts: &[Vec<u8>; 4]| webhook.verify(&parts[3], Headers::new(&parts[0], &parts[1], &parts[2]), NOW).is_ok();
        prop_assert!(verifies(&parts));
        *position.get_mut(&mut parts[part]) ^= flip;
        prop_assert!(!verifies(&parts));
    }

    #[test]
    fn lacre_and_serde_json_agree_on_damaged_json(object in json_object(), position: Index, stray in "[\"\\\\ \0\u{1f}!#:,é€]?") {
        let mut letters: Vec<_> = object.to_string().chars().map(String::from).collect();
        position.get_mut(&mut letters).push_str(&stray);
        let text = letters.concat();
        let read = |text: &str| serde_json::from_str::<Value>(text).ok();
        prop_assert_eq!(Event::parse(text.as_bytes()).unwrap_err().code() == Code::PayloadNotJson, read(&text).is_none());

        let (ascii, latin1) = (lacre::escape_non_ascii(&text), lacre::latin1_json(&text));
        prop_assert!(ascii.is_ascii() && latin1.contains(&0xe9) == text.contains('é'));
        prop_assert_eq!(read(&ascii), read(&text));
        prop_assert_eq!(read(&latin1.into_iter().map(char::from).collect::<String>()), read(&text));
    }

    #[test]
    fn the_standardwebhooks_crate_agrees_both_ways(entropy: [u8; 32], id in "msg_[A-Za-z0-9]{1,27}", body in "(?s).{0,400}") {
        let secret = lacre::secret_from_entropy(&entropy);
        let (ours, theirs) = (Webhook::new(&secret).unwrap(), standardwebhooks::Webhook::new(&secret).unwrap());
        let now = UnixTime::from(SystemTime::now());
        prop_assert!(theirs.verify(body.as_bytes(), &ours.headers(&id, now, &body).unwrap()).is_ok());
        let signature = theirs.sign(&id, now.seconds() as i64, body.as_bytes()).unwrap();
        prop_assert!(ours.verify(&body, Headers::new(&id, &now.seconds().to_string(), &signature), now).is_ok());
    }

    #[test]
    fn the_canonical_payload_is_stable_and_keeps_every_value(object in json_object()) {
        let built = payload(&object.to_string());
        let event = Event::parse(built.as_bytes()).unwrap();
        prop_assert_eq!(&event.object::<Value>().unwrap(), &object);
        prop_assert_eq!(&payload(&format!("{object:#}")), &built);
        prop_assert_eq!(&payload(event.object::<&serde_json::value::RawValue>().unwrap().get()), &built);
    }

    #[test]
    fn the_envelope_check_and_serde_json_agree_on_what_is_json(
        object in json_object(), position: Index, byte in select(b"{}[],:\" \t\x0c\\0-e.tn".to_vec()), edit in 0..3,
    ) {
        let mut body = payload(&object.to_string()).into_bytes();
        let at = position.index(body.len());
        match edit { 0 => body[at] = byte, 1 => body.insert(at, byte), _ => _ = body.remove(at) }
        let is_json = str::from_utf8(&body).is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok());
        prop_assert_eq!(Event::parse(&body).err().map(|error| error.code()) != Some(Code::PayloadNotJson), is_json);
    }

    #[test]
    fn no_order_of_claims_loses_an_event_or_gives_it_two_live_holders(
        steps in vec((select(vec![Operation::Claim, Operation::Renew, Operation::Complete, Operation::Release]), 0..3_usize, select(vec![0_u64, 1, 500, 999, 1000])), 0..40),
    ) {
        let mut claims = MemoryClaims::new(None, f64::INFINITY).unwrap();
        // When each worker's lease ends, as far as it knows; and who took the claim last.
        let (mut now, mut lease_ends, mut last_holder, mut is_done) = (0, [None::<u64>; 3], None, false);
        for (operation, worker, wait) in steps {
            now += wait;
            if (operation == Operation::Claim) == lease_ends[worker].is_some() { continue; }
            let token = worker.to_string();
            let answer = claims.run(operation, Claim { namespace: "", id: "evt", token: &token }, 1000, UnixTime::from_millis(now));
            let is_held = last_holder.is_some_and(|holder: usize| lease_ends[holder].is_some_and(|end| end > now));
            let is_ours = last_holder == Some(worker);
            match operation {
                Operation::Claim => {
                    prop_assert_eq!(answer, if is_done { Signal::Done } else if is_held { Signal::InProgress } else { Signal::Acquired });
                    if answer == Signal::Acquired { (lease_ends[worker], last_holder) = (Some(now + 1000), Some(worker)); }
                }
                Operation::Renew => if is_ours { lease_ends[worker] = Some(now + 1000) },
                _ => {
                    prop_assert_eq!(answer == Signal::Done, operation == Operation::Complete && !is_done && (is_ours || last_holder.is_none()));
                    is_done |= answer == Signal::Done;
                    lease_ends[worker] = None;
                    if is_ours { last_holder = None; }
                }
            }
        }
        let late = claims.run(Operation::Claim, Claim { namespace: "", id: "evt", token: "late" }, 1000, UnixTime::from_millis(now + 1000));
        prop_assert_eq!(late, if is_done { Signal::Done } else { Signal::Acquired });
    }
}
