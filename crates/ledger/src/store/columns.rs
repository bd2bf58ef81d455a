//! Reading typed values from a row. One outside its shape means that the file is damaged.

use std::error::Error;
use std::str::FromStr;

use conduct_events::{Tokens, Usage};
use conduct_record_model::Digest;
use conduct_signer::Signed;
use conduct_substrate::Fingerprint;
use jiff::Timestamp;
use rusqlite::types::Type;
use rusqlite::{Result, Row};

pub trait Columns {
    /// Text, or null, that parses as a `T`.
    fn optional<T: FromStr<Err: Error + Send + Sync + 'static>>(
        &self,
        column: usize,
    ) -> Result<Option<T>>;

    fn parsed<T: FromStr<Err: Error + Send + Sync + 'static>>(&self, column: usize) -> Result<T> {
        self.optional(column)?
            .ok_or_else(|| damaged(column, "a value is missing"))
    }

    fn time(&self, column: usize) -> Result<Timestamp>;

    fn digest(&self, column: usize) -> Result<Option<Digest>>;

    fn statement(&self, column: usize) -> Result<Signed>;

    /// `provider, model, sdk, lockfile_hash`, from the column `first` on.
    fn fingerprint(&self, first: usize) -> Result<Fingerprint>;

    /// `refused, input, cache_read, cache_write_5m, cache_write_1h, output`, from `first` on.
    fn tokens(&self, first: usize) -> Result<Tokens>;
}

impl Columns for Row<'_> {
    fn optional<T: FromStr<Err: Error + Send + Sync + 'static>>(
        &self,
        column: usize,
    ) -> Result<Option<T>> {
        let text = self.get_ref(column)?.as_str_or_null()?;
        text.map(str::parse)
            .transpose()
            .map_err(|error| damaged(column, error))
    }

    fn time(&self, column: usize) -> Result<Timestamp> {
        Timestamp::from_microsecond(self.get(column)?).map_err(|error| damaged(column, error))
    }

    fn digest(&self, column: usize) -> Result<Option<Digest>> {
        Ok(self.get::<_, Option<_>>(column)?.map(Digest::from_bytes))
    }

    fn statement(&self, column: usize) -> Result<Signed> {
        Signed::parse(self.get_ref(column)?.as_str()?).map_err(|error| damaged(column, error))
    }

    fn fingerprint(&self, first: usize) -> Result<Fingerprint> {
        Ok(Fingerprint {
            provider: self.parsed(first)?,
            model: self.parsed(first + 1)?,
            sdk: self.optional(first + 2)?,
            lockfile_hash: self.get::<_, Option<[u8; 32]>>(first + 3)?.map(Into::into),
        })
    }

    fn tokens(&self, first: usize) -> Result<Tokens> {
        if self.get(first)? {
            return Ok(Tokens::Refused);
        }
        let mut counts = [0; 5];
        for (offset, count) in counts.iter_mut().enumerate() {
            match self.get(first + 1 + offset)? {
                Some(stored) => *count = stored,
                None => return Ok(Tokens::Unknown),
            }
        }
        Ok(Tokens::Known(Usage::from_counts(counts)))
    }
}

pub fn damaged(column: usize, cause: impl Into<Box<dyn Error + Send + Sync>>) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, cause.into())
}
