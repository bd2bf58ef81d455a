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
mod hosted;
mod keys;
pub mod lines;
mod loose;
mod number;
mod pattern;
mod pull_request;
#[cfg(feature = "schemars")]
mod schema;
mod shape;
mod statement;
pub mod summary;
mod text;
mod time;
mod wording;

pub use act::{Act, ActGroup, ActTuple, Mode, Verb, Verdict};
pub use blocks::{Cost, Goal, GoalMode, MuStatus, NodeStatus, People, SealReason};
pub use bytes::{Digest, PublicKey, Signature};
pub use citation::{Binding, CheckpointRow, Citation};
pub use claims::{Class, Line};
pub use codes::{Flag, ListMismatch, ListPart, Reason, Warning};
pub use conduct::{
    CheckpointSummary, ConductRecordV1, ConductRecordV2, MAX_GROUPS, MAX_TAIL, Protection,
    ProtectionSummary,
};
pub use conduct_canonical_json as json;
pub use error::{Problem, ShapeError};
pub use fold::{ActFold, CitationFold, Fold};
pub use grouping::{GroupKey, group};
pub use hosted::{CardLine, Coverage, Outcome, ShareCard, TransparencyRoot};
pub use keys::{Jwk, JwkSet, KeySet, KeySetError};
pub use loose::{ContextNode, ContextReceipt, ContextStatus, NodeRole};
pub use number::{Count, Mmu};
pub use pull_request::{Commit, LineageCost, PrCost, PrRecord, Span};
pub use shape::{Shaped, as_object, required};
pub use statement::{Algorithm, Bundle, ListsPage, SIGNATURE, Statement, StatementType};
pub use text::{
    CommitId, Commitment, CommitmentSignature, DecisionId, FreeText, Id, NodeId, ToolName, Word,
};
pub use time::{LooseTime, SpanTime, Time, unix_millis};
