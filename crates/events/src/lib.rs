#![doc = include_str!("../README.md")]

mod amount;
mod behind;
pub mod checkout;
mod commit;
mod event;
mod evidence;
mod ids;
mod json;
pub mod prices;
#[cfg(feature = "schemars")]
mod schema;
pub mod usage;

pub use amount::Amount;
pub use behind::{Behind, CommitMarks, EditTrace, Role, Transition};
pub use commit::Commit;
pub use event::{Billing, Binding, Call, Event, EventKind, Naming, Tokens};
pub use evidence::Evidence;
pub use ids::{Agent, CheckpointId, Conversation, EventId, InvalidName};
pub use json::EventError;
pub use prices::{PriceFileError, Prices, Unpriced};
pub use usage::Usage;
