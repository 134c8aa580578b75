//! What a worker does as time passes and the store comes and goes.

use lacre::inbox::{Duty, Ending, Operation, Route, SQLITE, sqlite_statements};
use serde_json::{Value, json};

use crate::{Host, duty, event, new_worker};

fn host_with(events: usize) -> Host {
    let mut host = Host::new();
    for index in 0..events {
        host.store(&event(&format!("e{index}"), "a.b", 0, json!({ "id": format!("o{index}") }), Value::Null));
    }
    host
}

fn working() -> Duty {
    Duty { drains: false, ..duty() }
}

#[test]
fn quick_handlers_share_their_queries() {
    let mut host = host_with(5000);
    assert_eq!(host.drain(duty(), |_, _| {}).done, 5000);
    assert!(host.queries.len() < 150, "{}", host.queries.len());
}

#[test]
fn events_behind_handlers_that_turned_slow_go_to_another_worker() {
    let (mut host, mut worker) = (host_with(300), new_worker(working()));
    for _ in 0..10 {
        host.turn(&mut worker).iter().for_each(|run| worker.finish(run.job, Ending::Returned, host.now));
    }
    assert_eq!(host.turn(&mut worker).len(), 10);
    host.now += 1000;
    host.turn(&mut worker);
    assert_eq!(host.drain(Duty { token: "other".into(), ..duty() }, |_, _| {}).done, 190);
}

#[test]
fn on_a_budget_a_result_is_recorded_before_its_lease_ends() {
    let (mut host, mut worker) = (host_with(2), new_worker(Duty { queries: Some(46), ..duty() }));
    let quick = host.turn(&mut worker).remove(0);
    worker.finish(quick.job, Ending::Returned, host.now);
    for _ in 0..4 {
        host.turn(&mut worker);
        host.now += 20_000;
    }
    assert_eq!(host.drain(Duty { token: "other".into(), ..duty() }, |_, _| {}).done, 0);
}

#[test]
fn transactions_leave_connections_free() {
    let routes = vec![Route { pattern: "*".into(), is_transactional: true }];
    for (connections, at_once) in [(1, 1), (5, 3), (20, 10)] {
        let mut worker = new_worker(Duty { routes: routes.clone(), connections: Some(connections), ..duty() });
        assert_eq!(host_with(30).turn(&mut worker).len(), at_once);
    }
}

#[test]
fn a_budget_of_queries_is_kept_and_every_drain_advances() {
    let (mut host, mut done) = (host_with(100), 0);
    // A worker dies with ten, which then cost more as they run alone.
    host.turn(&mut new_worker(duty()));
    host.now += 60_000;
    for run in 0.. {
        host.queries.clear();
        let counts =
            host.drain(Duty { queries: Some(46), does_chores: true, token: format!("{run}"), ..duty() }, |_, _| {});
        let own: u64 = host.queries.iter().map(|&operation| sqlite_statements(operation)).sum();
        assert!(counts.done > 0 && own + 2 * counts.done <= 46, "{counts:?} {:?}", host.queries);
        done += counts.done;
        if done == 100 {
            return assert!(run < 9);
        }
    }
}

#[test]
fn the_budget_counts_the_statements_that_there_are() {
    for &(operation, name) in Operation::ALL {
        assert_eq!(SQLITE.of(operation).len() as u64, sqlite_statements(operation), "{name}");
        for statement in [SQLITE.of(operation), lacre::inbox::POSTGRES.of(operation)].concat() {
            let rest = statement.replacen(":input", "", 1).replace("{home}", "");
            assert!(statement.contains(":input") && !rest.contains([':', '?', '%', '{']), "{name}: {rest}");
        }
    }
}

#[test]
fn a_result_outlasts_a_store_that_is_down() {
    let (mut host, mut worker) = (host_with(1), new_worker(working()));
    let run = host.turn(&mut worker).remove(0);
    host.is_down = true;
    worker.finish(run.job, Ending::Returned, host.now);
    host.queries.clear();
    for _ in 0..300 {
        host.turn(&mut worker);
        host.now += 100;
    }
    assert!((10..30).contains(&host.queries.len()));
    (host.is_down, host.now) = (false, host.now + 2000);
    worker.stop();
    assert!(host.turn(&mut worker).is_empty());
    assert!(matches!(host.ended, Some((counts, false)) if counts.done == 1));
}

#[test]
fn a_drain_says_that_the_store_is_down() {
    let mut host = Host { is_down: true, ..host_with(1) };
    host.turn(&mut new_worker(duty()));
    assert!(matches!(host.ended, Some((_, true))));
}

#[test]
fn a_drain_starts_nothing_after_its_time() {
    let (mut host, mut worker) = (host_with(30), new_worker(Duty { seconds: Some(2.0), ..duty() }));
    let started = host.turn(&mut worker);
    host.now += 2000;
    started.iter().for_each(|run| worker.finish(run.job, Ending::Returned, host.now));
    assert!(host.turn(&mut worker).is_empty());
    assert_eq!(host.ended.take().unwrap().0.done, 10);
    assert_eq!(host.drain(Duty { token: "next".into(), ..duty() }, |_, _| {}).done, 20);
}

#[test]
fn a_handler_that_hangs_fails_after_a_quarter_of_an_hour() {
    let (mut host, mut worker) = (host_with(1), new_worker(working()));
    host.turn(&mut worker);
    for _ in 0..90 {
        assert!(host.reports.is_empty());
        assert_eq!(host.drain(Duty { token: "other".into(), ..duty() }, |_, _| {}).done, 0);
        host.now += 10_000;
        host.turn(&mut worker);
    }
    assert_eq!(host.reports, ["handler_failed"]);
    host.now += 6000;
    assert_eq!(host.turn(&mut worker)[0].attempt, 2);
}

#[test]
fn a_worker_that_was_frozen_past_its_lease_starts_nothing_that_it_held() {
    let (mut host, mut worker) = (Host::new(), new_worker(Duty { lease_millis: 300, queries: Some(99), ..duty() }));
    ["a", "b"].iter().for_each(|id| host.store(&event(id, "a.b", 0, json!({ "id": "one" }), Value::Null)));
    let first = host.turn(&mut worker).remove(0);
    host.now += 300;
    assert_eq!(host.drain(Duty { token: "other".into(), ..duty() }, |_, _| {}).done, 2);
    worker.finish(first.job, Ending::Returned, host.now);
    assert!(host.turn(&mut worker).is_empty());
    assert_eq!(host.reports, ["lease_lost"]);
}

#[test]
fn a_transaction_that_did_not_commit_is_a_failure_and_one_that_did_not_begin_is_not() {
    for (ending, reports, attempt) in [(Ending::Enlisted, &["handler_failed"][..], 2), (Ending::NotRun, &[], 1)] {
        let (mut host, mut worker) = (host_with(1), new_worker(working()));
        let run = host.turn(&mut worker).remove(0);
        worker.finish(run.job, ending, host.now);
        assert!(host.turn(&mut worker).is_empty());
        host.now += 6000;
        assert_eq!((host.turn(&mut worker)[0].attempt, &host.reports[..]), (attempt, reports));
    }
}

#[test]
fn an_idle_worker_polls_rarely_while_it_listens() {
    for (is_listening, polls) in [(false, 50), (true, 10)] {
        let (mut host, mut worker) = (Host::new(), new_worker(working()));
        worker.set_listening(is_listening);
        for _ in 0..1000 {
            host.turn(&mut worker);
            host.now += 10;
        }
        assert_eq!(host.queries.len(), polls);
    }
}
