#![doc = include_str!("../README.md")]

mod applying;
mod backing;
mod bookmarks;
mod chain;
mod error;
mod format_1;
mod ledger;
mod location;
mod marking;
mod names;
mod organization;
mod reading;
mod removing;
mod rows;
mod rules;
mod session;
mod signing;
mod store;
mod storing;
mod transfer;

pub use applying::Stored;
pub use backing::{Backing, Claim};
pub use error::{BuildError, Error};
pub use ledger::{Ledger, between_writes};
pub use location::Location;
pub use reading::calls::{BilledCall, Checkpoint, CheckpointFilter};
pub use reading::cursor::{Cursor, InvalidCursor};
pub use reading::evidence::{Found, Wanted};
pub use reading::inventory::{Inventory, InventoryEntry, InventoryLineage};
pub use reading::lineages::{Lineage, LineageFilter};
pub use reading::totals::{Grouping, Total};
pub use removing::Pruned;
pub use signing::{Build, ClockWarning};
pub use store::postgres::InvalidUrl;
pub use transfer::export::{Exported, export_nothing};
pub use transfer::import::Imported;
