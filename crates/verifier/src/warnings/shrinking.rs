//! Builds that have less than the one before them.

use conduct_record_model::{Count, Digest, Mmu, Shaped};

use super::steps::{self, SoundBuild};
use crate::{Report, members};

/// A figure of a build, unless it is missing or misshapen.
type Measure = fn(SoundBuild<'_>) -> Option<u64>;

pub(super) fn builds(report: &Report<'_>, measure: Measure) -> impl Iterator<Item = Digest> {
    steps::all(report).filter_map(move |(earlier, later)| {
        (measure(later)? < measure(earlier)?).then_some(later.digest)
    })
}

pub(super) fn calls(build: SoundBuild<'_>) -> Option<u64> {
    members::calls(build.record, build.is_v2)
}

pub(super) fn acts(build: SoundBuild<'_>) -> Option<u64> {
    let protection = build.record.get("protection")?;
    if build.is_v2 {
        Count::decode(protection.get("acts_total")?)
            .ok()
            .map(Count::get)
    } else {
        Some(protection.get("acts")?.as_array()?.len() as u64)
    }
}

pub(super) fn cost(build: SoundBuild<'_>) -> Option<u64> {
    let amount = build.record.get("cost")?.get("model_cost_mmu")?;
    Mmu::decode(amount).ok().map(Mmu::get)
}
