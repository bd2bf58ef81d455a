//! Whether a build cites everything that its predecessor did.

use conduct_record_model::codes::Flag;
use conduct_record_model::json::{Array, Value};
use conduct_record_model::read::unix_millis;
use conduct_record_model::summary::Fold;
use conduct_record_model::{Count, Digest, StatementType};

use crate::members::member;
use crate::statement::Checked;

/// The citations of a sound conduct record. A v1 is like a v2 that hides none.
pub(crate) struct Citations<'d> {
    is_v2: bool,
    cut_off: Option<&'d str>,
    count: u64,
    before_listed: Fold,
    listed: Array<'d>,
}

impl<'d> Citations<'d> {
    pub fn of(record: Value<'d>, checked: &Checked) -> Option<Self> {
        let record = record.as_object().filter(|_| checked.sound)?;
        let checkpoints = record.get("checkpoints")?;
        match checked.typ? {
            StatementType::ConductRecordV1 => Some(Self {
                is_v2: false,
                cut_off: record.get_str("built_at"),
                count: checkpoints.as_array()?.len() as u64,
                before_listed: Fold::citations(),
                listed: checkpoints.as_array()?,
            }),
            StatementType::ConductRecordV2 => Some(Self {
                is_v2: true,
                cut_off: record.get_str("lists_as_of"),
                count: member::<Count>(checkpoints.as_object()?, "count")?.get(),
                before_listed: member::<Digest>(checkpoints.as_object()?, "tail_from_digest")?
                    .into(),
                listed: checkpoints.get("tail")?.as_array()?,
            }),
            _ => None,
        }
    }

    fn hidden(&self) -> u64 {
        self.count - self.listed.len() as u64
    }

    fn fold_of_first(&self, count: u64) -> Fold {
        let wanted = (self.hidden()..count).zip(self.listed.clone());
        self.before_listed
            .with_values(wanted.map(|(_, citation)| citation))
    }
}

/// The extension flag of `later`, with its count.
pub(crate) fn flag(earlier: &Citations<'_>, later: &Citations<'_>) -> Option<(Flag, Option<u64>)> {
    if !earlier.is_v2 && !later.is_v2 {
        return None;
    }
    let cut_off = |build: &Citations<'_>| unix_millis(build.cut_off?);
    let in_order = cut_off(earlier)
        .zip(cut_off(later))
        .is_some_and(|(a, b)| a <= b);
    let cited = earlier.count;
    if later.is_v2 && !in_order {
        Some((Flag::ExtensionNotChecked, None))
    } else if later.count < cited {
        Some((Flag::CheckpointsRemoved, Some(cited - later.count)))
    } else if later.hidden() > cited {
        Some((Flag::ExtensionNotChecked, Some(later.hidden() - cited)))
    } else if later.fold_of_first(cited) != earlier.fold_of_first(cited) {
        Some((Flag::CheckpointsChanged, None))
    } else {
        None
    }
}
