//! Observing the checkouts that conversations worked in, so that an audit can tell what they had.

mod changed;
mod lockfile;
mod manifest;
mod observer;
mod read;
mod survey;

pub use conduct_events::checkout::Occasion;
pub use lockfile::NamedLockfile;
pub use observer::{Observer, Visit};
pub(crate) use survey::is_project;
