//! Running totals, for an agent that makes calls which it does not log.

use conduct_events::ConversationId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A line that bears on the calls which a log leaves out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Totals {
    /// Whose calls they are.
    pub conversation: ConversationId,
    /// The time of the line, or of the latest before it that has one.
    pub at: Timestamp,
    /// What it says.
    pub spent: Spent,
}

/// What such a line says. It holds no content, so it can be kept until the rest is known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spent {
    /// A compaction made a call, whose tokens only the next [`Run`](Self::Run) has.
    Compaction {
        /// The model in use then.
        model: Option<String>,
        /// The agent's version.
        version: Option<String>,
    },
    /// The agent's process ended, having spent this. That includes the calls that are logged.
    Run {
        /// The process started no earlier than this.
        not_before: Timestamp,
        /// The five token counts of [`Usage`](conduct_events::Usage), and the web searches, by model.
        by_model: Vec<(String, [u64; 6])>,
        /// The agent's version.
        version: Option<String>,
    },
    /// The agent was started again. Calls from this time on are not in the runs before.
    Restart,
}
