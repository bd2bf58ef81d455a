//! Listing calls: an agent's, or everyone's.

use conduct_events::{AgentName, ConversationId, Tokens};
use conduct_ledger::{
    Checkpoint, CheckpointFilter, Cursor, Error, Ledger, stored_model, stored_sdk,
};
use conduct_substrate::{Fingerprint, LockfileHash, Model, Sdk};
use serde_json::{Value, json};

use super::query::{Page, Query};
use super::{Listing, mmu, time};
use crate::failure::Failure;

#[derive(Debug)]
pub struct Calls {
    agent: Option<AgentName>,
    page: Page<Cursor>,
    offset: u32,
    wants_total: bool,
    conversation: Option<ConversationId>,
    parts: Vec<FingerprintPart>,
}

/// A condition on the substrate.
#[derive(Debug)]
enum FingerprintPart {
    Provider(String),
    Model(String),
    SdkName(String),
    Sdk(Option<Sdk>),
    LockfileHash(LockfileHash),
    Id(String),
}

impl Calls {
    pub fn new(agent: Option<&str>, mut query: Query) -> Result<Self, Failure> {
        let page = query.page(|text| text.parse().ok())?;
        let offset = query.parsed("offset", "a whole number from 0 to 4294967295")?;
        // Counting visits every call, which a deep page must not.
        let wants_total = query.parsed("total", "true or false")?;
        let wants_total = wants_total.unwrap_or(page.after.is_none());
        let conversation = query.text("session_id")?.map(|id| ConversationId::new(&id));
        let parts = [
            query.text("provider")?.map(FingerprintPart::Provider),
            query.text("model")?.map(FingerprintPart::model),
            query.text("sdk")?.map(FingerprintPart::sdk_name),
            (query.text("sdk_version")?).map(|it| FingerprintPart::Sdk(as_stored(&it))),
            (query.parsed("lockfile_hash", "64 hex digits")?).map(FingerprintPart::LockfileHash),
            query.text("substrate_id")?.map(FingerprintPart::Id),
        ];
        query.finish()?;
        Ok(Self {
            agent: agent.map(str::parse).transpose()?,
            page,
            offset: offset.unwrap_or(0),
            wants_total,
            conversation,
            parts: parts.into_iter().flatten().collect(),
        })
    }
}

impl Listing for Calls {
    fn page(&self, ledger: &Ledger) -> Result<Value, Error> {
        let has_parts = |ran_on: &Fingerprint| self.parts.iter().all(|part| part.is_in(ran_on));
        let mut filter = CheckpointFilter {
            agent: self.agent.as_ref(),
            conversation: self.conversation.as_ref(),
            ran_on: (!self.parts.is_empty()).then_some(&has_parts),
            since: self.page.since,
            until: self.page.until,
            after: None,
        };
        let total = self.wants_total.then(|| ledger.count_checkpoints(&filter));
        filter.after = self.page.after;
        let mut calls = ledger.checkpoints(&filter, self.page.to_fetch(), self.offset)?;
        let next_cursor = self.page.cut(&mut calls, |call| call.cursor.to_string());
        Ok(json!({
            "checkpoints": calls.iter().map(entry).collect::<Value>(),
            "total": total.transpose()?,
            "limit": self.page.limit,
            "offset": self.offset,
            "next_cursor": next_cursor,
        }))
    }
}

fn entry(call: &Checkpoint) -> Value {
    let mut entry = json!(call.substrate);
    entry["checkpoint_id"] = json!(call.id);
    entry["agent_id"] = json!(call.agent.as_ref().map(AgentName::as_str));
    entry["session_id"] = json!(call.conversation.as_str());
    entry["lineage_key"] = json!(call.lineage);
    entry["timestamp"] = time(call.at);
    entry["served_by"] = json!(call.served_by.as_ref().map(Model::as_str));
    entry["usage"] = json!(call.tokens.usage());
    entry["cost_mmu"] = mmu(call.cost);
    entry["refused"] = json!(call.tokens == Tokens::Refused);
    entry
}

/// The ledger has only a hash of a name that looks like a path or an address.
fn as_stored(sdk: &str) -> Option<Sdk> {
    Sdk::from_header(sdk).as_ref().map(stored_sdk)
}

impl FingerprintPart {
    fn model(name: String) -> Self {
        Self::Model(Model::shaped(&name).map_or(name, |it| stored_model(&it).to_string()))
    }

    fn sdk_name(name: String) -> Self {
        let stored = name.parse().ok().map(|it| stored_sdk(&it));
        Self::SdkName(
            stored
                .filter(|it| it.version().is_none())
                .map_or(name, |it| it.to_string()),
        )
    }

    fn is_in(&self, substrate: &Fingerprint) -> bool {
        match self {
            Self::Provider(name) => substrate.provider.as_str().eq_ignore_ascii_case(name),
            Self::Model(name) => substrate.model.as_str() == name,
            Self::SdkName(name) => substrate.sdk.as_ref().is_some_and(|sdk| sdk.name() == name),
            Self::Sdk(sdk) => substrate.sdk == *sdk,
            Self::LockfileHash(hash) => substrate.lockfile_hash == Some(*hash),
            Self::Id(id) => substrate.id() == *id,
        }
    }
}
