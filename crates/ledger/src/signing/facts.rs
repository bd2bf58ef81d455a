//! A conversation's events, added up to the cost, goal and people of its record.

use conduct_record_model::parts::SealReason;
use conduct_record_model::{Cost, Count, Digest, Goal, GoalMode, Id, Mmu, MuStatus, People, Time};
use conduct_signer::Facts;
use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::rows::conversation::{ConversationRow, RunningTotals};
use crate::rows::note::{Note, NoteRow};

pub fn of(
    conversation: &ConversationRow,
    notes: &[(i64, NoteRow)],
    org_id: Id,
    built_at: Timestamp,
) -> Result<Facts> {
    let mut in_order: Vec<_> = notes.iter().map(|it| &it.1).collect();
    in_order.sort_by_key(|it| it.at);
    let mut notes = Notes::default();
    for row in in_order {
        notes.add(&row.note);
    }
    let time = Time::from_unix_millis(built_at.as_millisecond()).map_err(|_| Error::Clock)?;
    Ok(Facts {
        org_id,
        lineage_key: conversation.key.clone(),
        cost: notes.cost(&conversation.totals, time.clone()),
        goal: notes.goal(&conversation.totals),
        people: notes.people(conversation.reports_messages),
        lists_as_of: time.clone(),
        built_at: time,
    })
}

#[derive(Default)]
struct Notes {
    /// Each contract that replaced a different one, oldest first.
    contracts: Vec<Digest>,
    judged: u64,
    on_goal: u64,
    messages: u64,
    compactions: u64,
    billing: Option<(MuStatus, Option<Mmu>)>,
}

impl Notes {
    fn add(&mut self, note: &Note) {
        match *note {
            Note::GoalSeal(contract) if self.contracts.last() != Some(&contract) => {
                self.contracts.push(contract);
            }
            Note::GoalSeal(_) | Note::Act { .. } => {}
            Note::OnGoal(on_goal) => {
                self.judged += 1;
                self.on_goal += u64::from(on_goal);
            }
            Note::NotCharged => self.billing = None,
            Note::ChargePending => self.billing = Some((MuStatus::Pending, None)),
            Note::Charged(charged) => self.billing = Some((MuStatus::Final, Some(charged))),
            Note::PersonMessage => self.messages += 1,
            Note::Compaction => self.compactions += 1,
        }
    }

    fn cost(&self, calls: &RunningTotals, as_of: Time) -> Cost {
        let (mu_status, mu_charged_mmu) = self.billing.unwrap_or((MuStatus::NotCharged, None));
        let left_out = calls.refused + calls.unknown_usage + calls.without_price();
        Cost {
            as_of: as_of.into(),
            model_cost_mmu: calls.cost().to_mmu(),
            mu_charged_mmu,
            mu_status,
            row_count: count(calls.calls.saturating_sub(left_out)),
            mu_rate_bps: None,
            mu_provisional_mmu: None,
        }
    }

    fn goal(&self, calls: &RunningTotals) -> Goal {
        let (mode, seal_reason) = match (self.contracts.len(), self.judged) {
            (0, 0) => (GoalMode::Off, None),
            (0, _) => (GoalMode::Implicit, None),
            (1, _) => (GoalMode::Sealed, Some(SealReason::FirstSeal)),
            _ => (GoalMode::Sealed, Some(SealReason::OwnerUpdate)),
        };
        let unless_off = |number| (mode != GoalMode::Off).then(|| count(number));
        let mut newest_first = self.contracts.iter().rev().copied();
        Goal {
            mode,
            on_goal: unless_off(self.on_goal),
            judged: unless_off(self.judged),
            // A judge may have seen turns whose calls nobody reported.
            turns: unless_off(calls.calls.saturating_sub(calls.refused).max(self.judged)),
            contract_sha256: newest_first.next(),
            previous_contract_sha256: newest_first.next(),
            seal_version: seal_reason.map(|_| count(self.contracts.len() as u64)),
            seal_reason,
            nudges: None,
            canon_node_status: None,
            canon_node_id: None,
        }
    }

    fn people(&self, reports_messages: bool) -> People {
        let is_classified = reports_messages || self.messages > 0;
        People {
            compactions: count(self.compactions),
            messages_from_person: is_classified.then(|| count(self.messages)),
        }
    }
}

fn count(number: u64) -> Count {
    Count::ZERO.saturating_add(number)
}
