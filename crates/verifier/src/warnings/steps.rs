//! Each build with the one before it, which is what several warnings compare.

use conduct_record_model::json::Object;
use conduct_record_model::{Digest, StatementType};

use crate::{Entry, Report};

/// A sound conduct record.
#[derive(Clone, Copy)]
pub(super) struct SoundBuild<'r> {
    pub digest: Digest,
    pub is_v2: bool,
    pub record: Object<'r>,
}

impl<'r> SoundBuild<'r> {
    fn of(entry: Entry<'r>) -> Option<Self> {
        let is_build = entry.checked.is_sound(StatementType::is_conduct_record);
        Some(Self {
            digest: entry.digest()?,
            is_v2: entry.checked.typ == Some(StatementType::ConductRecordV2),
            record: entry.object.filter(|_| is_build)?,
        })
    }
}

/// The earlier and the later build of each unbroken link, in the order of the later ones.
pub(super) fn all<'r>(
    report: &'r Report<'_>,
) -> impl Iterator<Item = (SoundBuild<'r>, SoundBuild<'r>)> {
    report.statements().filter_map(|later| {
        let earlier = report.entry(later.checked.previous?);
        SoundBuild::of(earlier).zip(SoundBuild::of(later))
    })
}
