#![doc = include_str!("../README.md")]

mod amount;
mod error;
mod event;
mod prices;
mod store;
pub mod usage;

pub use amount::Amount;
pub use error::{BuildError, Error};
pub use event::{
    Agent, Billing, Binding, Call, CheckpointId, Commit, Conversation, Event, EventError, EventId,
    EventKind, InvalidName, Tokens,
};
pub use prices::{PriceFileError, Prices};
pub use store::{
    Batch, BilledCall, Build, Checkpoint, CheckpointFilter, IndexedCommit, Inventory,
    InventoryEntry, Ledger, Lineage, Pruned, Stored,
};
pub use usage::Usage;
