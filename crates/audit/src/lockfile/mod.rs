//! The packages that a lockfile names.
//!
//! A reader refuses what it does not fully understand, since a package that it skipped would look
//! like one that never ran. The project's own folders (workspace members, links) are no packages.

mod cargo;
mod formats;
mod javascript;
mod npm;
mod packages;
mod pnpm;
mod python;
mod requirements;
mod syntax;
mod yaml;
mod yarn;

pub use conduct_events::checkout::LockfileFormat;
pub use packages::{Error, Include, Lockfile, Package};
