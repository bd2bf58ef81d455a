//! What only Mnemom's service makes. It is verified here, never produced.

use crate::claims::Class;
use crate::text::{FreeText, NodeId, Word};
use crate::time::LooseTime;
use crate::{CommitId, Count, Digest, Id, Time};

statement! {
    /// What became of a merged pull request.
    Outcome {
        required {
            /// When this statement was made.
            built_at: Time,
            /// The merge commit.
            merge_sha: CommitId,
            /// What happened, such as `accepted_no_revert` or `reverted`.
            outcome: Word,
            /// The digest of the pull request's PR record.
            pr_record_digest: Digest,
            /// The `kid` of the key that signs.
            signing_key_id: Id,
            /// What kind of work was merged.
            unit_kind: Word,
            /// For how many days reverts were looked for.
            window_days: Count,
        }
    }
}

statement! {
    /// A few lines about another statement, meant for publishing.
    ShareCard {
        required {
            /// When this card was made.
            built_at: Time,
            /// Its lines, of class `measured`, `verdict` or `outcome`.
            lines: Vec<CardLine>,
            /// The `kid` of the key that signs.
            signing_key_id: Id,
            /// The digest of a conduct record, PR record or outcome.
            source_digest: Digest,
        }
    }
}

object! {
    /// One line of a share card.
    CardLine {
        required {
            /// What kind of claim it is.
            class: Class,
            /// The claim.
            text: FreeText,
        }
        optional {
            /// How much was judged. A verdict line must have it.
            coverage: Coverage,
        }
    }
}

object! {
    /// How much of a conversation a verdict rests on.
    Coverage {
        required {
            /// The turns that were judged.
            judged: Count,
            /// All the turns.
            total: Count,
        }
    }
}

statement! {
    /// The root of a transparency log at one size.
    TransparencyRoot {
        required {
            /// When the root was published.
            published_at: Time,
            /// The root of the log's tree.
            root_hash: Digest,
            /// The `kid` of the key that signs.
            signing_key_id: Id,
            /// How many entries the log has.
            tree_size: Count,
        }
    }
}

string_enums! {
    /// Whether a hosted run's context was pinned.
    ContextStatus {
        Pinned = "pinned",
        NoContext = "none",
        Unavailable = "unavailable",
        Drifted = "drifted",
    }

    /// What a node was to a hosted run.
    NodeRole {
        Contract = "contract",
        Canon = "canon",
    }
}

object! {
    /// The context that one of Mnemom's hosted runs was given, found at `door2.context_receipt`.
    ContextReceipt {
        required {
            /// Whether the context was pinned.
            context_status: ContextStatus,
            /// The context's hash.
            digest: Digest,
            /// The nodes in it.
            nodes: Vec<ContextNode>,
            /// How many nodes were left out.
            omitted: Count,
            /// When it was pinned.
            pinned_at: LooseTime,
        }
    }
}

object! {
    /// One node of a hosted run's context.
    ContextNode {
        required {
            /// The node.
            node_id: NodeId,
            /// What it was to the run.
            node_role: NodeRole,
            /// The hash of its text.
            sha256: Digest,
            /// Its version.
            version: Count,
        }
    }
}
