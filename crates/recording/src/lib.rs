#![doc = include_str!("../README.md")]

mod belonging;
mod bookmark;
pub mod checkouts;
pub mod commits;
mod destinations;
mod error;
mod event_file;
mod find;
pub mod hook;
mod links;
mod log;
mod logs;
mod pipeline;
mod recorded;
mod recording;
mod remainder;
mod shell;
mod unrecorded;
mod visits;
mod whereabouts;

pub use error::Error;
pub use event_file::events_in;
pub use find::Homes;
pub use logs::Logs;
pub use recorded::{Recorded, Unreadable};
pub use recording::{LockfileClaim, Recording};
pub use unrecorded::Unrecorded;
