//! What is bound to a statement. Times are milliseconds since 1970, and flags are 0 or 1.

use std::sync::Arc;

use crate::model::lease::Place;
use crate::moment;

/// A null keeps its type, which PostgreSQL needs.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Int(Option<i64>),
    Text(Option<&'a str>),
    Bytes(Option<&'a [u8]>),
}

macro_rules! conversions {
    ($($source:ty => $variant:ident($convert:expr),)*) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from(value: $source) -> Self {
                Some(value).into()
            }
        }

        impl<'a> From<Option<$source>> for Value<'a> {
            fn from(value: Option<$source>) -> Self {
                Self::$variant(value.map($convert))
            }
        }
    )*};
}

conversions! {
    i64 => Int(i64::from),
    usize => Int(|count| count as i64),
    bool => Int(i64::from),
    lacre::UnixTime => Int(moment::stored),
    Place => Int(|place| place.0),
    &'a str => Text(std::convert::identity),
    &'a String => Text(String::as_str),
    &'a Arc<str> => Text(|text| &**text),
    &'a [u8] => Bytes(std::convert::identity),
}

/// An array of [`Value`]s, for `$1`, `$2` and so on.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::db::value::Value::from($value)),*]
    };
}
pub(super) use values;
