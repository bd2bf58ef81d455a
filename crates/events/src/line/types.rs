//! The members of each type of event line, and the event that they make.

use conduct_record_model::values::DecisionId;
use conduct_record_model::{ActTuple, CommitId, Digest, Mmu, Mode, MuStatus, Verdict};
use conduct_substrate::{Fingerprint, LockfileHash, Model, Provider, Sdk};
use jiff::Timestamp;
#[cfg(feature = "schemars")]
use serde_json::{Value, json};

use super::values::NotBlank;
use crate::declare::{Declared, EventError, Result, invalid};
use crate::{
    AgentName, Billing, Binding, Call, CheckpointId, ConversationId, EventId, EventKind,
    ReportedCommit, Tokens, Usage,
};

object! {
    /// What every line has, besides its `type`.
    pub struct Common {
        /// The reporter's id for the conversation, or its lineage key.
        pub conversation: Option<NotBlank>,
        /// The same each time the event is reported, and unique to it in its type and conversation.
        pub id: Option<DecisionId>,
        /// When it happened.
        pub at: Timestamp,
    }
}

/// Where a line is from.
pub struct LineSource<'a> {
    pub conversation: &'a ConversationId,
    pub id: Option<DecisionId>,
}

impl LineSource<'_> {
    fn own_id(&self) -> Result<EventId> {
        let id = self.id.as_ref().ok_or(EventError::Missing("id"))?;
        Ok(EventId::within(self.conversation, id.as_str()))
    }
}

/// The members that one type of line has besides the common ones.
pub trait EventLine: Declared {
    const TYPE: &str;

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)>;

    /// The schema of what [`into_event`](Self::into_event) asks of several members together.
    #[cfg(feature = "schemars")]
    fn rules() -> Value {
        has("id")
    }
}

#[cfg(feature = "schemars")]
fn has(name: &str) -> Value {
    json!({"required": [name], "properties": {name: {"not": {"type": "null"}}}})
}

#[cfg(feature = "schemars")]
fn is(name: &str, value: impl Into<Value>) -> Value {
    json!({"required": [name], "properties": {name: {"const": value.into()}}})
}

object! {
    pub struct CallLine {
        provider: Provider,
        /// The model that was asked for.
        model: Model,
        /// The model that answered. If it has a price, that is the call's.
        served_by: Option<Model>,
        sdk_version: Option<String>,
        lockfile_hash: Option<LockfileHash>,
        /// Tokens, none of them in two counts. Without this, the call is cited but not billed.
        usage: Option<Usage>,
        /// Whether the provider refused the call, which then costs nothing.
        refused: bool = false,
        agent: Option<AgentName>,
        /// The provider's id for the call, by which it counts once whoever reports it.
        response_id: Option<NotBlank>,
        /// The id to cite the call by, if its reporter has given one out.
        checkpoint_id: Option<CheckpointId>,
        /// The reporter's signed commitment, without which the call is cited as unbound.
        binding: Option<Box<Binding>>,
        /// The SHA-256 of the alignment card in force.
        card_hash: Option<Digest>,
        /// Whether the reporter also reports every message from a person.
        reports_messages: bool = false,
    }
}

impl EventLine for CallLine {
    const TYPE: &str = "call";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        let substrate = Fingerprint {
            provider: self.provider,
            model: self.model,
            sdk: self.sdk_version.as_deref().and_then(Sdk::from_header),
            lockfile_hash: self.lockfile_hash,
        };
        let tokens = match (self.refused, self.usage) {
            (true, Some(_)) => return Err(invalid("usage", "a refused call has none")),
            (true, None) => Tokens::Refused,
            // Details that say nothing are dropped, so that they do not pass for knowing more.
            (false, usage) => usage.map(|usage| usage.with(|_| ())).into(),
        };
        let own = source.own_id().ok();
        let response = self.response_id.map(|id| EventId::global(&id.0));
        let id = response.or(own).or(self.checkpoint_id.map(EventId::from));
        let call = Call {
            served_by: self.served_by,
            local_id: response.and(own),
            agent: self.agent,
            checkpoint_id: self.checkpoint_id,
            binding: self.binding,
            card_hash: self.card_hash,
            reports_messages: self.reports_messages,
            ..Call::new(substrate, tokens)
        };
        Ok((id.ok_or(EventError::Missing("id"))?, EventKind::Call(call)))
    }

    #[cfg(feature = "schemars")]
    fn rules() -> Value {
        json!({
            "anyOf": [has("id"), has("response_id"), has("checkpoint_id")],
            "not": {"allOf": [is("refused", true), has("usage")]},
        })
    }
}

