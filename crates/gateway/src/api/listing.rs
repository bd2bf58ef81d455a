//! `GET /v1/agents/{id}/checkpoints`: its query and its page.

use conduct_events::{Agent, Conversation, Tokens};
use conduct_ledger::{Checkpoint, CheckpointFilter, Ledger};
use conduct_substrate::{Fingerprint, LockfileHash, Sdk};
use serde_json::{Value, json};

use crate::failure::Failure;

const DEFAULT_LIMIT: u32 = 20;
const MAX_LIMIT: u32 = 1000;

#[derive(Debug)]
pub struct Query {
    agent: Agent,
    limit: u32,
    offset: u32,
    wants_total: bool,
    conversation: Option<Conversation>,
    parts: Vec<Part>,
}

/// A condition on the substrate.
#[derive(Debug)]
enum Part {
    Provider(String),
    Model(String),
    SdkName(String),
    Sdk(Option<Sdk>),
    LockfileHash(LockfileHash),
    Id(String),
}

impl Query {
    /// A parameter that is unknown or repeated is an error: ignoring a filter would give an audit
    /// the wrong calls.
    pub fn parse(agent: &str, text: &str) -> Result<Self, Failure> {
        let mut query = Self {
            agent: agent.parse()?,
            limit: DEFAULT_LIMIT,
            offset: 0,
            wants_total: true,
            conversation: None,
            parts: Vec::new(),
        };
        let mut seen = Vec::new();
        for (name, value) in form_urlencoded::parse(text.as_bytes()) {
            if value.trim().is_empty() || seen.contains(&name) {
                return Err(Failure::InvalidQuery(
                    "give each parameter once, with a value",
                ));
            }
            query
                .set(&name, value.trim())
                .map_err(Failure::InvalidQuery)?;
            seen.push(name);
        }
        Ok(query)
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), &'static str> {
        match name {
            "limit" => {
                let limit = value
                    .parse()
                    .ok()
                    .filter(|limit| (1..=MAX_LIMIT).contains(limit));
                self.limit = limit.ok_or("`limit` is a whole number from 1 to 1000")?;
            }
            "offset" => {
                self.offset = value
                    .parse()
                    .map_err(|_| "`offset` is a whole number from 0 to 4294967295")?;
            }
            "total" => self.wants_total = value.parse().map_err(|_| "`total` is true or false")?,
            "session_id" => self.conversation = Some(Conversation::new(value)),
            "provider" => self.parts.push(Part::Provider(value.into())),
            "model" => self.parts.push(Part::Model(value.into())),
            "sdk" => self.parts.push(Part::SdkName(value.into())),
            "sdk_version" => self.parts.push(Part::Sdk(Sdk::from_header(value))),
            "lockfile_hash" => {
                let hash = value
                    .parse()
                    .map_err(|_| "`lockfile_hash` is 64 hex digits")?;
                self.parts.push(Part::LockfileHash(hash));
            }
            "substrate_id" => self.parts.push(Part::Id(value.into())),
            _ => {
                return Err(
                    "the parameters are limit, offset, total, session_id, provider, model, \
                            sdk, sdk_version, lockfile_hash and substrate_id",
                );
            }
        }
        Ok(())
    }

    pub fn page(&self, ledger: &Ledger) -> Result<Value, conduct_ledger::Error> {
        let has_parts =
            |substrate: &Fingerprint| self.parts.iter().all(|part| part.is_in(substrate));
        let filter = CheckpointFilter {
            agent: Some(&self.agent),
            conversation: self.conversation.as_ref(),
            ran_on: if self.parts.is_empty() {
                None
            } else {
                Some(&has_parts)
            },
            ..CheckpointFilter::default()
        };
        let checkpoints = ledger.checkpoints(&filter, self.limit, self.offset)?;
        let total = self
            .wants_total
            .then(|| ledger.count_checkpoints(&filter))
            .transpose()?;
        let mut page = json!({"total": total, "limit": self.limit, "offset": self.offset});
        page["checkpoints"] = checkpoints
            .iter()
            .map(|checkpoint| self.entry(checkpoint))
            .collect();
        Ok(page)
    }

    fn entry(&self, checkpoint: &Checkpoint) -> Value {
        let mut entry = json!(checkpoint.substrate);
        entry["checkpoint_id"] = json!(checkpoint.id);
        entry["agent_id"] = json!(self.agent.as_str());
        entry["session_id"] = json!(checkpoint.conversation.as_str());
        entry["lineage_key"] = json!(checkpoint.lineage);
        entry["timestamp"] = json!(format!("{:.3}", checkpoint.at));
        entry["usage"] = json!(checkpoint.tokens.usage());
        entry["refused"] = json!(checkpoint.tokens == Tokens::Refused);
        entry
    }
}

impl Part {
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
