//! Values on their way into a statement and out of a row, the same on both engines.

use std::borrow::Cow;

use jiff::Timestamp;
use rusqlite::types::ValueRef;
use sqlx::Row as _;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;

use crate::Error;
use crate::secret::Sealed;
use crate::store::Lane;

/// What a `?` in a statement stands for.
#[derive(Debug, Clone)]
pub(super) enum Value<'a> {
    Int(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<&'a [u8]>),
    /// For `column IN ?`.
    List(&'a [&'a str]),
    /// For `FROM ?`: a table `v` of `column1`, `column2`…, as its cells row by row, and its width.
    /// It is not empty, and `column1` is never null.
    Rows(&'a [Value<'a>], usize),
}

/// An array of [`Value`]s.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::store::sql::value::Value::from($value)),*]
    };
}
pub(super) use values;

/// Implements `From<T>` and `From<Option<T>>`.
macro_rules! into_value {
    ($($type:ty => $variant:ident($convert:expr),)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl<'a> From<Option<$type>> for Value<'a> {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }
    )*};
}

into_value! {
    i64 => Int(i64::from),
    u16 => Int(i64::from),
    usize => Int(|count| count as i64),
    Timestamp => Int(Timestamp::as_millisecond),
    &'a str => Text(storable),
    &'a String => Text(|text| storable(text)),
    &'a Lane => Text(|lane| storable(lane.as_str())),
    &'a [u8] => Bytes(|bytes| bytes),
    &'a Sealed => Bytes(|sealed| &sealed.0[..]),
}

impl<'a> From<&'a [&'a str]> for Value<'a> {
    fn from(list: &'a [&'a str]) -> Self {
        Self::List(list)
    }
}

impl<'a, const N: usize> From<&'a [[Value<'a>; N]]> for Value<'a> {
    fn from(rows: &'a [[Value<'a>; N]]) -> Self {
        Self::Rows(rows.as_flattened(), N)
    }
}

/// PostgreSQL refuses NUL in text, and one refusal would fail a whole shared commit.
pub(super) fn storable(text: &str) -> Cow<'_, str> {
    if text.contains('\0') {
        text.replace('\0', "\u{2400}").into()
    } else {
        text.into()
    }
}

/// A row of either engine.
pub(super) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
    Direct(Vec<rusqlite::types::Value>),
}

impl Row {
    pub(super) fn get<'r, T: Cell<'r>>(&'r self, index: usize) -> Result<T, Error> {
        T::read(self, index)
    }

    /// Reads a column that holds one of an enum's words.
    pub(super) fn word<T: std::str::FromStr<Err = Error>>(&self, index: usize) -> Result<T, Error> {
        let word: &str = self.get(index)?;
        word.parse()
            .map_err(|error| Error::Storage(Box::new(error)))
    }

    fn raw<'r, T: Raw<'r>>(&'r self, index: usize) -> Result<Option<T>, Error> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get_unchecked(index)?,
            Self::Postgres(row) => row.try_get_unchecked(index)?,
            Self::Direct(cells) => T::of((&cells[index]).into()),
        })
    }
}

/// One of the three kinds of value that columns hold.
trait Raw<'r>: sqlx::Decode<'r, sqlx::Sqlite> + sqlx::Decode<'r, sqlx::Postgres> {
    fn of(cell: ValueRef<'r>) -> Option<Self>;
}

impl Raw<'_> for i64 {
    fn of(cell: ValueRef<'_>) -> Option<Self> {
        cell.as_i64().ok()
    }
}

impl<'r> Raw<'r> for &'r str {
    fn of(cell: ValueRef<'r>) -> Option<Self> {
        cell.as_str().ok()
    }
}

impl<'r> Raw<'r> for &'r [u8] {
    fn of(cell: ValueRef<'r>) -> Option<Self> {
        cell.as_blob().ok()
    }
}

/// A type that a column is read as.
pub(super) trait Cell<'r>: Sized {
    fn read(row: &'r Row, index: usize) -> Result<Self, Error>;
}

/// Implements [`Cell`] for `T` and `Option<T>`.
macro_rules! from_cell {
    ($($raw:ty => $type:ty: $convert:expr,)*) => {$(
        impl<'r> Cell<'r> for Option<$type> {
            fn read(row: &'r Row, index: usize) -> Result<Self, Error> {
                Ok(row.raw::<$raw>(index)?.and_then($convert))
            }
        }

        impl<'r> Cell<'r> for $type {
            fn read(row: &'r Row, index: usize) -> Result<Self, Error> {
                let missing = || Error::Storage(format!("column {index} has no usable value").into());
                row.get::<Option<$type>>(index)?.ok_or_else(missing)
            }
        }
    )*};
}

from_cell! {
    i64 => i64: Some,
    i64 => u16: |number| number.try_into().ok(),
    i64 => usize: |number| number.try_into().ok(),
    i64 => Timestamp: |millis| Timestamp::from_millisecond(millis).ok(),
    &str => &'r str: Some,
    &str => String: |text| Some(text.to_owned()),
    &str => Lane: |text| Some(Lane::from_stored(text)),
    &[u8] => &'r [u8]: Some,
    &[u8] => Vec<u8>: |bytes| Some(bytes.to_vec()),
    &[u8] => Sealed: |bytes| Some(Sealed(bytes.to_vec())),
}
