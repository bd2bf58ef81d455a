//! What the ledger needs of a database. No rule is here.

pub mod postgres;
mod select;
pub mod sqlite;
pub mod tables;

use std::str::FromStr;

use jiff::Timestamp;
pub use select::Select;
use serde::de::DeserializeOwned;
use tables::Table;

use crate::error::{Error, Result};

/// The format that this release writes.
pub const VERSION: usize = 2;

/// What a transaction may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Read the ledger as it is at one moment.
    Read,
    /// Hold the one write lock. What is committed survives the process.
    Write,
    /// The same, and what is committed survives a power cut.
    Durable,
}

/// What an insert does with a row whose key is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Taken {
    Fail,
    Keep,
    Replace,
}

/// One connection to a database with the ledger's [`tables`].
pub trait Store: Send {
    /// Starts a transaction. For a write, it gives the next row number that is unused. It fails if
    /// the connection no longer leads to the ledger that others see.
    fn begin(&mut self, access: Access) -> Result<i64>;

    /// Ends the transaction, with the next unused row number if that has moved.
    fn commit(&mut self, next_number: Option<i64>) -> Result<()>;

    /// Ends the transaction and keeps nothing of it.
    fn rollback(&mut self) -> Result<()>;

    /// Whether another writer may be waiting for the lock that this one holds.
    fn is_awaited(&mut self) -> bool;

    fn select(
        &mut self,
        select: &Select,
        each: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()>;

    /// Inserts rows, given as all their columns' values one after another.
    fn insert(&mut self, table: &'static Table, taken: Taken, values: &[Value]) -> Result<()>;

    /// Deletes the rows that have one of `keys` in `column`.
    fn delete(&mut self, table: &'static Table, column: &str, keys: &[Value]) -> Result<()>;
}

/// A value on its way to a database.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    Int(i64),
    Bytes(Vec<u8>),
    Text(String),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl<const N: usize> From<[u8; N]> for Value {
    fn from(bytes: [u8; N]) -> Self {
        Self::Bytes(bytes.into())
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        Self::Int(time.as_microsecond())
    }
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// One row of a result, by the position of its columns.
pub trait Row {
    fn int_or_null(&self, column: usize) -> Result<Option<i64>>;

    /// A column of bytes or of text.
    fn bytes_or_null(&self, column: usize) -> Result<Option<&[u8]>>;
}

/// Typed values. One outside its shape means that the ledger is damaged.
impl dyn Row + '_ {
    pub fn int(&self, column: usize) -> Result<i64> {
        self.int_or_null(column)?.ok_or_else(missing)
    }

    pub fn bytes(&self, column: usize) -> Result<&[u8]> {
        self.bytes_or_null(column)?.ok_or_else(missing)
    }

    pub fn array_or_null<const N: usize>(&self, column: usize) -> Result<Option<[u8; N]>> {
        let array = self.bytes_or_null(column)?.map(TryInto::try_into);
        array.transpose().map_err(Error::damaged)
    }

    pub fn array<const N: usize>(&self, column: usize) -> Result<[u8; N]> {
        self.array_or_null(column)?.ok_or_else(missing)
    }

    pub fn time(&self, column: usize) -> Result<Timestamp> {
        Timestamp::from_microsecond(self.int(column)?).map_err(Error::damaged)
    }

    pub fn parsed_or_null<T: FromStr<Err: ToString>>(&self, column: usize) -> Result<Option<T>> {
        let parse = |bytes| {
            let text = str::from_utf8(bytes).map_err(Error::damaged)?;
            text.parse().map_err(Error::damaged)
        };
        self.bytes_or_null(column)?.map(parse).transpose()
    }

    pub fn parsed<T: FromStr<Err: ToString>>(&self, column: usize) -> Result<T> {
        self.parsed_or_null(column)?.ok_or_else(missing)
    }

    pub fn json_or_null<T: DeserializeOwned>(&self, column: usize) -> Result<Option<T>> {
        let value = self.bytes_or_null(column)?.map(serde_json::from_slice);
        value.transpose().map_err(Error::damaged)
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        self.json_or_null(column)?.ok_or_else(missing)
    }
}

fn missing() -> Error {
    Error::damaged("a value is missing")
}
