//! The looser table that other producers' blocks are read by. Any of its keys may appear at any
//! level, and any value may be null.

use crate::blocks::NodeStatus;
use crate::hosted::ContextReceipt;
use crate::shape::Shape;
use crate::text::{NodeId, Word};
use crate::time::LooseTime;
use crate::{Count, Digest, Id, Mmu, Shaped, pattern};

pub(crate) const BLOCK: &Shape = &Shape::LooseBlock(None);
pub(crate) const DOOR2: &Shape = &Shape::LooseBlock(Some(ContextReceipt::SHAPE));

/// The deepest object or array, the block itself being level 0.
pub(crate) const MAX_LEVEL: u8 = 8;

/// What a member of a block may hold.
pub(crate) enum Holds {
    Scalar(&'static Shape),
    Object,
    Objects,
}

#[allow(clippy::match_same_arms, reason = "the counts are grouped by subject")]
pub(crate) fn holds(name: &str) -> Option<Holds> {
    let shape = match name {
        "usage" | "totals" => return Some(Holds::Object),
        "reseals" | "limits" | "siblings" | "per_wake" => return Some(Holds::Objects),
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
    Some(Holds::Scalar(shape))
}
