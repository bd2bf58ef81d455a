//! The events that are neither calls nor evidence.

use conduct_events::{Billing, EventKind};
use conduct_record_model::{ActTuple, Digest, Mmu, Mode, ToolName, Verdict};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::columns::{Uuid, to_json};
use crate::error::Result;
use crate::store::{Row, Value};

/// An event's id, and its kind. Events of two kinds may share an id.
pub type NoteId = [u8; 17];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NoteRow {
    pub conversation: i64,
    /// An act has none if it counts elsewhere, and is only here because a build has listed it.
    pub id: Option<NoteId>,
    pub at: Timestamp,
    pub note: Note,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Note {
    Act {
        decision_ref: Digest,
        mode: Mode,
        verdict: Verdict,
        tool_name: Option<ToolName>,
        tool_withheld: bool,
    },
    GoalSeal(Digest),
    OnGoal(bool),
    NotCharged,
    ChargePending,
    Charged(Mmu),
    PersonMessage,
    Compaction,
}

impl Note {
    pub fn of(kind: &EventKind) -> Option<Self> {
        Some(match kind {
            EventKind::Act(act) => Self::Act {
                decision_ref: act.decision_ref,
                mode: act.mode,
                verdict: act.verdict,
                tool_name: act.tool_name.clone(),
                tool_withheld: act.tool_withheld && act.tool_name.is_none(),
            },
            EventKind::GoalSeal(contract) => Self::GoalSeal(*contract),
            EventKind::GoalVerdict { on_goal } => Self::OnGoal(*on_goal),
            EventKind::Billing(Billing::NotCharged) => Self::NotCharged,
            EventKind::Billing(Billing::Pending) => Self::ChargePending,
            EventKind::Billing(Billing::Final(charged)) => Self::Charged(*charged),
            EventKind::PersonMessage => Self::PersonMessage,
            EventKind::Compaction => Self::Compaction,
            _ => return None,
        })
    }

    /// The event's type, and the byte that stands for it.
    pub fn kind(&self) -> (&'static str, u8) {
        match self {
            Self::Act { .. } => ("act", b'a'),
            Self::GoalSeal(_) => ("goal_seal", b's'),
            Self::OnGoal(_) => ("goal_verdict", b'v'),
            Self::NotCharged | Self::ChargePending | Self::Charged(_) => ("billing", b'b'),
            Self::PersonMessage => ("person_message", b'm'),
            Self::Compaction => ("compaction", b'c'),
        }
    }

    pub fn id(&self, event: Uuid) -> NoteId {
        std::array::from_fn(|index| event.get(index).copied().unwrap_or(self.kind().1))
    }

    pub fn is_act(&self) -> bool {
        matches!(self, Self::Act { .. })
    }

    pub fn to_act(&self) -> Option<ActTuple> {
        let Self::Act {
            decision_ref,
            mode,
            verdict,
            tool_name,
            tool_withheld,
        } = self.clone()
        else {
            return None;
        };
        Some(ActTuple {
            decision_ref,
            mode,
            verdict,
            tool_name,
            tool_withheld,
            decision_id: None,
        })
    }

    /// Whether both can be reports of one event. A log that was cut may lack a tool's name.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let (Some(a), Some(b)) = (self.to_act(), other.to_act()) else {
            return self == other;
        };
        let tools = a.tool_name.zip(b.tool_name);
        (a.mode, a.verdict) == (b.mode, b.verdict) && tools.is_none_or(|(a, b)| a == b)
    }
}

impl NoteRow {
    pub fn write(&self, number: i64, values: &mut Vec<Value>) {
        values.extend([
            number.into(),
            self.conversation.into(),
            self.id.into(),
            self.at.into(),
            to_json(&self.note).into(),
        ]);
    }

    pub fn read(row: &dyn Row) -> Result<(i64, Self)> {
        let note = Self {
            conversation: row.int(1)?,
            id: row.array_or_null(2)?,
            at: row.time(3)?,
            note: row.json(4)?,
        };
        Ok((row.int(0)?, note))
    }
}
