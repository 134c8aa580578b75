//! Writes Python.

use serde_json::Value;

use crate::catalogue::{Catalogue, Kind, quoted};
use crate::typescript::literal;

const EVENTS_HEAD: &str = r#""""Chargefy's events and resources, for the type checker. At run time they are plain dicts.

Chargefy may send types, fields and values that are not here, and lacre passes them through.
"""

from typing import Any, Generic, Literal, NotRequired, TypeAlias, TypedDict, TypeVar

_Type = TypeVar("_Type", bound=str)
_Object = TypeVar("_Object")


class EventData(TypedDict, Generic[_Object]):
    object: _Object
    previous_attributes: NotRequired[dict[str, Any] | None]


class EventRequest(TypedDict):
    id: NotRequired[str | None]


class Envelope(TypedDict, Generic[_Type, _Object]):
    id: str
    object: Literal["event"]
    created_at: str
    data: EventData[_Object]
    livemode: bool
    organization: NotRequired[str | None]
    request: NotRequired[EventRequest | None]
    type: _Type
"#;

const ROUTES_HEAD: &str = r#""""The signatures of `on`: a handler's event must be the one that its pattern brings."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar, overload

from lacre import events
from lacre._delivery import Delivery

_Event = TypeVar("_Event")
Handler: TypeAlias = Callable[[_Event], object] | Callable[[_Event, Delivery], object]
Decorator: TypeAlias = Callable[[Handler[_Event]], Callable[..., Any]]


class TypedRoutes:
"#;

const ON_OPTIONS: &str = "*, transaction: bool = False, unlisted: bool = False";

pub fn constants(constants: &[(&str, Value)]) -> String {
    let declare = |(name, value): &(&str, Value)| {
        let annotation = if value.is_object() { "dict[str, Any]" } else { "Final" };
        format!("\n{name}: {annotation} = {}\n", literal(value, spell_value))
    };
    let declarations: String = constants.iter().map(declare).collect();
    let imports = if declarations.contains(": Final") { "Any, Final" } else { "Any" };
    format!("from typing import {imports}\n{declarations}")
}

pub fn events(catalogue: &Catalogue) -> String {
    let mut out = EVENTS_HEAD.to_owned();
    for (name, fields) in &catalogue.objects {
        out += &format!("\n\nclass {name}(TypedDict):\n");
        for field in fields {
            let mut kind = spell(&field.kind) + if field.is_nullable { " | None" } else { "" };
            if names_an_object(&field.kind) {
                kind = format!("{kind:?}");
            }
            let kind = if field.is_optional { format!("NotRequired[{kind}]") } else { kind };
            out += &format!("    {}: {kind}\n", field.name);
        }
    }
    out += "\n\n";
    for (name, event) in &catalogue.events {
        out += &format!("{}: TypeAlias = Envelope[Literal[{name:?}], {}]\n", class_name(name), spell(&event.kind()));
    }
    let union: Vec<_> = catalogue.events.keys().map(|name| class_name(name)).collect();
    out + &format!("\nEvent: TypeAlias = (\n    {}\n)\n", union.join("\n    | "))
}

pub fn routes(catalogue: &Catalogue) -> String {
    let known =
        catalogue.events.keys().map(|name| (format!("Literal[{name:?}]"), format!("events.{}", class_name(name))));
    let mut out = ROUTES_HEAD.to_owned();
    for (pattern, event) in known.chain([("str".into(), "Any".into())]) {
        out +=
            &format!("    @overload\n    def on(self, pattern: {pattern}, {ON_OPTIONS}) -> Decorator[{event}]: ...\n");
    }
    out + &format!(
        "    def on(self, pattern: str, {ON_OPTIONS}) -> Decorator[Any]:\n        raise NotImplementedError\n"
    )
}

fn class_name(event_type: &str) -> String {
    event_type.split('.').map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>() + "Event"
}

/// Such an annotation is quoted, since the object may be defined further down.
fn names_an_object(kind: &Kind) -> bool {
    match kind {
        Kind::List(item) => names_an_object(item),
        _ => matches!(kind, Kind::Object(_)),
    }
}

fn spell(kind: &Kind) -> String {
    match kind {
        Kind::Text | Kind::Time => "str".into(),
        Kind::Int => "int".into(),
        Kind::Number => "float".into(),
        Kind::Bool => "bool".into(),
        Kind::Map => "dict[str, Any]".into(),
        Kind::TextMap => "dict[str, str]".into(),
        Kind::Unknown => "Any".into(),
        Kind::OneOf(values) => format!("Literal[{}] | str", quoted(values, ", ")),
        Kind::Object(name) => name.clone(),
        Kind::List(item) => format!("list[{}]", spell(item)),
    }
}

fn spell_value(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
        Value::Array(items) => format!("[{}]", join(items.iter().map(spell_value).collect())),
        Value::Object(members) => {
            format!(
                "{{{}}}",
                join(members.iter().map(|(key, value)| format!("{key:?}: {}", spell_value(value))).collect())
            )
        }
        Value::Number(_) | Value::String(_) => value.to_string(),
    }
}
