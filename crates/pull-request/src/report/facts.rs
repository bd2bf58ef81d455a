//! The few facts that a report keeps of a verified bundle.

use std::collections::{BTreeSet, HashMap};

use conduct_record_model::json::Value;
use conduct_record_model::parts::LineageCost;
use conduct_record_model::{Count, KeySet, Shaped};
use conduct_verifier::VerifiedConversation;

use crate::record::VerifiedPr;

/// What one verified bundle says.
#[derive(Clone, Debug)]
pub(super) struct BundleFacts {
    pub(super) signer: SigningKey,
    /// Those that signed any of it, and are closed today.
    pub(super) closed_keys: BTreeSet<String>,
    /// Each id, and whether it is bound.
    pub(super) commits: Vec<(String, bool)>,
    /// How many commits there are and how many are bound, in a record too old to list them.
    pub(super) unlisted: (u64, u64),
    pub(super) conversations: Vec<Told>,
}

#[derive(Clone, Debug)]
pub(super) struct SigningKey {
    pub(super) id: String,
    pub(super) name: Option<String>,
}

/// A conversation as one bundle tells it.
#[derive(Clone, Debug)]
pub(super) struct Told {
    pub(super) lineage: String,
    /// The id of its first call, unless the record is a summary.
    pub(super) first_call: Option<String>,
    pub(super) signer: SigningKey,
    pub(super) whole: Spending,
    pub(super) calls_without_cost: u64,
    pub(super) refusals: u64,
    /// The pull request's part of it, unless the PR record is too old to say.
    pub(super) share: Option<LineageCost>,
}

/// Priced calls, and what they cost.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spending {
    pub(super) calls: u64,
    pub(super) mmu: u64,
}

impl SigningKey {
    fn new(id: &str, keys: &KeySet) -> Self {
        Self {
            id: id.to_owned(),
            name: keys.name(id).map(String::from),
        }
    }
}

impl BundleFacts {
    pub(super) fn of(record: VerifiedPr<'_>, keys: &KeySet) -> Self {
        let shares = record.cost().map(|cost| {
            let shares = cost.lineages.into_iter();
            let shares = shares.map(|share| (share.lineage_key.to_string(), share));
            shares.collect::<HashMap<_, _>>()
        });
        let mut shares = shares.unwrap_or_default();
        let conversations = record.conversations().into_iter().map(|conversation| {
            let share = conversation
                .lineage_key()
                .and_then(|key| shares.remove(key));
            Told::of(conversation, share, keys)
        });
        let count = |name| {
            let count = record.json().get("commits").and_then(|it| it.get(name));
            count
                .and_then(|it| Count::decode(it).ok())
                .map_or(0, Count::get)
        };
        Self {
            signer: SigningKey::new(record.signer(), keys),
            closed_keys: record.closed_keys().map(String::from).collect(),
            commits: (record.commits().map(|it| (it.sha.to_string(), it.bound))).collect(),
            unlisted: (count("total"), count("bound").min(count("total"))),
            conversations: conversations.collect(),
        }
    }
}

impl Told {
    fn of(
        conversation: VerifiedConversation<'_>,
        share: Option<LineageCost>,
        keys: &KeySet,
    ) -> Self {
        let build = conversation.build();
        let calls = build.json().get("checkpoints").and_then(Value::as_array);
        let first_call = calls.and_then(|mut it| it.next()?.get("checkpoint_id")?.as_str());
        let whole = conversation.cost().map(|cost| Spending {
            calls: cost.row_count.get(),
            mmu: cost.model_cost_mmu.get(),
        });
        let whole = whole.unwrap_or_default();
        let lineage = conversation.lineage_key();
        let refusals = conversation.stopped().into_iter().flatten();
        Self {
            lineage: lineage.map_or_else(|| build.digest().to_string(), String::from),
            first_call: first_call.map(String::from),
            signer: SigningKey::new(build.signing_key_id(), keys),
            calls_without_cost: (conversation.calls().unwrap_or(0)).saturating_sub(whole.calls),
            whole,
            refusals: refusals.map(|tool| tool.count).sum(),
            share,
        }
    }
}
