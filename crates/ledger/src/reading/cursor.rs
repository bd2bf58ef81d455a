//! A place in a list that is ordered by time.

use std::fmt;
use std::str::FromStr;

use crate::store::Select;

/// Where a page ended. The next one starts there, however deep that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub(crate) at: i64,
    pub(crate) number: i64,
}

/// The text is no [`Cursor`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a cursor is 32 hex digits from an earlier page")]
pub struct InvalidCursor;

impl Select {
    /// Only rows after the cursor, by a `condition` on a time and a number.
    pub(crate) fn after(self, condition: &'static str, cursor: Option<Cursor>) -> Self {
        match cursor {
            Some(Cursor { at, number }) => self.when(condition, [at.into(), number.into()]),
            None => self,
        }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}{:016x}", self.at, self.number)
    }
}

impl FromStr for Cursor {
    type Err = InvalidCursor;

    fn from_str(text: &str) -> Result<Self, InvalidCursor> {
        let (at, number) = text.split_at_checked(16).ok_or(InvalidCursor)?;
        let read = |hex| const_hex::decode_to_array(hex).map(i64::from_be_bytes);
        let both = read(at).and_then(|at| read(number).map(|number| Self { at, number }));
        both.map_err(|_| InvalidCursor)
    }
}
