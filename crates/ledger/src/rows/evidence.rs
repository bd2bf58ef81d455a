//! Evidence, which the ledger keeps as JSON and leaves to its own type to understand.

use conduct_events::checkout::Observation;
use conduct_events::{Behind, EditTrace, EventKind, Evidence, ReportedCommit};
use conduct_record_model::Digest;
use jiff::Timestamp;

use super::columns::{Uuid, short_hash, to_json};
use crate::error::{Error, Result};
use crate::store::{Row, Value};

/// Each kind of evidence. A new one is added here and in [`Piece::of_event`].
const KINDS: &[EvidenceKind] = &[
    EvidenceKind::of::<ReportedCommit>(),
    EvidenceKind::of::<Behind>(),
    EvidenceKind::of::<EditTrace>(),
    EvidenceKind::of::<Observation>(),
];

struct EvidenceKind {
    name: &'static str,
    /// Reads one report, or two of the same thing.
    read: fn(&[u8], Option<&[u8]>) -> serde_json::Result<Piece>,
}

impl EvidenceKind {
    const fn of<T: Evidence>() -> Self {
        Self {
            name: T::KIND,
            read: |one, other| {
                let one: T = serde_json::from_slice(one)?;
                Ok(Piece::new(&match other {
                    Some(other) => one.merge(serde_json::from_slice(other)?),
                    None => one,
                }))
            },
        }
    }

    fn read(name: &str, one: &[u8], other: Option<&[u8]>) -> Result<Piece> {
        let kind = KINDS.iter().find(|kind| kind.name == name);
        let kind = kind.ok_or_else(|| Error::damaged("some evidence is of no known kind"))?;
        (kind.read)(one, other).map_err(Error::damaged)
    }
}

/// Evidence of any kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    pub kind: &'static str,
    key: Digest,
    is_commit: bool,
    pub lookups: Vec<Uuid>,
    pub json: String,
}

impl Piece {
    pub fn of_event(kind: &EventKind) -> Option<Self> {
        match kind {
            EventKind::Commit(commit) => Some(Self::new(commit)),
            EventKind::Behind(behind) => Some(Self::new(&**behind)),
            EventKind::EditTrace(trace) => Some(Self::new(&**trace)),
            EventKind::Checkout(observation) => Some(Self::new(&**observation)),
            EventKind::Call(_)
            | EventKind::Act(_)
            | EventKind::GoalSeal(_)
            | EventKind::GoalVerdict { .. }
            | EventKind::PersonMessage
            | EventKind::Compaction
            | EventKind::Billing(_) => None,
        }
    }

    pub fn new<T: Evidence>(evidence: &T) -> Self {
        let mut lookups: Vec<_> = evidence.lookups().iter().map(lookup::<T>).collect();
        lookups.sort_unstable();
        lookups.dedup();
        Self {
            kind: T::KIND,
            key: evidence.key(),
            is_commit: evidence.is_commit(),
            lookups,
            json: to_json(evidence),
        }
    }

    pub fn parse(kind: &str, json: &[u8]) -> Result<Self> {
        EvidenceKind::read(kind, json, None)
    }

    pub fn merge(&self, other: &Self) -> Result<Self> {
        EvidenceKind::read(self.kind, self.json.as_bytes(), Some(other.json.as_bytes()))
    }

    pub fn is_commit(&self) -> bool {
        self.is_commit
    }

    /// Whether it was reported, rather than gathered. Only that makes a conversation by itself.
    pub fn is_reported(&self) -> bool {
        self.kind == ReportedCommit::KIND
    }

    /// What two reports of one thing in a conversation share.
    pub fn slot(&self, conversation: i64) -> Uuid {
        short_hash(format!("{conversation} {} {}", self.kind, self.key))
    }
}

/// What evidence of one kind is found under.
pub fn lookup<T: Evidence>(digest: &Digest) -> Uuid {
    short_hash([T::KIND.as_bytes(), digest.as_bytes()].concat())
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EvidenceRow {
    pub conversation: i64,
    pub at: Timestamp,
    pub piece: Piece,
}

impl EvidenceRow {
    pub fn write(&self, number: i64, values: &mut Vec<Value>) {
        values.extend([
            number.into(),
            self.conversation.into(),
            self.piece.slot(self.conversation).into(),
            self.piece.kind.into(),
            self.at.into(),
            self.piece.json.as_str().into(),
        ]);
    }

    pub fn read(row: &dyn Row) -> Result<(i64, Self)> {
        let evidence = Self {
            conversation: row.int(1)?,
            at: row.time(4)?,
            piece: Piece::parse(&row.parsed::<String>(3)?, row.bytes(5)?)?,
        };
        Ok((row.int(0)?, evidence))
    }
}
