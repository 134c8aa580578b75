//! What an app asks of its inbox, through the text that the bindings pass on.

use lacre::inbox::{self, Duty, Ending, Entry, Operation, Options, Route, Worker};
use serde_json::{Value, json};

use crate::{Host, duty, event, new_worker};

impl Host {
    fn query(&mut self, operation: &str, filter: Value) -> Value {
        let answer = self.ask(operation.parse().unwrap(), &inbox::input(operation, "n", &filter.to_string()).unwrap());
        serde_json::from_str(&inbox::output(operation, &answer).unwrap()).unwrap()
    }

    fn ids(&mut self, filter: Value) -> Vec<String> {
        let entries = self.query("list", filter);
        entries.as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap().into()).collect()
    }

    fn store_about(&mut self, id: &str, event_type: &str, object: &str) {
        self.store(&event(id, event_type, 0, json!({ "id": object }), Value::Null));
    }

    /// A change of the object `one`, from the status before `status`.
    fn store_change(&mut self, second: u64, status: u8) {
        let [object, previous] = [json!({ "id": "one", "status": status }), json!({ "status": status - 1 })];
        self.store(&event(&format!("e{status}"), "a.updated", second, object, previous));
    }

    fn fail_all(&mut self, mut worker: Worker) {
        self.turn(&mut worker).iter().for_each(|run| worker.finish(run.job, Ending::Failed("no plan"), self.now));
        self.turn(&mut worker);
        assert!(self.ended.take().is_some());
    }
}

#[test]
fn an_entry_has_its_last_error_and_prints_no_body() {
    let mut host = Host::new();
    let body = event("e", "a.b", 0, json!({ "id": "one" }), Value::Null);
    host.store(&body);
    let entry = |status, attempts, error: Option<&str>, due_at: Option<u64>| {
        json!([{
            "id": "e", "type": "a.b", "object": "one", "status": status, "attempts": attempts, "error": error,
            "received_at": 1_000_000, "due_at": due_at, "body": body,
        }])
    };
    assert_eq!(host.query("list", json!({})), entry("pending", 0, None, Some(1_000_000)));
    host.fail_all(Worker::new(Options::new(Some("none"), None, None).unwrap(), duty()).unwrap());
    assert_eq!(host.query("list", json!({})), entry("failed", 1, Some("no plan"), None));

    let answer = host.ask(Operation::List, &inbox::input("list", "n", "{}").unwrap());
    assert_eq!(format!("{:?}", Entry::read(&answer).next().unwrap()), r#"Entry { id: "e", status: Failed, .. }"#);
}

#[test]
fn an_object_id_that_no_index_could_hold_counts_as_none() {
    for object in ["", "a\tb", &"x".repeat(513)] {
        let mut host = Host::new();
        ["a", "b"].iter().for_each(|id| host.store_about(id, "a.b", object));
        assert_eq!(host.query("list", json!({ "id": "a" }))[0]["object"], Value::Null);
        assert_eq!(host.turn(&mut new_worker(duty())).len(), 2, "neither waits for the other");
    }
}

#[test]
fn a_list_comes_in_pages() {
    let mut host = Host::new();
    (0..102).for_each(|index| host.store_about(&index.to_string(), "a.b", "one"));
    let unset = json!({ "status": null, "type": null, "cursor": null, "limit": null });
    assert_eq!([json!({}), unset, json!({ "limit": 1000 })].map(|filter| host.ids(filter).len()), [100, 100, 102]);
    assert_eq!(host.ids(json!({ "limit": 2 })), ["101", "100"]);
    assert_eq!(host.ids(json!({ "cursor": "2" })), ["1", "0"]);
}

#[test]
fn a_filter_matches_types_as_a_handler_does() {
    let mut host = Host::new();
    for event_type in ["invoice.paid", "invoice_item.created", "payment.intent.failed"] {
        host.store_about(event_type, event_type, "one");
    }
    assert_eq!(host.ids(json!({ "type": "invoice.*" })), ["invoice.paid"]);
    assert_eq!(host.ids(json!({ "type": "Payment_Intent.failed" })), ["payment.intent.failed"]);
    assert!(host.ids(json!({ "type": "invoice" })).is_empty());
}

#[test]
fn only_a_retry_by_id_cuts_a_wait_short() {
    let mut host = Host::new();
    host.store_about("waiting", "a.b", "one");
    host.store_about("unhandled", "c.d", "two");
    host.fail_all(new_worker(Duty {
        routes: vec![Route { pattern: "a.*".into(), is_transactional: false }],
        ..duty()
    }));
    assert_eq!(host.query("retry", json!({})), 1);
    assert_eq!(host.query("retry", json!({ "id": "waiting" })), 1);
    assert_eq!(host.drain(duty(), |_, _| {}).done, 2);
}

#[test]
fn erasing_skips_what_has_yet_to_run() {
    let mut host = Host::new();
    [1, 2].into_iter().for_each(|status| host.store_change(status.into(), status));
    host.drain(duty(), |_, _| {});
    host.store_change(0, 3);
    let object = json!({ "object": "one" });
    assert_eq!(host.query("erase", object.clone()), json!({ "erased": 2, "skipped": 1 }));
    assert_eq!(host.query("latest", object), json!({ "object": { "id": "one", "status": 3 }, "certain": false }));
}

#[test]
fn a_long_history_does_not_make_a_tie_uncertain() {
    let (mut host, object) = (Host::new(), json!({ "object": "one" }));
    assert_eq!(host.query("latest", object.clone()), Value::Null);
    (1..=40).for_each(|status| host.store_change(status.into(), status));
    host.store_change(40, 41);
    assert_eq!(host.query("latest", object), json!({ "object": { "id": "one", "status": 41 }, "certain": true }));
}

#[test]
fn an_id_that_both_modes_have_is_uncertain() {
    let mut host = Host::new();
    host.store_change(2, 1);
    host.store(&event("test", "a.b", 1, json!({ "id": "one" }), Value::Null).replace("true", "false"));
    let latest = host.query("latest", json!({ "object": "one" }));
    assert_eq!(latest, json!({ "object": { "id": "one", "status": 1 }, "certain": false }));
}

#[test]
fn a_stall_is_reported_after_five_minutes_and_then_once_a_minute() {
    let mut host = Host::new();
    host.store_about("e", "a.b", "one");
    let is_reported = [299_999, 1, 59_999, 1].map(|millis| {
        host.now += millis;
        host.query("watch", json!({}))["stalled"].as_str().is_some_and(|error| error.starts_with("inbox_stalled"))
    });
    assert_eq!(is_reported, [false, true, false, true]);
}

#[test]
fn a_receiver_without_the_inbox_checks_in_more_often() {
    let again = |direct| Host::new().query("watch", json!({ "direct": direct }))["again"].clone();
    assert_eq!([true, false].map(again), [1000, 10_000]);
}
