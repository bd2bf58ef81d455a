//! Builds that a PR record names, though the bundle has a later one.

use std::collections::BTreeSet;

use conduct_record_model::{Digest, Shaped, StatementType};

use super::steps;
use crate::Report;
use crate::members::conduct_digests;

/// Each once, in the order in which they are first named.
pub(super) fn builds(report: &Report<'_>) -> impl Iterator<Item = Digest> {
    let replaced = steps::all(report).map(|(earlier, _)| earlier.digest);
    let mut replaced: BTreeSet<_> = replaced.collect();
    report
        .statements()
        .filter(|entry| entry.checked.is_sound(|typ| typ == StatementType::PrRecord))
        .filter_map(|entry| entry.object)
        .flat_map(conduct_digests)
        .filter_map(|link| Digest::decode(link).ok())
        .filter(move |digest| replaced.remove(digest))
}
