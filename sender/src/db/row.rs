//! What a statement returns.

use lacre::UnixTime;
use rusqlite::types::{Value as Stored, ValueRef};
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Decode, Postgres, Row as _, Sqlite};

use crate::{Result, moment};

pub(crate) enum Row {
    Sqlite(SqliteRow),
    SqliteWriter(Vec<Stored>),
    Postgres(PgRow),
}

impl Row {
    pub fn get<'r, T: Cell<'r> + Decode<'r, Sqlite> + Decode<'r, Postgres>>(&'r self, index: usize) -> Result<T> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get_unchecked(index)?,
            Self::SqliteWriter(row) => {
                T::read((&row[index]).into()).ok_or_else(|| sqlx::Error::Decode("a value has the wrong type".into()))?
            }
            Self::Postgres(row) => row.try_get_unchecked(index)?,
        })
    }

    pub fn flag(&self, index: usize) -> Result<bool> {
        Ok(self.get::<i64>(index)? != 0)
    }

    pub fn time(&self, index: usize) -> Result<UnixTime> {
        self.get(index).map(moment::loaded)
    }

    pub fn optional_time(&self, index: usize) -> Result<Option<UnixTime>> {
        Ok(self.get::<Option<i64>>(index)?.map(moment::loaded))
    }
}

/// As rusqlite's `FromSql`, which cannot borrow.
pub(crate) trait Cell<'r>: Sized {
    fn read(value: ValueRef<'r>) -> Option<Self>;
}

macro_rules! cells {
    ($($kind:ty => $getter:ident,)*) => {$(
        impl<'r> Cell<'r> for $kind {
            fn read(value: ValueRef<'r>) -> Option<Self> {
                value.$getter().ok().map(Into::into)
            }
        }
    )*};
}

cells! {
    i64 => as_i64,
    &'r str => as_str,
    String => as_str,
    &'r [u8] => as_blob,
    Vec<u8> => as_blob,
}

impl<'r, T: Cell<'r>> Cell<'r> for Option<T> {
    fn read(value: ValueRef<'r>) -> Option<Self> {
        if value == ValueRef::Null { Some(None) } else { T::read(value).map(Some) }
    }
}
