#![doc = include_str!("../README.md")]

#[macro_use]
mod macros;

mod act;
pub mod allowlist;
mod blocks;
mod bytes;
mod citation;
pub mod claims;
mod codes;
mod conduct;
mod error;
mod fold;
mod grouping;
pub mod hosted;
mod keys;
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

pub use act::{Act, ActGroup, ActTuple, Mode, Verb, Verdict};
pub use blocks::{Cost, Goal, GoalMode, MuStatus, NodeStatus, People, SealReason};
pub use bytes::{Digest, PublicKeyBytes, Signature};
pub use citation::{CheckpointRow, Citation};
pub use claims::{Class, Line};
pub use codes::{Flag, ListMismatch, ListPart, Reason, Warning};
pub use conduct::{
    CheckpointSummary, ConductRecordV1, ConductRecordV2, Protection, ProtectionSummary,
};
pub use conduct_canonical_json as json;
pub use error::{Problem, ShapeError};
pub use fold::{ActFold, CitationFold, Fold};
pub use keys::{Jwk, JwkSet, KeySet, KeySetError};
pub use number::{Count, Mmu};
pub use pull_request::{Commit, LineageCost, PrCost, PrRecord, Span};
pub use shape::Shaped;
pub use statement::{Bundle, ListsPage, Statement};
pub use statement_type::{Algorithm, StatementType};
pub use text::{
    CommitId, Commitment, CommitmentSignature, DecisionId, FreeText, Id, NodeId, ToolName, Word,
};
pub use time::{LooseTime, SpanTime, Time};

/// Helpers for reading parsed statements that need not fit any struct.
pub mod read {
    pub use crate::citation::CitationParts;
    pub use crate::shape::{as_object, required};
    pub use crate::statement_type::SIGNATURE;
    pub use crate::time::unix_millis;
}
