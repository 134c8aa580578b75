//! The core's fixed tables, for the facades. As source they cost no call, and bundlers drop the
//! ones that an app does not use.

use lacre::receive::{self, Fault, Next, Operation, Outcome, Signal, Statements, Step};
use lacre::{Code, Error, events_api};
use serde_json::{Value, json};

pub fn constants() -> Vec<(&'static str, Value)> {
    let classes = Code::ALL.iter().map(|code| (code.as_str(), json!(format!("{:?}", code.class()))));
    vec![
        ("CHALLENGE_RESPONSE_HEADER", json!(receive::CHALLENGE_RESPONSE_HEADER)),
        ("ERROR_CLASSES", classes.collect()),
        ("FAULTS", faults().collect()),
        ("REPLIES", Outcome::all().map(|outcome| (outcome.as_str(), reply(outcome))).collect()),
        ("FLOW", Step::ALL.iter().map(|&(step, name)| (name, transitions(step))).collect()),
        ("MAX_HOLD_MILLIS", json!(receive::MAX_HOLD_MILLIS)),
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

/// For each signal: the next step or the outcome, and the fault to report if there is one.
fn transitions(step: Step) -> Value {
    fn name_of<T: PartialEq>(all: &[(T, &'static str)], wanted: T) -> Option<&'static str> {
        all.iter().find(|(item, _)| *item == wanted).map(|(_, name)| *name)
    }
    let transition = |signal| {
        let (next, fault) = step.after(signal);
        let next = match next {
            Next::Do(step) => name_of(Step::ALL, step),
            Next::Reply(outcome) => Some(outcome.as_str()),
        };
        json!([next, fault.and_then(|fault| name_of(Fault::ALL, fault))])
    };
    Signal::ALL.iter().map(|&(signal, name)| (name, transition(signal))).collect()
}

fn statements(file: Statements) -> Value {
    let mut all: Value = file.all().filter(|(name, _)| !["table", "index", "guard"].contains(name)).collect();
    all["schema"] = json!(file.schema());
    all["setup"] = json!(file.setup());
    all
}
