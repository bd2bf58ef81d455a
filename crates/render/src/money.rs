//! Amounts for people.

use std::fmt::{self, Display};

use conduct_verifier::model::Mmu;

const PER_CENT: u64 = Mmu::PER_DOLLAR / 100;

/// An amount in US dollars, to the nearest cent. One that is not nothing never reads as nothing.
///
/// ```
/// use conduct_render::dollars;
///
/// assert_eq!(dollars(81_739.into()).to_string(), "$0.82");
/// assert_eq!(dollars(12.into()).to_string(), "<$0.01");
/// ```
pub fn dollars(amount: Mmu) -> impl Display {
    fmt::from_fn(move |f| match (amount.get() + PER_CENT / 2) / PER_CENT {
        0 if amount != Mmu::ZERO => f.pad("<$0.01"),
        cents => f.pad(&format!("${}.{:02}", cents / 100, cents % 100)),
    })
}

/// As [`dollars`], for an amount that may leave calls out. It is then only a lower bound.
///
/// ```
/// assert_eq!(conduct_render::amount(120_000.into(), 2).to_string(), "at least $1.20");
/// ```
pub fn amount(amount: Mmu, calls_left_out: u64) -> impl Display {
    fmt::from_fn(move |f| {
        if calls_left_out == 0 {
            return dollars(amount).fmt(f);
        }
        // Rounding up would overstate a lower bound.
        let cents = amount.get() / PER_CENT;
        f.pad(&format!("at least ${}.{:02}", cents / 100, cents % 100))
    })
}
