//! What is bound to a statement.

use crate::moment;

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Int(Option<i64>),
    Text(Option<&'a str>),
    Bytes(Option<&'a [u8]>),
}

macro_rules! values {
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

values! {
    i64 => Int(i64::from),
    bool => Int(i64::from),
    lacre::UnixTime => Int(moment::stored),
    &'a str => Text(std::convert::identity),
    &'a String => Text(String::as_str),
    &'a [u8] => Bytes(std::convert::identity),
}

/// An array of [`Value`]s.
macro_rules! row {
    ($($value:expr),* $(,)?) => {
        [$($crate::db::Value::from($value)),*]
    };
}
pub(crate) use row;
