//! The inbox as text in and text out, which is all that the bindings pass on.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::{String, ToString};

use super::options::invalid;
use super::wire::{Object, array, lines, number_of, push_line, text_of};
use super::{Action, Duty, Ending, Entry, Erased, Filter, Operation, Options, Route, Watched, Worker};
use crate::json_cursor::{as_text, each_child, member};
use crate::{Code, Error};

/// The input of the operation with this name, from a JSON object that has a [`Filter`]'s fields, or `direct`.
pub fn input(operation: &str, namespace: &str, filter: &str) -> Result<String, Error> {
    let operation = operation.parse()?;
    if operation == Operation::Watch {
        return Ok(super::watch_input(namespace, member(filter, "direct") == "true"));
    }
    const NAMES: [&str; 5] = ["id", "status", "type", "object", "cursor"];
    let (mut texts, mut limit): ([Option<Cow<str>>; 5], _) = Default::default();
    let mut fault = (!filter.starts_with('{')).then(|| String::from("a filter must be an object."));
    each_child(filter, &mut |name, value| match (NAMES.iter().position(|known| *known == name), as_text(value)) {
        // A null status, type or cursor counts as unset. A null id or object is refused: a
        // retry would take every event.
        (Some(1 | 2 | 4), _) if value == "null" => {}
        (Some(index), text @ Some(_)) => texts[index] = text,
        (Some(_), None) => fault = Some(format!("{name} must be text.")),
        _ if name == "limit" => limit = (value != "null").then(|| value.parse().unwrap_or(0)),
        _ => fault = Some(format!("a filter has id, status, type, object, cursor and limit, and no {name}.")),
    });
    if let Some(message) = fault {
        return Err(Error::new(Code::OptionInvalid, message));
    }
    let [id, status, event_type, object, cursor] = texts.each_ref().map(Option::as_deref);
    let status = status.map(str::parse).transpose()?;
    Filter { id, status, event_type, object, cursor, limit }.input(operation, namespace)
}

/// The answer to that operation, as JSON.
pub fn output(operation: &str, answer: &str) -> Result<String, Error> {
    Ok(match operation.parse()? {
        Operation::List => array(&mut Entry::read(answer).map(|entry| entry.to_json())),
        Operation::Latest => super::latest(answer).map_or_else(|| "null".into(), |latest| latest.to_json()),
        Operation::Erase => {
            let Erased { erased, skipped } = Erased::read(answer);
            Object::new().number("erased", erased).number("skipped", skipped).end()
        }
        Operation::Watch => {
            let Watched { again_millis, stalled } = Watched::read(answer);
            let stalled = stalled.map(|error| error.to_string());
            Object::new().number("again", again_millis).text_or_null("stalled", stalled.as_deref()).end()
        }
        _ => (lines(answer).count() as u64).to_string(),
    })
}

impl core::str::FromStr for Operation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|(_, name)| *name == text);
        found.map(|(operation, _)| *operation).ok_or_else(|| invalid("the inbox has no such operation."))
    }
}

/// A [`Worker`] whose actions are lines of fields, each starting with the action's name.
pub struct LineWorker(pub Worker);

impl LineWorker {
    /// `duty` is a JSON object with a [`Duty`]'s fields. Its routes are `patterns`, of which some are
    /// `transactional`, each joined by spaces.
    pub fn new(options: Options, seconds: Option<f64>, duty: &str) -> Result<Self, Error> {
        let text = |name| text_of(duty, name).unwrap_or_default().into_owned();
        let flag = |name| member(duty, name) == "true";
        let (patterns, transactional) = (text("patterns"), text("transactional"));
        let route = |pattern: &str| Route {
            pattern: pattern.into(),
            is_transactional: transactional.split_ascii_whitespace().any(|other| other == pattern),
        };
        let duty = Duty {
            namespace: text("namespace"),
            is_prefix: flag("prefix"),
            routes: patterns.split_ascii_whitespace().map(route).collect(),
            connections: number_of(duty, "connections"),
            lease_millis: number_of(duty, "lease").unwrap_or(0),
            keep_millis: number_of(duty, "keep"),
            token: text("token"),
            drains: flag("drains"),
            seconds,
            does_chores: flag("chores"),
            is_local: flag("local"),
            queries: number_of(duty, "queries"),
        };
        Worker::new(options, duty).map(Self)
    }

    /// As [`Worker::next`].
    pub fn next(&mut self, now: f64) -> String {
        let line = &mut String::new();
        match self.0.next(now as u64) {
            Action::Query(operation, input) => push_line(line, &[&"query", &operation.as_str(), &input]),
            Action::Run(run) => {
                let (job, route) = (u64::from(run.job), run.route as u64);
                push_line(line, &[&"run", &job, &route, &run.namespace, &run.id, &run.token, &run.attempt, &run.body]);
            }
            Action::Report { namespace, id, error } => push_line(line, &[&"report", &namespace, &id, &error]),
            Action::Unhandled(event_type) => push_line(line, &[&"unhandled", &event_type]),
            Action::Wait { millis } => push_line(line, &[&"wait", &millis]),
            Action::End { counts, is_unavailable } => {
                let mut json = Object::new();
                json.number("done", counts.done).number("failed", counts.failed);
                let json = json.number("unhandled", counts.unhandled).number("pending", counts.pending).end();
                push_line(line, &[&"end" as _, &json as _, &"unavailable" as _][..2 + usize::from(is_unavailable)]);
            }
        }
        core::mem::take(line)
    }

    /// As [`Worker::finish`]. The signal is `returned`, `done`, `enlisted`, `not_run`, or else a failure.
    pub fn finish(&mut self, job: u32, signal: &str, error: &str, now: f64) {
        let ending = match signal {
            "returned" => Ending::Returned,
            "done" => Ending::Committed,
            "not_run" => Ending::NotRun,
            "enlisted" => Ending::Enlisted,
            _ => Ending::Failed(error),
        };
        self.0.finish(job, ending, now as u64);
    }

    /// As [`Worker::latest`], in JSON.
    pub fn latest(&self, job: u32) -> Result<String, Error> {
        self.0.latest(job).map(|latest| latest.to_json())
    }
}
