//! The looser table that other producers' blocks are read by. Any of its keys may appear at any
//! level, and any value may be null.

use conduct_canonical_json::Value;

use crate::allowlist::{Purpose, check_shape, each_item, not_allowed};
use crate::shape::{Shape, as_object};
use crate::{
    Count, Digest, Id, LooseTime, Mmu, NodeId, NodeStatus, Problem, ShapeError, Shaped, Word,
    pattern,
};

pub(crate) const BLOCK: &Shape = &Shape::LooseBlock(None);
pub(crate) const DOOR2: &Shape = &Shape::LooseBlock(Some(ContextReceipt::SHAPE));

/// The deepest object or array, the block itself being level 0.
const MAX_LEVEL: u8 = 8;

pub(crate) fn check(
    block: Value<'_>,
    receipt: Option<&Shape>,
    purpose: Purpose,
) -> Result<(), ShapeError> {
    for (name, value) in as_object(block)?.members() {
        match receipt.filter(|_| name == "context_receipt") {
            Some(receipt) => check_shape(value, receipt, purpose).map_err(|e| e.under(name))?,
            None => check_member(name, value, 1)?,
        }
    }
    Ok(())
}

/// `level` is the one that the member's value is at, if that is an object or array.
fn check_member(name: &str, value: Value<'_>, level: u8) -> Result<(), ShapeError> {
    let result = match kind_of(name).ok_or_else(|| not_allowed(name))? {
        _ if value.is_null() => Ok(()),
        Kind::Scalar(shape) => check_shape(value, shape, Purpose::Read),
        Kind::Object => check_object(value, level),
        Kind::Objects if level > MAX_LEVEL => Err(Problem::TooDeep.into()),
        Kind::Objects => each_item(value, |item| check_object(item, level + 1)),
    };
    result.map_err(|error| error.under(name))
}

fn check_object(value: Value<'_>, level: u8) -> Result<(), ShapeError> {
    if level > MAX_LEVEL {
        return Err(Problem::TooDeep.into());
    }
    let mut members = as_object(value)?.members();
    members.try_for_each(|(name, value)| check_member(name, value, level + 1))
}

enum Kind {
    Scalar(&'static Shape),
    Object,
    Objects,
}

#[allow(clippy::match_same_arms, reason = "the counts are grouped by subject")]
fn kind_of(name: &str) -> Option<Kind> {
    let shape = match name {
        "usage" | "totals" => return Some(Kind::Object),
        "reseals" | "limits" | "siblings" | "per_wake" => return Some(Kind::Objects),
        "model_cost_mmu" | "mu_charged_mmu" | "mu_provisional_mmu" => Mmu::SHAPE,
        "mu_rate_bps" | "row_count" | "seal_version" | "version" | "pr_number" => Count::SHAPE,
        "on_goal" | "judged" | "turns" | "nudges" | "wakes" | "wake" => Count::SHAPE,
        "messages_from_person" | "compactions" | "cost_micro_usd" => Count::SHAPE,
        "input_tokens" | "output_tokens" | "keepalive_tokens" => Count::SHAPE,
        "cache_read_tokens" | "cache_write_tokens" => Count::SHAPE,
        "mu_status" | "mode" | "seal_reason" | "limit" => Word::SHAPE,
        "as_of" | "resealed_at" => LooseTime::SHAPE,
        "contract_sha256" | "previous_contract_sha256" => Digest::SHAPE,
        "cluster" | "cell" | "session_id" | "seal_id" | "batch_id" | "resealed_by" | "job_id" => {
            Id::SHAPE
        }
        "canon_node_status" => NodeStatus::SHAPE,
        "canon_node_id" => NodeId::SHAPE,
        "kind" => &Shape::OneOf(&["hosted"]),
        "image_digest" => &Shape::Text(&pattern::IMAGE_DIGEST),
        "execution_id" => &Shape::Text(&pattern::EXECUTION_ID),
        "repo" => &Shape::Text(&pattern::REPOSITORY),
        "from" | "to" => &Shape::Text(&pattern::DECIMAL),
        _ => return None,
    };
    Some(Kind::Scalar(shape))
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
