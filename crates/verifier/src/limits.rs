//! What is refused without a verdict.

use conduct_record_model::KeySet;
use conduct_record_model::json::{self, Document};
use conduct_record_model::keys::KeySetError;

/// How much a verifier takes on. Within these, time and memory grow no faster than the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of each file. The default is 64 MiB.
    pub max_bytes: usize,
    /// The nesting of each file, its outermost value being level 1. The default is 128.
    pub max_depth: u8,
    /// The statements in a bundle. The default is 100,000.
    pub max_statements: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_bytes: 64 << 20,
            max_depth: json::MAX_DEPTH,
            max_statements: 100_000,
        }
    }
}

/// Why something could not be checked. This is no verdict on it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file passes [`Limits::max_bytes`].
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(usize),
    /// A bundle passes [`Limits::max_statements`].
    #[error("it has more than the limit of {0} statements")]
    TooManyStatements(usize),
    /// A file is not JSON, or nests too deeply; or a key set or lists file is ambiguous.
    #[error(transparent)]
    Json(#[from] json::Error),
    /// A key set is not one.
    #[error(transparent)]
    KeySet(#[from] KeySetError),
}

impl Limits {
    /// Reads a key set within these limits.
    pub fn key_set(&self, jwks: impl AsRef<[u8]>) -> Result<KeySet, Error> {
        Ok(KeySet::read(self.parse_exact(jwks.as_ref())?.root())?)
    }

    pub(crate) fn parse_exact<'t>(&self, bytes: &'t [u8]) -> Result<Document<'t>, Error> {
        Ok(Document::parse_exact(self.text(bytes)?, self.max_depth)?)
    }

    /// The text of bytes that must be plain UTF-8.
    pub(crate) fn text<'t>(&self, bytes: &'t [u8]) -> Result<&'t str, Error> {
        self.check_size(bytes)?;
        Ok(json::utf8(bytes)?)
    }

    pub(crate) fn check_size(&self, bytes: &[u8]) -> Result<(), Error> {
        if bytes.len() > self.max_bytes {
            return Err(Error::TooLarge(self.max_bytes));
        }
        Ok(())
    }
}
