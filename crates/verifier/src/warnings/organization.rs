//! Builds that name another organization than the one before them.

use conduct_record_model::Digest;

use super::steps;
use crate::Report;

pub(super) fn changes(report: &Report<'_>) -> impl Iterator<Item = Digest> {
    steps::all(report).filter_map(|(earlier, later)| {
        let [before, after] = [earlier, later].map(|build| build.record.get_str("org_id"));
        (before? != after?).then_some(later.digest)
    })
}
