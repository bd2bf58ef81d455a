#![doc = include_str!("../README.md")]

mod error;
mod store;

pub use error::{BuildError, Error};
pub use store::{
    Batch, BilledCall, Build, Checkpoint, CheckpointFilter, IndexedCommit, Inventory,
    InventoryEntry, Ledger, Lineage, Pruned, Stored,
};
