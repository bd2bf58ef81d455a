#![doc = include_str!("../README.md")]

#[macro_use]
mod declare;

mod amount;
mod behind;
pub mod checkout;
mod commit;
mod event;
mod evidence;
mod ids;
mod line;
pub mod prices;
pub mod usage;

pub use amount::Amount;
pub use behind::{Behind, CommitMarks, CommitRole, EditTrace, Transition};
pub use commit::ReportedCommit;
pub use declare::EventError;
pub use event::{Billing, Binding, Call, Event, EventKind, Naming, Tokens};
pub use evidence::Evidence;
pub use ids::{AgentName, CheckpointId, ConversationId, EventId, InvalidId};
pub use prices::{PriceFileError, Prices, Unpriced};
pub use usage::Usage;
