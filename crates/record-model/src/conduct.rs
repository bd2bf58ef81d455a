//! The conduct record: v1, which lists everything, and v2, which summarizes.

use crate::act::ActGroup;
use crate::claims::Line;
use crate::loose::{BLOCK, DOOR2};
use crate::shape::Shape;
use crate::{Act, Citation, Cost, Count, Digest, Goal, Id, People, Time, pattern};

/// The most citations in a v2's tail.
pub const MAX_TAIL: usize = 32;
/// The most rows in a v2's `by`.
pub const MAX_GROUPS: usize = 64;
/// The most lines in a v2: one a row, and the eight without an index.
const MAX_LINES: usize = MAX_GROUPS + 8;

const ANY_STRING_OR_NULL: &Shape = &Shape::Nullable(&Shape::Text(&pattern::FREE_TEXT));

statement! {
    /// What an AI agent did in one conversation, with every act and checkpoint listed.
    ConductRecordV1 {
        fixed { "unit_kind" = "conversation", }
        required {
            /// When this build was made.
            built_at: Time,
            /// One citation for each model call.
            checkpoints: Vec<Citation>,
            /// What the conversation cost.
            cost: Cost => read_as(BLOCK),
            /// The goal and how turns were judged.
            goal: Goal => read_as(BLOCK),
            /// The conversation, by an opaque key that all its builds share.
            lineage_key: Id,
            /// The record's claims, worded by the claim table.
            lines: Vec<Line>,
            /// Whose conversation it was.
            org_id: Id,
            /// How much a person took part.
            people: People => read_as(BLOCK),
            /// The digest of the build before this one; null on the first.
            previous_digest: Option<Digest>,
            /// What guardrails did.
            protection: Protection,
            /// The `kid` of the key that signs.
            signing_key_id: Id,
        }
        read_only { runner: BLOCK, door2: DOOR2, }
    }
}

object! {
    /// What guardrails did, act by act.
    Protection {
        required {
            /// Every act.
            acts: Vec<Act>,
        }
    }
}

statement! {
    /// What an AI agent did in one long conversation, with acts and checkpoints summarized.
    ConductRecordV2 {
        fixed { "unit_kind" = "conversation", }
        required {
            /// When this build was made.
            built_at: Time,
            /// The model calls.
            checkpoints: CheckpointSummary,
            /// What the conversation cost.
            cost: Cost => read_as(BLOCK),
            /// The goal and how turns were judged.
            goal: Goal => read_as(BLOCK),
            /// The conversation, by an opaque key that all its builds share.
            lineage_key: Id,
            /// The record's claims, worded by the claim table.
            lines: Vec<Line> => at_most(MAX_LINES),
            /// The moment at which the two lists were cut off, no later than `built_at`.
            lists_as_of: Time,
            /// Whose conversation it was.
            org_id: Id,
            /// How much a person took part.
            people: People => read_as(BLOCK),
            /// The digest of the build before this one; null on the first.
            previous_digest: Option<Digest> => read_as(ANY_STRING_OR_NULL),
            /// What guardrails did.
            protection: ProtectionSummary,
            /// The `kid` of the key that signs.
            signing_key_id: Id => read_as(&Shape::Any),
        }
        read_only { runner: BLOCK, door2: DOOR2, }
    }
}

object! {
    /// A list of citations, by its counts, its fold and its last entries.
    CheckpointSummary {
        required {
            /// How many citations are bound.
            bound_count: Count,
            /// How many have a card hash.
            card_hash_count: Count,
            /// How many there are.
            count: Count,
            /// The fold of them all.
            digest: Digest => read_as(&Shape::Any),
            /// The last ones.
            tail: Vec<Citation> => at_most(MAX_TAIL),
            /// The fold of those before the tail.
            tail_from_digest: Digest => read_as(&Shape::Any),
        }
    }
}

object! {
    /// A list of acts, by its fold and its groups.
    ProtectionSummary {
        required {
            /// The fold of every act tuple.
            acts_digest: Digest => read_as(&Shape::Any),
            /// How many acts there are.
            acts_total: Count,
            /// The groups, by mode, then verdict, then tool name with null first.
            by: Vec<ActGroup> => at_most(MAX_GROUPS),
            /// Acts whose tool name was outside its shape.
            tool_names_withheld: Count,
            /// Acts counted without their tool name, to keep the groups few.
            tools_folded: Count,
        }
    }
}
