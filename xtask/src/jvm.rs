//! Writes the JVM's sources: the catalogue as Java records, and the core's fixed tables as Kotlin.

use lacre::inbox::{self, InboxStatements};
use lacre::receive::{self, Fault, Next, Operation, Outcome, Report, Signal, Statements, Step};
use lacre::{Code, Error};

use crate::catalogue::{Catalogue, Field, Kind};

const JSON_OBJECT: &str = "Map<String, Object>";

/// Java's keywords that a field of JSON could be named after.
const KEYWORDS: [&str; 10] =
    ["class", "default", "final", "import", "interface", "new", "package", "private", "public", "return"];

/// Each file's path and text.
pub fn sources(catalogue: &Catalogue) -> Vec<(String, String)> {
    let records =
        catalogue.objects.iter().map(|(name, fields)| (format!("lacre/events/{name}.java"), record(name, fields)));
    let others = [("lacre/Events.java".into(), events(catalogue)), ("lacre/Rules.kt".into(), rules())];
    records.chain(others).collect()
}

fn record(name: &str, fields: &[Field]) -> String {
    let component = |field: &Field| {
        format!("\n    @JsonProperty({:?}) {} {}", field.name, spell(&field.kind), camel_case(&field.name))
    };
    format!(
        "package lacre.events;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.*;

/** Any field may be null, as the catalogue is a lower bound. Money is in centavos, and times are RFC 3339. */
@JsonIgnoreProperties(ignoreUnknown = true)
public record {name}({}) {{}}
",
        joined(fields.iter().map(component), ",")
    )
}

fn events(catalogue: &Catalogue) -> String {
    let constants = catalogue.events.iter().map(|(name, event)| {
        let (resource, constant) = (spell(&event.kind()), constant(name));
        let class = if resource == JSON_OBJECT { String::new() } else { format!(", {resource}.class") };
        format!("    public static final EventType<{resource}> {constant} = EventType.of({name:?}{class});\n")
    });
    format!(
        "package lacre;

import java.util.Map;
import lacre.events.*;

/** Chargefy's event types, each with the record of its resource. */
public final class Events {{
{}
    private Events() {{}}
}}
",
        joined(constants, "")
    )
}

fn spell(kind: &Kind) -> String {
    match kind {
        Kind::Text | Kind::Time | Kind::OneOf(_) => "String".into(),
        Kind::Int => "Long".into(),
        Kind::Number => "java.math.BigDecimal".into(),
        Kind::Bool => "Boolean".into(),
        Kind::Map => JSON_OBJECT.into(),
        Kind::TextMap => "Map<String, String>".into(),
        Kind::Unknown => "Object".into(),
        Kind::Object(name) => name.clone(),
        Kind::List(item) => format!("List<{}>", spell(item)),
    }
}

fn camel_case(name: &str) -> String {
    let capitalize = |word: &str| word[..1].to_uppercase() + &word[1..];
    let (first, rest) = name.split_once('_').unwrap_or((name, ""));
    let suffix = if KEYWORDS.contains(&name) { "_" } else { "" };
    format!("{first}{}{suffix}", joined(rest.split_terminator('_').map(capitalize), ""))
}

