#![doc = include_str!("../README.md")]

#[macro_use]
mod macros;

mod act;
pub mod allowlist;
mod blocks;
mod bytes;
mod citation;
pub mod claims;
pub mod codes;
mod conduct;
mod error;
mod fold;
mod grouping;
pub mod hosted;
pub mod keys;
pub mod lines;
mod loose;
mod lowercase;
mod number;
mod pattern;
mod pull_request;
#[cfg(feature = "schemars")]
mod schema;
mod shape;
pub mod signing;
mod statement;
mod statement_type;
pub mod summary;
mod text;
mod time;
mod wording;

pub use act::{Act, ActTuple, Mode, Verb, Verdict};
pub use blocks::{Cost, Goal, GoalMode, MuStatus, People};
pub use bytes::Digest;
pub use citation::Citation;
pub use conduct::{ConductRecordV1, ConductRecordV2};
pub use conduct_canonical_json as json;
pub use error::{Problem, ShapeError};
pub use fold::CitationFold;
pub use keys::KeySet;
pub use number::{Count, Mmu};
pub use pull_request::{Commit, PrCost, PrRecord};
pub use shape::Shaped;
pub use statement::{Bundle, Statement};
pub use statement_type::StatementType;
pub use text::{CommitId, Id, ToolName};
pub use time::Time;

/// The parts of records that few programs need to name.
pub mod parts {
    pub use crate::blocks::{NodeStatus, SealReason};
    pub use crate::citation::CheckpointRow;
    pub use crate::conduct::Protection;
    pub use crate::pull_request::{LineageCost, Span};
}

/// The rarer kinds of string and time. Each is made with `str::parse`.
pub mod values {
    pub use crate::text::{Commitment, CommitmentSignature, DecisionId, FreeText, NodeId, Word};
    pub use crate::time::{LooseTime, SpanTime};
}

/// Helpers for reading parsed statements that need not fit any struct.
pub mod read {
    pub use crate::citation::CitationParts;
    pub use crate::shape::{as_object, required};
    pub use crate::statement_type::SIGNATURE;
    pub use crate::time::unix_millis;
}
