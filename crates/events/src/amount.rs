//! Money, finer than a record states it.

use std::iter::Sum;
use std::ops::Add;

use conduct_record_model::Mmu;

const NANOS_PER_DOLLAR: u32 = 1_000_000_000;
const NANOS_PER_MMU: u128 = NANOS_PER_DOLLAR as u128 / Mmu::PER_DOLLAR as u128;

/// Billionths of a US dollar. Calls are added up in these, and only the sum is rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(u128);

impl Amount {
    /// This many billionths of a dollar.
    pub fn from_nanos(nanos: u64) -> Self {
        Self(nanos.into())
    }

    /// The nearest mmu; a half goes up.
    pub fn to_mmu(self) -> Mmu {
        let mmu = u64::try_from(self.0.saturating_add(NANOS_PER_MMU / 2) / NANOS_PER_MMU);
        let mmu = mmu.ok().and_then(|mmu| mmu.try_into().ok());
        mmu.unwrap_or(Mmu::MAX)
    }
}

/// One call's price as the integer to store, if SQLite can hold it.
#[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss)]
pub(crate) fn nanos(dollars: f64) -> Option<u64> {
    let nanos = (dollars * f64::from(NANOS_PER_DOLLAR)).round();
    (0.0..9e18).contains(&nanos).then_some(nanos as u64)
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}
