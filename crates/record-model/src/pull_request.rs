//! The PR record, which ties conduct records to a pull request.

use crate::shape::{Member, Presence, Shape, Table};
use crate::{CommitId, Count, Digest, Id, Mmu, MuStatus, Shaped, SpanTime, Time};

/// Early records count their commits instead of listing them.
const COMMITS_AS_READ: &Shape = &Shape::Either(&[
    Vec::<Commit>::SHAPE,
    &Shape::Object(&Table {
        name: "CommitCounts",
        description: "",
        members: &[
            Member::new("bound", "", Presence::Required, Count::SHAPE),
            Member::new("total", "", Presence::Required, Count::SHAPE),
        ],
        rule: None,
    }),
]);

statement! {
    /// Which conversations are behind a pull request, and which of its commits came from them.
    PrRecord {
        fixed { "unit_kind" = "pull_request", }
        required {
            /// The `built_at` of the newest conduct record named here.
            built_at: Time,
            /// The pull request's commits in order, ending at the head.
            commits: Vec<Commit> => read_as(COMMITS_AS_READ),
            /// The newest build of each conversation behind the pull request.
            conduct_digests: Vec<Digest>,
            /// The head that this record speaks of.
            head_sha: CommitId,
            /// The same as `built_at`.
            issued_at: Time,
            /// Null: a PR record has no predecessor.
            prev_digest: (),
            /// Null: a PR record has no predecessor.
            previous_digest: (),
            /// The `kid` of the key that signs.
            signing_key_id: Id,
        }
        optional {
            /// The share of the conversations' cost that belongs to this pull request.
            cost: PrCost,
        }
    }
}

object! {
    /// One commit of a pull request.
    Commit {
        required {
            /// Whether it came from a recorded conversation.
            bound: bool,
            /// Its id.
            sha: CommitId,
        }
    }
}

object! {
    /// A pull request's share of its conversations' cost.
    PrCost {
        required {
            /// The share of each conversation.
            lineages: Vec<LineageCost>,
            /// The cost of the model calls.
            model_cost_mmu: Mmu,
            /// The charge on top of that, once it is final.
            mu_charged_mmu: Option<Mmu>,
            /// Where billing stands.
            mu_status: MuStatus,
            /// The number of billed calls.
            row_count: Count,
        }
    }
}

object! {
    /// A pull request's share of one conversation's cost.
    LineageCost {
        required {
            /// How many of the pull request's commits came from the conversation.
            commits: Count,
            /// The conversation.
            lineage_key: Id,
            /// The cost of the model calls in the spans.
            model_cost_mmu: Mmu,
            /// The charge on top of that, once it is final.
            mu_charged_mmu: Option<Mmu>,
            /// Where billing stands.
            mu_status: MuStatus,
            /// The number of billed calls in the spans.
            row_count: Count,
            /// The stretches of the conversation that led to those commits.
            spans: Vec<Span>,
        }
    }
}

object! {
    /// A stretch of a conversation.
    Span {
        required {
            /// It starts after this time; null for the conversation's start.
            after: Option<SpanTime>,
            /// It ends at this time.
            up_to: SpanTime,
        }
    }
}