object! {
    pub struct ActLine {
        mode: Mode,
        verdict: Verdict,
        tool_name: Option<String>,
    }
}

impl EventLine for ActLine {
    const TYPE: &str = "act";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        let id = source.id.as_ref().ok_or(EventError::Missing("id"))?;
        let tool_name = self.tool_name.as_deref();
        let act = ActTuple::new(id.as_str(), self.mode, self.verdict, tool_name);
        Ok((source.own_id()?, EventKind::Act(act)))
    }
}

object! {
    pub struct GoalSealLine {
        contract_sha256: Digest,
    }
}

impl EventLine for GoalSealLine {
    const TYPE: &str = "goal_seal";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        Ok((source.own_id()?, EventKind::GoalSeal(self.contract_sha256)))
    }
}

object! {
    pub struct GoalVerdictLine {
        on_goal: bool,
    }
}

impl EventLine for GoalVerdictLine {
    const TYPE: &str = "goal_verdict";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        let Self { on_goal } = self;
        Ok((source.own_id()?, EventKind::GoalVerdict { on_goal }))
    }
}

object! {
    pub struct PersonMessageLine {}
}

impl EventLine for PersonMessageLine {
    const TYPE: &str = "person_message";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        Ok((source.own_id()?, EventKind::PersonMessage))
    }
}

object! {
    pub struct CompactionLine {}
}

impl EventLine for CompactionLine {
    const TYPE: &str = "compaction";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        Ok((source.own_id()?, EventKind::Compaction))
    }
}

object! {
    pub struct CommitLine {
        /// What identifies the commit's repository.
        repository: Option<Digest>,
        sha: CommitId,
        /// The id of the commit's diff, by which it is known after a rebase.
        patch_id: Option<Digest>,
    }
}

impl EventLine for CommitLine {
    const TYPE: &str = "commit";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        let id = EventId::within(source.conversation, self.sha.as_str());
        let commit = ReportedCommit {
            repository: self.repository,
            sha: self.sha,
            patch_id: self.patch_id,
        };
        Ok((id, EventKind::Commit(commit)))
    }

    #[cfg(feature = "schemars")]
    fn rules() -> Value {
        json!({})
    }
}

object! {
    pub struct BillingLine {
        mu_status: MuStatus,
        mu_charged_mmu: Option<Mmu>,
    }
}

impl EventLine for BillingLine {
    const TYPE: &str = "billing";

    fn into_event(self, source: &LineSource<'_>) -> Result<(EventId, EventKind)> {
        const CHARGED: &str = "mu_charged_mmu";
        let billing = match (self.mu_status, self.mu_charged_mmu) {
            (MuStatus::Final, Some(charged)) => Billing::Final(charged),
            (MuStatus::Final, None) => return Err(EventError::Missing(CHARGED)),
            (_, Some(_)) => return Err(invalid(CHARGED, "only a final charge has an amount")),
            (MuStatus::Pending, None) => Billing::Pending,
            (MuStatus::NotCharged, None) => Billing::NotCharged,
        };
        Ok((source.own_id()?, EventKind::Billing(billing)))
    }

    #[cfg(feature = "schemars")]
    fn rules() -> Value {
        json!({
            "allOf": [has("id")],
            "if": is("mu_status", "final"),
            "then": has("mu_charged_mmu"),
            "else": {"not": has("mu_charged_mmu")},
        })
    }
}
