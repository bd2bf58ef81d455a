//! What can be reported about a conversation. No field can hold any of its content.

use conduct_record_model::values::{Commitment, CommitmentSignature};
use conduct_record_model::{ActTuple, Digest, Id, Mmu};
use conduct_substrate::{Fingerprint, Model};
use jiff::Timestamp;

use crate::checkout::Observation;
use crate::{
    AgentName, Behind, CheckpointId, ConversationId, EditTrace, EventId, ReportedCommit, Usage,
};

/// One thing that happened in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// Where it happened.
    pub conversation: ConversationId,
    /// Two events of one kind with the same id are one event.
    pub id: EventId,
    /// When it happened. It is kept to the microsecond.
    pub at: Timestamp,
    /// What happened.
    pub kind: EventKind,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// A model was called. It becomes a checkpoint.
    Call(Call),
    /// A guardrail decided something.
    Act(ActTuple),
    /// The goal was sealed by a contract with this hash. Sealing the one in force changes no record.
    GoalSeal(Digest),
    /// A judge looked at one turn.
    GoalVerdict {
        /// Whether the turn served the goal.
        on_goal: bool,
    },
    /// A person sent a message.
    PersonMessage,
    /// The agent's context was compacted.
    Compaction,
    /// The agent made a commit. It is known by its conversation, repository and id, whatever the
    /// event's own id is.
    Commit(ReportedCommit),
    /// Git and its log show that it is behind a commit.
    Behind(Box<Behind>),
    /// It edited a file, and no commit held the edit yet.
    EditTrace(Box<EditTrace>),
    /// A folder that it worked in was looked at.
    Checkout(Box<Observation>),
    /// Billing moved on. The latest one holds.
    Billing(Billing),
}

/// A model call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// What it ran on.
    pub substrate: Fingerprint,
    /// The model that the response named. If that has a price, it is the call's.
    pub served_by: Option<Model>,
    /// Whether its reporter never learns its response id. The gateway's report of the same call is
    /// then found by its token counts.
    pub lacks_response_id: bool,
    /// Whether it stands for what a log's running total has beyond the calls that are known. A later
    /// report replaces its tokens, even with fewer.
    pub is_remainder: bool,
    /// The id that release 0.1.0 gave this call, if that was another one.
    pub former_id: Option<EventId>,
    /// Its reporter's own id for it, where the event's id is the response's. A report with only
    /// that id is of the same call.
    pub local_id: Option<EventId>,
    /// Where the gateway got the conversation's name.
    pub naming: Naming,
    /// What it used.
    pub tokens: Tokens,
    /// The agent that made it, by which its checkpoint can be listed.
    pub agent: Option<AgentName>,
    /// The id that its reporter has already given out for it. Two reports that give different ones
    /// are two calls, whatever their event ids. Without one, the event's id gives it.
    pub checkpoint_id: Option<CheckpointId>,
    /// Its reporter's commitment, without which it is cited as not bound.
    pub binding: Option<Box<Binding>>,
    /// The hash of the alignment card in force.
    pub card_hash: Option<Digest>,
    /// Whether its reporter also reports each message from a person, so that none reported means
    /// none were sent.
    pub reports_messages: bool,
}

impl Call {
    /// A call of which nothing more is known.
    pub fn new(substrate: Fingerprint, tokens: Tokens) -> Self {
        Self {
            substrate,
            tokens,
            served_by: None,
            lacks_response_id: false,
            is_remainder: false,
            former_id: None,
            local_id: None,
            naming: Naming::Own,
            agent: None,
            checkpoint_id: None,
            binding: None,
            card_hash: None,
            reports_messages: false,
        }
    }
}

/// Where the gateway got the name of a call's conversation. An agent's log may have another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Naming {
    /// From the agent. A log that has the call under another name only repeats it, as a fork does.
    #[default]
    Own,
    /// From whoever set the agent up. A log that has the call is of the same conversation.
    Label,
    /// From nowhere, so it stands for all of an agent's day. A log that has the call knows better.
    Day,
}

/// What is known of a call's tokens. Of two reports of one call, the greater knows more.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tokens {
    /// Nothing. The call is cited, and left out of the cost and of `row_count`.
    Unknown,
    /// The provider refused the call, so it costs nothing.
    Refused,
    /// The call is billed for these.
    Known(Usage),
}

impl Tokens {
    /// The counts, if they are known.
    pub fn usage(&self) -> Option<&Usage> {
        match self {
            Self::Known(usage) => Some(usage),
            Self::Unknown | Self::Refused => None,
        }
    }

    /// Whether a second report of a call knows more than the first.
    pub fn supersedes(&self, earlier: &Self) -> bool {
        self > earlier
    }
}

impl From<Option<Usage>> for Tokens {
    fn from(usage: Option<Usage>) -> Self {
        usage.map_or(Self::Unknown, Self::Known)
    }
}

object! {
    /// A reporter's signed commitment to a call. The ledger passes it on and does not check it.
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Binding in "binding" {
        /// What the reporter committed to.
        pub commitment: Commitment,
        /// Its signature on that.
        pub signature: CommitmentSignature,
        /// The key that signed.
        pub key_id: Option<Id>,
    }
}

/// Where billing for the µ share stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Billing {
    /// Nothing is charged.
    NotCharged,
    /// A charge is to come.
    Pending,
    /// This was charged.
    Final(Mmu),
}
