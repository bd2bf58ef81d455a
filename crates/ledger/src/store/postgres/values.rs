//! Values on their way to the server and back.

use bytes::BytesMut;
use tokio_postgres::types::{self, FromSql, IsNull, ToSql, to_sql_checked};

use crate::error::{Error, Result};
use crate::store::tables::Type;
use crate::store::{Row, Value};

type WireError = Box<dyn std::error::Error + Sync + Send>;

pub fn wire_type(typ: Type) -> types::Type {
    match typ {
        Type::Int => types::Type::INT8,
        Type::Bytes => types::Type::BYTEA,
        Type::Text => types::Type::TEXT,
    }
}

impl ToSql for Value {
    fn to_sql(&self, typ: &types::Type, out: &mut BytesMut) -> Result<IsNull, WireError> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Int(number) => number.to_sql_checked(typ, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(typ, out),
            Self::Text(text) => text.to_sql_checked(typ, out),
        }
    }

    /// Each value checks for itself.
    fn accepts(_: &types::Type) -> bool {
        true
    }

    to_sql_checked!();
}

/// Text and bytes both arrive as their bytes.
struct Raw<'a>(&'a [u8]);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &types::Type, bytes: &'a [u8]) -> Result<Self, WireError> {
        Ok(Self(bytes))
    }

    fn accepts(_: &types::Type) -> bool {
        true
    }
}

impl Row for tokio_postgres::Row {
    fn int_or_null(&self, column: usize) -> Result<Option<i64>> {
        self.try_get(column).map_err(Error::damaged)
    }

    fn bytes_or_null(&self, column: usize) -> Result<Option<&[u8]>> {
        let raw: Option<Raw<'_>> = self.try_get(column).map_err(Error::damaged)?;
        Ok(raw.map(|raw| raw.0))
    }
}
