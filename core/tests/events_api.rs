//! Catching up, against an API that is scripted here.

use lacre::events_api::{Answer, CatchUp, CatchUpOptions, EventsApi, Listing, Read};
use lacre::{Error, UnixTime};
use proptest::prelude::*;
use serde_json::{Value, json};

/// 2027-01-15T08:00:00Z.
const NOW: UnixTime = UnixTime::from_seconds(1_800_000_000);
const KEY: &str = "ch_test_0123456789";
const TODAY: &str = "2027-01-15T07:00:00Z";

fn days_ago(days: u64) -> CatchUpOptions<'static> {
    CatchUpOptions::new("https://api.test", KEY, "we_1", UnixTime::from_seconds(NOW.seconds() - days * 86_400))
}

fn event(id: &str, created_at: &str, endpoint: &str, status: &str) -> Value {
    let deliveries = json!([{ "webhook_endpoint": endpoint, "status": status }]);
    json!({ "id": id, "created_at": created_at, "data": { "object": {} }, "webhook_deliveries": deliveries })
}

fn page(events: impl IntoIterator<Item = Value>) -> (u16, String) {
    (200, json!({ "data": Value::from_iter(events), "has_more": false }).to_string())
}

fn answer((status, body): &(u16, String)) -> Answer<'_> {
    Answer { status: *status, body: body.as_bytes(), ..Answer::default() }
}

/// Every answer must be asked for, and no more.
fn read_all(options: CatchUpOptions, now: UnixTime, answers: &[(u16, String)]) -> Result<CatchUp, Error> {
    let mut run = CatchUp::new(options, None, now)?;
    for given in answers {
        assert!(run.url().is_some());
        run.read(&answer(given))?;
    }
    assert_eq!(run.url(), None);
    Ok(run)
}

fn refusal(options: CatchUpOptions, answers: &[(u16, String)]) -> String {
    read_all(options, NOW, answers).err().expect("it is refused").to_string()
}

fn listing(url: &str, since: UnixTime) -> Listing {
    Listing::since(EventsApi::new(url, KEY, None).unwrap(), since)
}

#[test]
fn an_address_is_taken_as_people_type_it() {
    for url in ["https://api.test", " 'https://api.test/'\n", "https://api.test/v1/", "https://api.test/v1/events"] {
        let expected = "https://api.test/v1/events?limit=100&created_at%5Bgte%5D=2027-01-15T08%3A00%3A00%2E000Z";
        assert_eq!(listing(url, NOW).url().unwrap(), expected);
    }
    for url in ["", "api.test", "ftp://api.test", "https://", "https://user:secret@api.test"] {
        assert!(refusal(CatchUpOptions { url, ..days_ago(1) }, &[]).starts_with("option_invalid: url"));
    }
}

#[test]
fn times_are_written_across_leap_days() {
    for (millis, expected) in [
        (0, "1970-01-01T00:00:00.000Z"),
        (951_868_799_999, "2000-02-29T23:59:59.999Z"),
        (1_800_016_496_000, "2027-01-15T12:34:56.000Z"),
        (4_107_542_400_001, "2100-03-01T00:00:00.001Z"),
    ] {
        let url = listing("http://api.test", UnixTime::from_millis(millis)).url().unwrap();
        assert!(url.replace("%3A", ":").replace("%2E", ".").ends_with(expected), "{url}");
    }
}

