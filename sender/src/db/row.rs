//! What a statement returns, read by the names of its columns.

use std::sync::Arc;

use bytes::Bytes;
use lacre::UnixTime;
pub(super) use rusqlite::types::Value as Cell;

use crate::model::attempt::Failure;
use crate::model::endpoint::EndpointStatus;
use crate::model::event::DeliveryStatus;
use crate::model::key::Scope;
use crate::model::lease::Place;
use crate::model::tenant::Tenant;
use crate::{Result, moment};

pub(super) struct Row {
    pub names: Arc<[String]>,
    pub cells: Vec<Cell>,
}

impl Row {
    /// Each column can be taken once.
    pub fn take<T: FromCell>(&mut self, name: &str) -> Result<T> {
        let index = self.names.iter().position(|found| found == name);
        self.take_at(index.ok_or_else(|| sqlx::Error::ColumnNotFound(name.into()))?)
    }

    fn take_at<T: FromCell>(&mut self, index: usize) -> Result<T> {
        let value = T::from_cell(std::mem::replace(&mut self.cells[index], Cell::Null));
        Ok(value
            .ok_or_else(|| sqlx::Error::Decode(format!("{} is not as lacre wrote it", self.names[index]).into()))?)
    }
}

pub(super) trait FromRow: Sized {
    fn from_row(row: &mut Row) -> Result<Self>;
}

/// Reads each field from the column of its name.
macro_rules! from_row {
    ($name:ty { $($field:ident),* $(; $($other:ident: $value:expr),*)? }) => {
        impl $crate::db::row::FromRow for $name {
            fn from_row(row: &mut $crate::db::row::Row) -> $crate::Result<Self> {
                Ok(Self { $($field: row.take(stringify!($field))?,)* $($($other: $value,)*)? })
            }
        }
    };
}
pub(super) use from_row;

/// Declares a struct whose fields are a statement's columns.
macro_rules! row {
    ($(#[$about:meta])* struct $name:ident { $($(#[$meaning:meta])* $field:ident: $kind:ty,)* }) => {
        $(#[$about])*
        pub(crate) struct $name {
            $($(#[$meaning])* pub $field: $kind,)*
        }
        $crate::db::row::from_row!($name { $($field),* });
    };
}
pub(super) use row;

from_row!(Tenant { organization, livemode });

/// A row of one column.
impl<T: FromCell> FromRow for T {
    fn from_row(row: &mut Row) -> Result<Self> {
        row.take_at(0)
    }
}

/// Two structs that share a row, and no column.
impl<A: FromRow, B: FromRow> FromRow for (A, B) {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok((A::from_row(row)?, B::from_row(row)?))
    }
}

pub(super) trait FromCell: Sized {
    fn from_cell(cell: Cell) -> Option<Self>;
}

macro_rules! cells {
    ($($kind:ty: $variant:ident($value:ident) => $convert:expr,)*) => {$(
        impl FromCell for $kind {
            fn from_cell(cell: Cell) -> Option<Self> {
                if let Cell::$variant($value) = cell { $convert } else { None }
            }
        }
    )*};
}

cells! {
    i64: Integer(number) => Some(number),
    usize: Integer(number) => number.try_into().ok(),
    bool: Integer(number) => Some(number != 0),
    UnixTime: Integer(millis) => Some(moment::loaded(millis)),
    Place: Integer(due_at) => Some(Place(due_at)),
    String: Text(text) => Some(text),
    Arc<str>: Text(text) => Some(text.into()),
    Vec<String>: Text(json) => serde_json::from_str(&json).ok(),
    Bytes: Blob(bytes) => Some(bytes.into()),
    DeliveryStatus: Text(word) => Self::parse(&word),
    EndpointStatus: Text(word) => Self::parse(&word),
    Failure: Text(word) => Self::parse(&word),
    Scope: Text(word) => Self::parse(&word),
}

impl<T: FromCell> FromCell for Option<T> {
    fn from_cell(cell: Cell) -> Option<Self> {
        if cell == Cell::Null { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}
