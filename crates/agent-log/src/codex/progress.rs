//! What is kept of a Codex log between two readings.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::replay::Replay;
use super::usage::Counters;

/// What the lines so far come to.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub model: Option<Arc<str>>,
    pub service_tier: Option<Arc<str>>,
    pub counters: Counters,
    pub replay: Option<Replay>,
    pub stage: Stage,
    /// Whether this turn has a record for each call, so that its running totals add nothing.
    pub has_records: bool,
    /// When the call that has no counts yet first used a tool.
    pub asked: Option<Timestamp>,
    /// A log may show each message in both of two forms. This is the form of the latest, until
    /// its twin or a call follows.
    pub unpaired_message: Option<MessageForm>,
    /// How many messages and compactions there were, which tells those of one instant apart.
    pub notes: u64,
}

impl Progress {
    /// Whether the model has answered, and nothing has said what that used.
    pub fn lacks_counts(&self) -> bool {
        self.stage == Stage::Answered && self.counters.is_new() && !self.has_records
    }
}

/// How far the log is from its first call. A total that comes before that repeats its history.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Stage {
    #[default]
    NoTurn,
    /// The log may have nothing but its counts.
    Turn,
    Prompted,
    Answered,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum MessageForm {
    Event,
    Item,
}
