//! `conduct audit`, and the observing that feeds it. `CONDUCT_BENCH` can name one part.
#![allow(clippy::unwrap_used, clippy::cast_precision_loss)]

mod calls;
mod clone;
mod crafted;
mod lockfiles;
mod observing;

use conduct_test_support::bench::Table;

fn main() {
    let only = std::env::var("CONDUCT_BENCH").ok();
    let mut table = Table::default();
    for (name, measure) in [
        ("calls", calls::measure as fn(&mut Table)),
        ("observed", calls::measure_observed),
        ("clone", clone::measure),
        ("crafted", crafted::measure),
        ("observing", observing::measure),
    ] {
        if only.as_ref().is_none_or(|only| only == name) {
            measure(&mut table);
        }
    }
    table.print();
}
