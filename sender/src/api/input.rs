//! Reading a body or a query into its type, so that every refusal names its field. An unknown field
//! is refused too: a misspelt filter must not quietly list everything.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use serde_path_to_error::Segment;
use utoipa::openapi::path::{Parameter, ParameterIn};
use utoipa::{IntoParams, ToSchema};

use super::call::Call;
use super::reply::{Schemas, reference_to};
use crate::{Error, Paging, Result};

/// What a handler takes beside the call.
pub(super) trait Input: Sized {
    fn read(call: &Call) -> Result<Self>;

    fn parameters() -> Vec<Parameter> {
        Vec::new()
    }

    fn body(_: &mut Schemas) -> Option<Value> {
        None
    }
}

/// A JSON object. An empty body counts as `{}`.
pub(super) struct Body<T>(pub T);

pub(super) struct Query<T>(pub T);

impl Input for () {
    fn read(_: &Call) -> Result<Self> {
        Ok(())
    }
}

impl<T: DeserializeOwned + ToSchema> Input for Body<T> {
    fn read(call: &Call) -> Result<Self> {
        let not_json = |error: lacre::Error| {
            Error::refused(400, "invalid_request", None, format!("The request is not valid: {}", error.message()))
        };
        let text =
            if call.body.trim_ascii().is_empty() { "{}" } else { lacre::json_text(&call.body).map_err(not_json)? };
        // Only a body that fails pays for finding out where.
        serde_json::from_str(text).map(|Object(fields)| Self(fields)).map_err(
            |_| match serde_path_to_error::deserialize::<_, Object<T>>(&mut serde_json::Deserializer::from_str(text)) {
                Err(error) if error.inner().is_data() => explain(&error),
                _ => lacre::check_json(&call.body).map_or_else(not_json, |()| not_an_object()),
            },
        )
    }

    fn body(schemas: &mut Schemas) -> Option<Value> {
        Some(reference_to::<T>(schemas))
    }
}

impl<T: DeserializeOwned + IntoParams> Input for Query<T> {
    fn read(call: &Call) -> Result<Self> {
        serde_path_to_error::deserialize(&call.query).map(Self).map_err(|error| explain(&error))
    }

    fn parameters() -> Vec<Parameter> {
        T::into_params(|| Some(ParameterIn::Query))
    }
}

/// Two parts of one query.
impl<A: Input, B: Input> Input for (A, B) {
    fn read(call: &Call) -> Result<Self> {
        Ok((A::read(call)?, B::read(call)?))
    }

    fn parameters() -> Vec<Parameter> {
        A::parameters().into_iter().chain(B::parameters()).collect()
    }
}

#[derive(Deserialize, IntoParams)]
struct PagingQuery {
    /// 10 by default. A page of large events has fewer.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 100)]
    limit: Option<String>,
    /// Gives what is older than this id.
    starting_after: Option<String>,
    /// Gives what is just newer than this id.
    ending_before: Option<String>,
}

impl Input for Paging {
    fn read(call: &Call) -> Result<Self> {
        let Query(PagingQuery { limit, starting_after, ending_before }) = Query::read(call)?;
        // Anything but a number becomes 0, for `Paging` to refuse with its rule.
        Ok(Self {
            limit: limit.map_or(Self::default().limit, |limit| limit.parse().unwrap_or(0)),
            starting_after,
            ending_before,
        })
    }

    fn parameters() -> Vec<Parameter> {
        Query::<PagingQuery>::parameters()
    }
}

/// `true` or `false` in a query, in any letter case.
pub(super) struct Flag(pub bool);

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let flag = String::deserialize(deserializer)?.to_ascii_lowercase().parse();
        flag.map(Self).map_err(|_| de::Error::custom("expected true or false"))
    }
}

/// A struct that must be written as an object. serde would also take a list of its fields.
pub(super) struct Object<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Fields<T> {
            type Value = T;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map))
            }
        }
        deserializer.deserialize_map(Fields(PhantomData)).map(Self)
    }
}

/// An object of the query's values. An empty one counts as absent.
pub(super) fn read_query(query: &str, known: &[Parameter]) -> Result<Value> {
    let mut values = serde_json::Map::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        if known.iter().all(|parameter| parameter.name != name) {
            return Err(unknown(&name, &known.iter().map(|parameter| &*parameter.name).collect::<Vec<_>>()));
        }
        if values.insert(name.to_string(), value.trim().into()).is_some() {
            return Err(Error::invalid(&name, "is given twice."));
        }
    }
    values.retain(|_, value| value != "");
    Ok(values.into())
}

/// serde's message quotes the value, which may be a secret, so only what it expected is passed on.
fn explain(error: &serde_path_to_error::Error<serde_json::Error>) -> Error {
    let (path, message) = (error.path().to_string(), error.inner().to_string());
    let message = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
    let is_item = matches!(error.path().iter().next_back(), Some(Segment::Seq { .. }));
    let field = path.rsplit_once('[').filter(|_| is_item).map_or(&*path, |(list, _)| list);
    let named = |start: &str| {
        let name = message.strip_prefix(start)?.trim_matches('`');
        Some(if field == "." { name.to_owned() } else { format!("{field}.{name}") })
    };
    let expected = message.rsplit_once("expected ").map_or("valid", |(_, expected)| expected);
    if let Some(name) = named("missing field ") {
        Error::required(&name)
    } else if let Some(name) = named("duplicate field ") {
        Error::invalid(&name, "is given twice.")
    } else if message.starts_with("unknown field ") {
        unknown(field, &expected.split('`').skip(1).step_by(2).collect::<Vec<_>>())
    } else if field == "." {
        not_an_object()
    } else if message.starts_with("invalid type: null") && field == path {
        Error::required(field)
    } else {
        let plain = [("a sequence", "a list"), ("a map", "an object"), ("u64", "a whole number, 0 or more")];
        let expected = plain.into_iter().find(|(term, _)| *term == expected).map_or(expected, |(_, plain)| plain);
        Error::refused(400, "invalid_request", Some(field), format!("{path} must be {expected}."))
    }
}

fn not_an_object() -> Error {
    Error::refused(400, "invalid_request", None, "The body must be a JSON object.")
}

fn unknown(param: &str, known: &[&str]) -> Error {
    let (param, known) =
        (String::from_iter(param.chars().take(100)), if known.is_empty() { "none".into() } else { known.join(", ") });
    Error::invalid(&param, format_args!("is not known here. The fields are: {known}."))
}
