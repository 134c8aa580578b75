//! The core's fixed tables, for the facades. As source they cost no call, and bundlers drop the
//! ones that an app does not use.

use lacre::receive::{self, Fault, Next, Operation, Outcome, Report, Signal, Statements, Step};
use lacre::{Code, Error, events_api};
use serde_json::{Value, json};

pub fn constants() -> Vec<(&'static str, Value)> {
    let classes = Code::ALL.iter().map(|code| (code.as_str(), json!(format!("{:?}", code.class()))));
    vec![
        ("CHALLENGE_RESPONSE_HEADER", json!(receive::CHALLENGE_RESPONSE_HEADER)),
        ("ERROR_CLASSES", classes.collect()),
        ("FAULTS", faults().collect()),
        ("REPLIES", Outcome::all().map(|outcome| (outcome.as_str(), reply(outcome))).collect()),
        ("FLOW", Step::ALL.iter().map(|&(step, name)| (name, flow_of(step))).collect()),
        ("NOTICES", json!({ "refusals": receive::REFUSALS_NOTICE, "unhandled": receive::UNHANDLED_NOTICE })),
        ("MAX_LOGGED_TYPES", json!(receive::MAX_LOGGED_TYPES)),
        ("REFUSAL_REPORT_MILLIS", json!(receive::REFUSAL_REPORT_MILLIS)),
        ("POOL_TIMEOUT_MILLIS", json!(receive::POOL_TIMEOUT_MILLIS)),
        ("SWEEP_EVERY_MILLIS", json!(receive::SWEEP_EVERY_MILLIS)),
        ("WATCH_EVERY_MILLIS", json!(lacre::inbox::WATCH_EVERY_MILLIS)),
        ("MISSING_TABLE", json!(receive::MISSING_TABLE)),
        ("STORE_TIMEOUT_MILLIS", json!(receive::STORE_TIMEOUT_MILLIS)),
        ("API_TIMEOUT_SECONDS", json!(events_api::TIMEOUT_SECONDS)),
        ("REQUEST_ID_HEADER", json!(events_api::REQUEST_ID_HEADER)),
        ("VOLATILE_RETENTION_SECONDS", json!(receive::VOLATILE_RETENTION_SECONDS)),
        ("SQLITE", statements(receive::SQLITE)),
        ("POSTGRES", statements(receive::POSTGRES)),
        (
            "ENLIST_FAILURES",
            receive::ENLIST_FAILURES
                .map(|(words, fault)| (words, Error::from(fault).to_string()))
                .into_iter()
                .collect(),
        ),
        ("REDIS_KEY", json!(receive::REDIS_KEY)),
        ("REDIS_SCRIPT", json!(receive::REDIS_SCRIPT)),
    ]
}

/// Python leaves these to its binding.
pub fn javascript_constants() -> Vec<(&'static str, Value)> {
    let own = vec![
        ("HEADER_NAMES", json!(lacre::HEADER_NAMES)),
        // All that a Worker which only verifies can meet, so that it ships no others.
        ("BODY_FAULTS", faults().filter(|(name, _)| name.starts_with("body_")).collect()),
        ("CHALLENGE_HEADER", json!(receive::CHALLENGE_HEADER)),
        ("D1_CATCH_UP_LIMITS", json!([false, true].map(events_api::events_per_d1_invocation))),
        ("OPERATIONS", Operation::ALL.iter().map(|(_, name)| *name).collect()),
        ("SIGNALS", Signal::ALL.iter().map(|(_, name)| *name).collect()),
    ];
    [own, constants()].concat()
}

fn faults() -> impl Iterator<Item = (&'static str, String)> {
    Fault::ALL.iter().map(|&(fault, name)| (name, Error::from(fault).to_string()))
}

fn reply(outcome: Outcome) -> Value {
    let reply = outcome.reply();
    let headers: Value = reply.headers.into_iter().collect();
    json!({ "status": reply.status, "headers": headers, "body": reply.body, "reported": outcome.is_reported() })
}

/// A step's action and limit, and for each signal `[next, report, meanwhile]`.
fn flow_of(step: Step) -> Value {
    let transition = |signal| {
        let transition = step.after(signal);
        let next = match transition.next {
            Next::Do(step) => step.as_str(),
            Next::Wait => "wait",
            Next::Reply(outcome) => outcome.as_str(),
            Next::End => "end",
        };
        let report = transition.report.map(|report| match report {
            Report::Thrown => "thrown",
            Report::Fault(fault) => fault.as_str(),
        });
        json!([next, report, transition.meanwhile.map(Step::as_str)])
    };
    let after: Value = Signal::ALL.iter().map(|&(signal, name)| (name, transition(signal))).collect();
    json!({ "action": step.action().as_str(), "limit": step.limit().as_str(), "after": after })
}

fn statements(file: Statements) -> Value {
    let only_included = [
        "table",
        "index",
        "close_tables",
        "lockout",
        "home_of_name",
        "place",
        "is_at_home",
        "has_lock",
        "expiry",
        "sets_timeouts",
    ];
    let value = |(name, text)| match name {
        "schema" => (name, json!(file.schema())),
        "setup" | "enlist" => (name, json!(file.sequence(name))),
        _ => (name, json!(text)),
    };
    file.all().filter(|(name, _)| !only_included.contains(name)).map(value).collect()
}
