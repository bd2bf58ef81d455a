//! The PR record, which ties conduct records to a pull request.

use conduct_canonical_json::{Object, Value};

use crate::blocks::charged_when_final;
use crate::shape::{Member, Presence, Shape, Table, ensure};
use crate::time::SpanTime;
use crate::{CommitId, Count, Digest, Id, Mmu, MuStatus, ShapeError, Shaped, Time};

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
    PrRecord where is_consistent {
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

fn is_consistent(record: Object<'_>) -> Result<(), ShapeError> {
    let head = record.get_str("head_sha");
    let listed = record.get("commits").and_then(Value::as_array);
    let last = listed.map(|commits| commits.last()?.get("sha")?.as_str());
    ensure(
        last.is_none_or(|last| last == head),
        "head_sha",
        "the commits end at the head",
    )?;
    ensure(
        record.get_str("issued_at") == record.get_str("built_at"),
        "issued_at",
        "a PR record is issued when it is built",
    )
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
    PrCost where charged_when_final {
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
    LineageCost where charged_when_final {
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
