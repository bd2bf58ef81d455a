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
