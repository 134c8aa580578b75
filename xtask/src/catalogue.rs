//! Reads `core/catalogue.toml`, whose header gives the notation.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::{Map, Value, json};

const SAMPLE_TIME: &str = "2026-11-03T12:30:00Z";

pub struct Catalogue {
    pub events: BTreeMap<String, EventType>,
    pub objects: BTreeMap<String, Vec<Field>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventType {
    object: String,
    sample: Option<Value>,
    previous: Option<Value>,
}

pub struct Field {
    pub name: String,
    pub kind: Kind,
    pub is_nullable: bool,
    pub is_optional: bool,
    sample: Option<Value>,
}

pub enum Kind {
    Text,
    Time,
    Int,
    Number,
    Bool,
    Map,
    TextMap,
    Unknown,
    OneOf(Vec<String>),
    Object(String),
    List(Box<Kind>),
}

#[derive(Deserialize)]
struct Source {
    events: BTreeMap<String, EventType>,
    shared: BTreeMap<String, Map<String, Value>>,
    objects: BTreeMap<String, Map<String, Value>>,
}

impl Catalogue {
    pub fn parse(text: &str) -> Result<Self> {
        let source: Source = toml::from_str(text)?;
        let mut objects = BTreeMap::new();
        for (name, mut members) in source.objects {
            if let Some(Value::String(base)) = members.remove("extends") {
                members.extend(source.shared.get(&base).with_context(|| format!("no shared.{base}"))?.clone());
            }
            objects.insert(name, members.into_iter().map(Field::parse).collect::<Result<_>>()?);
        }
        Ok(Self { events: source.events, objects })
    }

    /// A whole sample event for each type, as JSON text.
    pub fn samples(&self) -> Value {
        let samples = self.events.iter().map(|(name, event)| {
            let mut data = json!({ "object": self.sample(&event.kind(), event.sample.as_ref()) });
            if let Some(previous) = &event.previous {
                data["previous_attributes"] = previous.clone();
            }
            let event = json!({
                "id": "evt_sample", "object": "event", "created_at": SAMPLE_TIME, "data": data, "livemode": false,
                "organization": "org_Sy6Mc2VgL8fBq4Zu", "request": { "id": null }, "type": name,
            });
            (name.clone(), Value::from(event.to_string()))
        });
        Value::Object(samples.collect())
    }

    fn sample(&self, kind: &Kind, given: Option<&Value>) -> Value {
        match (kind, given) {
            (Kind::Object(name), _) => {
                let members = self.objects[name].iter().filter_map(|field| {
                    let value = match given.and_then(|given| given.get(&field.name)).or(field.sample.as_ref()) {
                        None if field.is_optional => return None,
                        None if field.is_nullable => Value::Null,
                        given => self.sample(&field.kind, given),
                    };
                    Some((field.name.clone(), value))
                });
                Value::Object(members.collect())
            }
            (Kind::List(kind), Some(Value::Array(items))) => {
                items.iter().map(|item| self.sample(kind, Some(item))).collect()
            }
            (_, Some(given)) => given.clone(),
            (Kind::Text, _) => json!(""),
            (Kind::Time, _) => json!(SAMPLE_TIME),
            (Kind::Int | Kind::Number, _) => json!(0),
            (Kind::Bool, _) => json!(false),
            (Kind::Map | Kind::TextMap, _) => json!({}),
            (Kind::Unknown, _) => Value::Null,
            (Kind::OneOf(values), _) => json!(values[0]),
            (Kind::List(_), _) => json!([]),
        }
    }
}

impl EventType {
    pub fn kind(&self) -> Kind {
        Kind::parse(&self.object)
    }
}

impl Field {
    fn parse((name, definition): (String, Value)) -> Result<Self> {
        let Some(kind) = definition.get(0).unwrap_or(&definition).as_str() else {
            bail!("{name} must be a type, or a type and a sample");
        };
        Ok(Self {
            name: name.trim_end_matches('?').to_owned(),
            kind: Kind::parse(kind.trim_end_matches('?')),
            is_nullable: kind.ends_with('?'),
            is_optional: name.ends_with('?'),
            sample: definition.get(1).cloned(),
        })
    }
}

impl Kind {
    fn parse(text: &str) -> Self {
        if let Some(item) = text.strip_suffix("[]") {
            return Self::List(Box::new(Self::parse(item)));
        }
        match text {
            "string" => Self::Text,
            "time" => Self::Time,
            "int" => Self::Int,
            "number" => Self::Number,
            "bool" => Self::Bool,
            "map" => Self::Map,
            "strings" => Self::TextMap,
            "unknown" => Self::Unknown,
            _ if text.contains('|') => Self::OneOf(text.split_terminator('|').map(str::to_owned).collect()),
            _ => Self::Object(text.to_owned()),
        }
    }
}

/// Each as a string literal, which all three languages spell alike.
pub fn quoted(values: &[String], separator: &str) -> String {
    values.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(separator)
}