fn rules() -> String {
    let steps = Step::ALL.iter().map(|&(step, name)| {
        format!("{}({}, {})", constant(name), text(step.action().as_str()), text(step.limit().as_str()))
    });
    let faults =
        Fault::ALL.iter().map(|&(fault, name)| format!("{}({})", constant(name), text(Error::from(fault).to_string())));
    let flow = Step::ALL.iter().map(|&(step, _)| list(Signal::ALL.iter().map(|&(signal, _)| transition(step, signal))));
    let enlist_failures = receive::ENLIST_FAILURES.map(|(words, fault)| (words, fault_named(fault)));
    let enums = [
        ("Step(val action: String, val limit: String)", steps.collect::<Vec<_>>()),
        ("Signal", Signal::ALL.iter().map(|(_, name)| constant(name)).collect()),
        ("Operation", Operation::ALL.iter().map(|(_, name)| constant(name)).collect()),
        ("Fault(val text: String)", faults.collect()),
    ];
    let values = [
        ("HEADER_NAMES", format!("arrayOf({})", joined(lacre::HEADER_NAMES.as_flattened().iter().map(text), ", "))),
        ("CHALLENGE_HEADER", text(receive::CHALLENGE_HEADER)),
        ("CHALLENGE_RESPONSE_HEADER", text(receive::CHALLENGE_RESPONSE_HEADER)),
        ("ERROR_CLASSES", map(Code::ALL.iter().map(|code| (code.as_str(), text(format!("{:?}", code.class())))))),
        ("REPLIES", map(Outcome::all().map(|outcome| (outcome.as_str(), reply(outcome))))),
        ("REPORTED", list(Outcome::all().filter(|outcome| outcome.is_reported()).map(|each| text(each.as_str())))),
        ("FLOW", list(flow)),
        ("REFUSALS_NOTICE", text(receive::REFUSALS_NOTICE)),
        ("UNHANDLED_NOTICE", text(receive::UNHANDLED_NOTICE)),
        ("MAX_LOGGED_TYPES", receive::MAX_LOGGED_TYPES.to_string()),
        ("REFUSAL_REPORT_MILLIS", format!("{}L", receive::REFUSAL_REPORT_MILLIS)),
        ("STORE_TIMEOUT_MILLIS", format!("{}L", receive::STORE_TIMEOUT_MILLIS)),
        ("POOL_TIMEOUT_MILLIS", format!("{}L", receive::POOL_TIMEOUT_MILLIS)),
        ("SWEEP_EVERY_MILLIS", format!("{}L", receive::SWEEP_EVERY_MILLIS)),
        ("VOLATILE_RETENTION_SECONDS", format!("{}L", receive::VOLATILE_RETENTION_SECONDS)),
        ("WATCH_EVERY_MILLIS", format!("{}L", inbox::WATCH_EVERY_MILLIS)),
        ("MISSING_TABLE", list(receive::MISSING_TABLE.iter().map(text))),
        ("ENLIST_FAILURES", map(enlist_failures)),
        ("INBOX_CHANNEL", text(inbox::CHANNEL)),
        ("BATCH_EVENTS", inbox::BATCH_EVENTS.to_string()),
        ("BATCH_BYTES", inbox::BATCH_BYTES.to_string()),
        ("BATCHES_AT_ONCE", inbox::BATCHES_AT_ONCE.to_string()),
        ("POSTGRES", statements(receive::POSTGRES, inbox::POSTGRES)),
        ("SQLITE", statements(receive::SQLITE, inbox::SQLITE)),
    ];
    let enums = enums.map(|(head, items)| format!("\ninternal enum class {head} {{\n{}\n}}\n", items.join(",\n")));
    let values = values.map(|(name, value)| format!("\ninternal val {name} = {value}\n"));
    format!("package lacre\n{}{}", enums.concat(), values.concat())
}

fn transition(step: Step, signal: Signal) -> String {
    let transition = step.after(signal);
    let next = match transition.next {
        Next::Do(step) => Some(format!("next = Step.{}", constant(step.as_str()))),
        Next::Reply(outcome) => Some(format!("outcome = {}", text(outcome.as_str()))),
        Next::Wait => Some("waits = true".into()),
        Next::End => None,
    };
    let report = transition.report.map(|report| match report {
        Report::Thrown => "reportsThrown = true".into(),
        Report::Fault(fault) => format!("fault = {}", fault_named(fault)),
    });
    let meanwhile = transition.meanwhile.map(|step| format!("meanwhile = Step.{}", constant(step.as_str())));
    format!("Transition({})", joined([next, report, meanwhile].into_iter().flatten(), ", "))
}

fn reply(outcome: Outcome) -> String {
    let reply = outcome.reply();
    let headers = map(reply.headers.iter().map(|(name, value)| (*name, text(value))));
    format!("Reply({}, {}, {headers}, {})", text(outcome.as_str()), reply.status, text(&reply.body))
}

/// Each name's statements. Those of the inbox start with `inbox_`, and `schema` is all the tables in one text.
fn statements(claims: Statements, inbox: InboxStatements) -> String {
    let of_claims = claims.all().map(|(name, _)| match name {
        "schema" => (name.to_owned(), vec![claims.schema() + &inbox.schema()]),
        _ => (name.to_owned(), claims.sequence(name)),
    });
    let of_inbox =
        inbox::Operation::ALL.iter().map(|&(operation, name)| (format!("inbox_{name}"), inbox.of(operation)));
    let all = of_claims.chain(of_inbox).chain([("inbox_setup".to_owned(), inbox.setup())]);
    map(all.map(|(name, statements)| (name, list(statements.iter().map(text)))))
}

fn fault_named(fault: Fault) -> String {
    format!("Fault.{}", constant(fault.as_str()))
}

fn constant(name: &str) -> String {
    name.to_uppercase().replace('.', "_")
}

/// A Kotlin string, which is JSON's but for its templates.
fn text(text: impl AsRef<str>) -> String {
    serde_json::Value::from(text.as_ref()).to_string().replace('$', "\\$")
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("listOf({})", joined(items, ",\n"))
}

fn map(entries: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> String {
    format!("mapOf({})", joined(entries.into_iter().map(|(key, value)| format!("{} to {value}", text(key))), ",\n"))
}

fn joined(items: impl Iterator<Item = String>, separator: &str) -> String {
    items.collect::<Vec<_>>().join(separator)
}
