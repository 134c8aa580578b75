//! What users type, and what senders send, on its way to a store and back.

use lacre::inbox::{self, Arrival, Entry, Operation, Options};

use crate::Host;

#[test]
fn a_body_comes_back_as_it_was_signed() {
    let mut host = Host::new();
    let bodies = ["", "\u{feff}{}", "{\r\n\t\"kind\": \"a\\u0000\\u001f\", \"é\": \"\\\"\\\\ 🔒\"}\n"];
    for (id, body) in ["a", "b", "c"].into_iter().zip(bodies) {
        let (body, type_field) = (body.as_bytes(), Some("kind"));
        let row = Arrival { namespace: "n", id, body, envelope: false, type_field, is_signed: true }.row().unwrap();
        host.ask(Operation::Store, &format!("[{row}]"));
    }
    let answer = host.ask(Operation::List, &inbox::input("list", "n", "{}").unwrap());
    let entries: Vec<_> = Entry::read(&answer).collect();
    assert!(entries.iter().rev().map(|entry| entry.body.as_deref().unwrap()).eq(bodies));
    assert_eq!((entries[0].event_type.as_str(), &entries[0].object), ("a  ", &None));
}

#[test]
fn an_id_that_no_index_could_hold_is_refused_alone() {
    for id in ["a\0b", &"x".repeat(1025)] {
        let arrival = Arrival { namespace: "n", id, body: b"{}", envelope: false, type_field: None, is_signed: false };
        assert!(arrival.row().unwrap_err().message().contains("at most 1024 bytes"));
    }
}

#[test]
fn a_filter_that_would_match_too_much_is_refused() {
    for (operation, filter, words) in [
        ("retry", r#"{"staus":"failed"}"#, "no staus"),
        ("retry", r#"{"id":null}"#, "id must be text"),
        ("retry", r#"{"object":" "}"#, "object is empty"),
        ("retry", r#"{"status":"done"}"#, "forget it"),
        ("retry", "null", "must be an object"),
        ("list", r#"{"status":"dead"}"#, "pending, done, failed or unhandled"),
        ("list", r#"{"limit":1.5}"#, "whole number"),
        ("list", r#"{"limit":1001}"#, "cursor"),
        ("erase", "{}", "the id of an object"),
        ("erase", r#"{"object":"a","type":"b"}"#, "no other filter"),
    ] {
        assert!(inbox::input(operation, "n", filter).unwrap_err().message().contains(words), "{filter}");
    }
    let typed = inbox::input("list", "n", r#"{"status":" Failed\n","id":"evt_1\r\n","type":"'Invoice.*'"}"#);
    assert_eq!(typed, inbox::input("list", "n", r#"{"status":"failed","id":"evt_1","type":"invoice.*"}"#));
}

#[test]
fn options_out_of_range_are_refused() {
    assert!(Options::new(Some("5"), None, None).is_err());
    assert!(Options::new(None, None, Some(0.0)).is_err());
    assert!([0.0, 1.5, 1001.0, f64::NAN].iter().all(|&count| Options::new(None, Some(count), None).is_err()));
    assert!(Options::new(Some("none"), Some(1.0), Some(f64::INFINITY)).is_ok());
}
