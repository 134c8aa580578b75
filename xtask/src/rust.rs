//! Writes Rust.

use std::collections::BTreeMap;

use crate::catalogue::{Catalogue, Kind};

const HEAD: &str = "//! Chargefy's resources, and a sample of each event type.
//!
//! Every field is optional and unknown ones are passed over, since the catalogue is a lower bound.
//! Money is in centavos, and times are RFC 3339.

#![allow(missing_docs)]

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Error, Event};
";

pub fn catalogue(catalogue: &Catalogue) -> String {
    let mut out = HEAD.to_owned() + &resource_enum(catalogue);
    for (name, fields) in &catalogue.objects {
        out += &format!(
            "\n#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]\n#[non_exhaustive]\npub struct {name} {{\n"
        );
        for field in fields {
            let name = if field.name == "type" { "r#type" } else { &field.name };
            out += &format!("    pub {name}: Option<{}>,\n", spell(&field.kind));
        }
        out += "}\n";
    }
    out += "\n/// Each known event type, with a whole test event as JSON.\npub const SAMPLES: &[(&str, &str)] = &[\n";
    for (name, sample) in catalogue.samples().as_object().into_iter().flatten() {
        out += &format!("    ({name:?}, r#\"{}\"#),\n", sample.as_str().unwrap_or_default());
    }
    out + "];\n"
}

fn resource_enum(catalogue: &Catalogue) -> String {
    let mut types_by_object = BTreeMap::<_, Vec<_>>::new();
    for (name, event) in &catalogue.events {
        if let Kind::Object(object) = event.kind() {
            types_by_object.entry(object).or_default().push(format!("{name:?}"));
        }
    }
    let (mut variants, mut arms) = (String::new(), String::new());
    for (object, types) in types_by_object {
        variants += &format!("    {object}(Box<{object}>),\n");
        arms += &format!("            {} => event.object().map(Self::{object}),\n", types.join(" | "));
    }
    format!(
        "
/// An event's `data.object`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Resource {{
{variants}    /// Of a type, or a shape, that the catalogue does not know.
    Other(Map<String, Value>),
}}

impl Resource {{
    pub(crate) fn of(event: &Event) -> Result<Self, Error> {{
        let other = || event.object().map(Self::Other);
        let known = match &*event.event_type {{
{arms}            _ => return other(),
        }};
        known.or_else(|_| other())
    }}
}}
"
    )
}

fn spell(kind: &Kind) -> String {
    match kind {
        Kind::Text | Kind::Time | Kind::OneOf(_) => "String".into(),
        Kind::Int => "i64".into(),
        Kind::Number => "f64".into(),
        Kind::Bool => "bool".into(),
        Kind::Map => "Map<String, Value>".into(),
        Kind::TextMap => "BTreeMap<String, String>".into(),
        Kind::Unknown => "Value".into(),
        Kind::Object(name) => name.clone(),
        Kind::List(item) => format!("Vec<{}>", spell(item)),
    }
}