#[test]
fn a_payload_loses_the_summary_and_keeps_its_spelling() {
    let listed =
        r#"{"data":[{ "pending_webhooks":1, "id":"evt_1","webhook_deliveries":[] ,"n":12345678901234567890.50}]}"#;
    let given = (200, listed.to_owned());
    let Ok(Read::Page(events)) = listing("http://api.test", NOW).read(&answer(&given)) else { panic!("no page") };
    assert_eq!(events[0].payload(), r#"{ "id":"evt_1","n":12345678901234567890.50}"#);
}

#[test]
fn a_quiet_window_is_no_error_where_the_endpoint_is_known() {
    let earlier = page([event("evt_1", "2027-01-01T00:00:00Z", "we_1", "failed")]);
    let record = (200, json!({ "id": "we_1" }).to_string());
    for answers in [vec![page([]), earlier], vec![page([]), page([]), record]] {
        assert_eq!(read_all(days_ago(1), NOW, &answers).unwrap().backlog.result(), &Default::default());
    }
}

#[test]
fn an_endpoint_that_the_key_never_sees_is_an_error() {
    for window in [page([]), page([event("evt_1", TODAY, "we_2", "failed")])] {
        assert!(refusal(days_ago(1), &[window, page([]), (404, String::new())]).contains("no such endpoint"));
    }
}

#[test]
fn a_since_past_30_days_needs_a_sign_that_nothing_was_unlisted() {
    let window = page([event("evt_1", TODAY, "we_1", "failed")]);
    let made_at = |time: &str| (200, json!({ "id": "we_1", "created_at": time }).to_string());
    for record in [(404, String::new()), made_at("2026-06-01T00:00:00Z")] {
        assert!(refusal(days_ago(40), &[window.clone(), page([]), record]).contains("older than the API lists"));
    }
    let old = page([event("evt_0", "2026-11-01T00:00:00Z", "we_2", "delivered")]);
    assert!(read_all(days_ago(40), NOW, &[window.clone(), old]).is_ok());
    assert!(read_all(days_ago(40), NOW, &[window.clone(), page([]), made_at(TODAY)]).is_ok());
    assert!(read_all(days_ago(30), UnixTime::from_seconds(NOW.seconds() + 1), &[window]).is_ok());
}

#[test]
fn a_list_that_cannot_be_used_is_an_error() {
    let stuck = (200, json!({ "data": [event("evt_1", TODAY, "we_1", "failed")], "has_more": true }).to_string());
    assert!(refusal(days_ago(1), &[stuck.clone(), stuck]).contains("does not advance"));
    assert!(refusal(days_ago(1), &[page([json!({ "id": "evt_1" })])]).contains("no webhook_deliveries"));
    let (_, whole) = page([event("evt_1", TODAY, "we_1", "failed")]);
    let cut_after_data = whole[..whole.find(r#","has_more""#).unwrap()].to_owned();
    for given in [(200, "<html>".to_owned()), (200, cut_after_data), (302, String::new()), page([json!(1)])] {
        assert!(refusal(days_ago(1), &[given]).contains("no list of events"));
    }
}

#[test]
fn faults_and_rate_limits_are_waited_out_and_then_given_up_on() {
    let waits = |status, retry_after| {
        let mut run = CatchUp::new(days_ago(1), None, NOW).unwrap();
        std::iter::from_fn(|| run.read(&Answer { status, retry_after, ..Answer::default() }).ok())
            .take(99)
            .collect::<Vec<_>>()
    };
    assert_eq!([waits(500, ""), waits(0, "")], [[500, 1000, 2000]; 2]);
    assert_eq!([waits(429, "soon"), waits(429, " 2"), waits(429, "99999")], [[5000; 10], [2000; 10], [300_000; 10]]);
}

#[test]
fn a_refusal_quotes_the_api_but_never_the_key() {
    let failure = |message: &str| {
        let given = (403, json!({ "error": { "message": message } }).to_string());
        CatchUp::new(days_ago(1), None, NOW)
            .unwrap()
            .read(&Answer { request_id: "req_9", ..answer(&given) })
            .unwrap_err()
    };
    assert_eq!(
        failure("Sem permissão.\nmore").message(),
        "the events API answered 403 to request req_9. Sem permissão."
    );
    assert!(!failure(&format!("{KEY} is revoked")).message().contains(KEY));
}

/// The ids that one run dispatches, of events `0` to `39`.
fn dispatched(now: UnixTime, outcome: impl Fn(u32) -> &'static str) -> (Vec<u32>, u32) {
    let missed = page((0..40).rev().map(|id| event(&id.to_string(), TODAY, "we_1", "discarded")));
    let mut backlog = read_all(CatchUpOptions { limit: Some(4), ..days_ago(1) }, now, &[missed]).unwrap().backlog;
    let mut ids = Vec::new();
    while let Some(id) = backlog.current().map(|[id, _]| id.parse().unwrap()) {
        backlog.record(outcome(id));
        ids.push(id);
    }
    (ids, backlog.result().remaining)
}

#[test]
fn only_events_that_run_count_against_the_limit() {
    let outcomes = ["duplicate", "handled", "unhandled", "handler_failed", "queued", "duplicate", "handled"];
    assert_eq!(dispatched(NOW, |id| outcomes[id as usize]), ((0..7).collect(), 33));
}

#[test]
fn a_run_stops_when_the_store_fails() {
    assert_eq!(dispatched(NOW, |_| "store_unavailable"), (vec![0], 39));
}

#[test]
fn events_that_always_fail_keep_no_other_from_its_turn() {
    let each_minute = (0..200).map(|minute| UnixTime::from_seconds(NOW.seconds() + minute * 60));
    let tried: std::collections::HashSet<_> =
        each_minute.flat_map(|now| dispatched(now, |_| "handler_failed").0).collect();
    assert_eq!(tried.len(), 40);
}

proptest! {
    #[test]
    fn no_damage_to_a_page_panics(at in 0..170_usize, damage in "[\\[\\]{},:\" aé\\\\]{0,3}") {
        let (_, mut body) = page([event("evt_1", TODAY, "we_1", "failed")]);
        body.insert_str(at.min(body.len()), &damage);
        let mut run = CatchUp::new(days_ago(1), None, NOW).unwrap();
        if run.read(&answer(&(200, body))).is_ok() && let Some([_, payload]) = run.backlog.current() {
            prop_assert!(lacre::check_json(payload.as_bytes()).is_ok());
        }
    }
}
