//! Counts and amounts.

use std::fmt;
use std::str::FromStr;

use conduct_canonical_json::Value;

use crate::shape::Shape;
use crate::{Problem, ShapeError, Shaped, pattern};

/// An integer that every JSON reader holds exactly: 0 to 2^53 − 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(transparent)]
pub struct Count(u64);

const NOT_A_COUNT: Problem = Problem::MustBe("an integer from 0 to 2^53 − 1");

impl Count {
    /// None.
    pub const ZERO: Self = Self(0);
    /// The largest count.
    pub const MAX: Self = Self((1 << f64::MANTISSA_DIGITS) - 1);

    /// The number.
    pub const fn get(self) -> u64 {
        self.0
    }

    /// The sum, or [`Count::MAX`] if that is less.
    #[must_use]
    pub fn saturating_add(self, more: u64) -> Self {
        Self(self.0.saturating_add(more)).min(Self::MAX)
    }
}

impl TryFrom<u64> for Count {
    type Error = ShapeError;

    fn try_from(number: u64) -> Result<Self, ShapeError> {
        if number > Self::MAX.0 {
            return Err(NOT_A_COUNT.into());
        }
        Ok(Self(number))
    }
}

impl TryFrom<usize> for Count {
    type Error = ShapeError;

    fn try_from(number: usize) -> Result<Self, ShapeError> {
        Self::try_from(number as u64)
    }
}

impl From<u32> for Count {
    fn from(number: u32) -> Self {
        Self(number.into())
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Shaped for Count {
    const SHAPE: &'static Shape = &Shape::Count;

    /// A count is judged by its value, so `3.0`, `3e0` and `-0` are counts.
    #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)]
    fn decode(value: Value<'_>) -> Result<Self, ShapeError> {
        let is_whole = |number: &f64| *number >= 0.0 && number.fract() == 0.0;
        let number = value.as_f64().filter(is_whole).ok_or(NOT_A_COUNT)?;
        Self::try_from(number as u64)
    }
}

impl<'de> serde::Deserialize<'de> for Count {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::try_from(u64::deserialize(input)?).map_err(serde::de::Error::custom)
    }
}

has_schema!(Count);

/// An amount in thousandths of a µ, written as a string of digits. A µ is one US cent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mmu(u64);

impl Mmu {
    /// Nothing.
    pub const ZERO: Self = Self(0);
    /// The largest amount: 19 digits.
    pub const MAX: Self = Self(10_u64.pow(19) - 1);
    /// How many make one US dollar.
    pub const PER_DOLLAR: u64 = 100_000;

    /// The number.
    pub const fn get(self) -> u64 {
        self.0
    }
}

impl TryFrom<u64> for Mmu {
    type Error = ShapeError;

    fn try_from(number: u64) -> Result<Self, ShapeError> {
        if number > Self::MAX.0 {
            return Err(Problem::MustBe("at most 19 digits").into());
        }
        Ok(Self(number))
    }
}

impl From<u32> for Mmu {
    fn from(number: u32) -> Self {
        Self(number.into())
    }
}

impl FromStr for Mmu {
    type Err = ShapeError;

    fn from_str(text: &str) -> Result<Self, ShapeError> {
        pattern::MMU.check(text)?;
        let malformed = |_| Problem::MustBe(pattern::MMU.description);
        Ok(Self(text.parse().map_err(malformed)?))
    }
}

impl fmt::Display for Mmu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Mmu {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

string_in_json!(Mmu, Shape::Text(&pattern::MMU));
