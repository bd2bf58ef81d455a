//! A lineage's events, added up to the cost, goal and people of its record.

use conduct_events::{Amount, Billing};
use conduct_record_model::{
    Cost, Count, Digest, Goal, GoalMode, MuStatus, People, SealReason, Time,
};
use rusqlite::{Connection, Result, Row};

use super::columns::{Columns, damaged};

/// An event that is in no list, as the `events` table holds it.
#[derive(Clone, Copy)]
pub enum Note {
    Seal(Digest),
    Verdict(bool),
    Billing(Billing),
    PersonMessage,
    Compaction,
}

impl Note {
    pub fn to_row(self) -> (&'static str, Option<String>) {
        match self {
            Self::Seal(contract) => ("goal_seal", Some(contract.to_string())),
            Self::Verdict(true) => ("goal_verdict", Some("on_goal".into())),
            Self::Verdict(false) => ("goal_verdict", Some("off_goal".into())),
            Self::Billing(Billing::NotCharged) => ("billing", Some("none".into())),
            Self::Billing(Billing::Pending) => ("billing", Some("pending".into())),
            Self::Billing(Billing::Final(charged)) => ("billing", Some(charged.to_string())),
            Self::PersonMessage => ("person_message", None),
            Self::Compaction => ("compaction", None),
        }
    }

    fn from_row(row: &Row<'_>) -> Result<Self> {
        let (kind, value) = (row.get_ref(0)?.as_str()?, row.get_ref(1)?.as_str_or_null()?);
        Ok(match (kind, value) {
            ("goal_seal", _) => Self::Seal(row.parsed(1)?),
            ("goal_verdict", _) => Self::Verdict(value == Some("on_goal")),
            ("billing", Some("none")) => Self::Billing(Billing::NotCharged),
            ("billing", Some("pending")) => Self::Billing(Billing::Pending),
            ("billing", _) => Self::Billing(Billing::Final(row.parsed(1)?)),
            ("person_message", _) => Self::PersonMessage,
            ("compaction", _) => Self::Compaction,
            _ => return Err(damaged(0, "an event is of no known kind")),
        })
    }
}

/// What a lineage's calls add up to.
#[derive(Default)]
pub struct CallTotals {
    /// Those that the provider did not refuse.
    pub answered: u64,
    pub billed: u64,
    pub unpriced: u64,
    pub cost: Amount,
}

impl CallTotals {
    pub fn read(connection: &Connection, lineage: i64) -> Result<Self> {
        let mut select = connection.prepare_cached(
            "SELECT refused, input IS NOT NULL, cost FROM checkpoints WHERE lineage = ?",
        )?;
        let mut rows = select.query([lineage])?;
        let mut totals = Self::default();
        while let Some(row) = rows.next()? {
            let (refused, billed, cost): (bool, bool, Option<u64>) = row.try_into()?;
            totals.answered += u64::from(!refused);
            totals.billed += u64::from(billed);
            totals.unpriced += u64::from(billed && cost.is_none());
            totals.cost = totals.cost + Amount::from_nanos(cost.unwrap_or(0));
        }
        Ok(totals)
    }
}

/// What a lineage's other events add up to.
#[derive(Default)]
pub struct NoteTotals {
    /// Each contract that replaced a different one, oldest first.
    contracts: Vec<Digest>,
    judged: u64,
    on_goal: u64,
    messages: u64,
    compactions: u64,
    billing: Option<Billing>,
}

impl NoteTotals {
    pub fn read(connection: &Connection, lineage: i64) -> Result<Self> {
        let select = "SELECT kind, value FROM events WHERE lineage = ? ORDER BY at, seq";
        let mut select = connection.prepare_cached(select)?;
        let mut totals = Self::default();
        for note in select.query_map([lineage], Note::from_row)? {
            totals.add(note?);
        }
        Ok(totals)
    }

    fn add(&mut self, note: Note) {
        match note {
            Note::Seal(contract) if self.contracts.last() == Some(&contract) => {}
            Note::Seal(contract) => self.contracts.push(contract),
            Note::Verdict(on_goal) => {
                self.judged += 1;
                self.on_goal += u64::from(on_goal);
            }
            Note::Billing(billing) => self.billing = Some(billing),
            Note::PersonMessage => self.messages += 1,
            Note::Compaction => self.compactions += 1,
        }
    }

    pub fn cost(&self, calls: &CallTotals, as_of: Time) -> Cost {
        let (mu_status, mu_charged_mmu) = match self.billing {
            None | Some(Billing::NotCharged) => (MuStatus::NotCharged, None),
            Some(Billing::Pending) => (MuStatus::Pending, None),
            Some(Billing::Final(charged)) => (MuStatus::Final, Some(charged)),
        };
        Cost {
            as_of: as_of.into(),
            model_cost_mmu: calls.cost.to_mmu(),
            mu_charged_mmu,
            mu_status,
            row_count: count(calls.billed),
            mu_rate_bps: None,
            mu_provisional_mmu: None,
        }
    }

    pub fn goal(&self, calls: &CallTotals) -> Goal {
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
            turns: unless_off(calls.answered.max(self.judged)),
            contract_sha256: newest_first.next(),
            previous_contract_sha256: newest_first.next(),
            seal_version: seal_reason.map(|_| count(self.contracts.len() as u64)),
            seal_reason,
            nudges: None,
            canon_node_status: None,
            canon_node_id: None,
        }
    }

    pub fn people(&self, reports_messages: bool) -> People {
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
