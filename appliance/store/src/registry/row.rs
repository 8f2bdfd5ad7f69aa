//! Turning the rows of either database into Rust values.

use std::fmt::Display;

use amphikey::{Epoch, Fingerprint, PublicKey};
use amphikey_model::device::{KeyState, Trust};
use amphikey_model::name::Name;
use amphikey_model::role::{TokenRole, UserRole};
use amphikey_model::usage::Month;
use c1222::ApTitle;
use jiff::Timestamp;
use rusqlite::Result;
use rusqlite::types::{FromSql, Type, Value, ValueRef};

pub(super) enum Row<'a> {
    Sqlite(&'a rusqlite::Row<'a>),
    Postgres(&'a [Value]),
}

impl Row<'_> {
    pub fn get_ref(&self, column: usize) -> Result<ValueRef<'_>> {
        match self {
            Self::Sqlite(row) => row.get_ref(column),
            Self::Postgres(values) => values
                .get(column)
                .map(ValueRef::from)
                .ok_or(rusqlite::Error::InvalidColumnIndex(column)),
        }
    }

    pub fn get<T: FromColumn>(&self, column: usize) -> Result<T> {
        T::from_column(self.get_ref(column)?).map_err(|error| damaged(column, error))
    }
}

pub(super) fn damaged(column: usize, error: impl Display) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.to_string().into())
}

/// A value that is stored in one column.
pub(super) trait FromColumn: Sized {
    fn from_column(value: ValueRef<'_>) -> anyhow::Result<Self>;
}

macro_rules! from_column {
    ($($kind:ty),* => |$value:ident| $read:expr) => {$(
        impl FromColumn for $kind {
            fn from_column($value: ValueRef<'_>) -> anyhow::Result<Self> {
                Ok($read)
            }
        }
    )*};
}
from_column!(bool, u32, i64, String, Value => |it| Self::column_result(it)?);
from_column!(Vec<u8>, [u8; 16], [u8; 32] => |it| Self::column_result(it)?);
from_column!(u64 => |it| it.as_i64()?.cast_unsigned());
from_column!(Timestamp => |it| Self::from_second(it.as_i64()?)?);
from_column!(Epoch => |it| <[u8; 16]>::column_result(it)?.into());
from_column!(Fingerprint => |it| <[u8; 32]>::column_result(it)?.into());
from_column!(PublicKey => |it| Self::from_der(it.as_blob()?)?);
from_column!(ApTitle, KeyState, Month, Name, TokenRole, Trust, UserRole => |it| {
    it.as_str()?.parse().map_err(anyhow::Error::msg)?
});

impl<T: FromColumn> FromColumn for Option<T> {
    fn from_column(value: ValueRef<'_>) -> anyhow::Result<Self> {
        match value {
            ValueRef::Null => Ok(None),
            value => T::from_column(value).map(Some),
        }
    }
}

/// A value that is read from the first columns of a row: one column, a tuple or a struct.
pub(super) trait FromRow: Sized {
    fn from_row(row: &Row<'_>) -> Result<Self>;
}

impl<T: FromColumn> FromRow for T {
    fn from_row(row: &Row<'_>) -> Result<Self> {
        row.get(0)
    }
}

impl<A: FromColumn, B: FromColumn> FromRow for (A, B) {
    fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok((row.get(0)?, row.get(1)?))
    }
}

impl<A: FromColumn, B: FromColumn, C: FromColumn> FromRow for (A, B, C) {
    fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok((row.get(0)?, row.get(1)?, row.get(2)?))
    }
}

/// Implements [`FromRow`] for a struct, given its fields in the order of the query's columns.
macro_rules! from_row {
    ($name:ident: $($field:ident),*) => {
        impl $crate::registry::FromRow for $name {
            fn from_row(row: &$crate::registry::Row<'_>) -> rusqlite::Result<Self> {
                let mut columns = 0..;
                Ok(Self { $($field: row.get(columns.next().unwrap_or_default())?),* })
            }
        }
    };
}
pub(super) use from_row;
