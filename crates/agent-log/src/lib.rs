#![doc = include_str!("../README.md")]

mod bookmark;
mod claude;
mod codex;
mod commit;
mod error;
mod find;
mod json;
mod lines;
mod log;
mod read;
mod reading;
mod stack;

pub use commit::{CommitClaim, complete_commits};
pub use error::Error;
pub use find::{conversation_of, logs_of};
pub use log::Log;
pub use read::read;
pub use reading::{Damage, Reading, Skipped};
