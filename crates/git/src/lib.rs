#![doc = include_str!("../README.md")]

mod commits;
mod diff;
mod error;
mod history;
mod id;
mod missing;
mod objects;
mod patch;
mod paths;
mod process;
mod repository;
mod revisions;
mod work_tree;
mod write;

pub use commits::Commit;
pub use error::Error;
pub use history::FileVersion;
pub use id::ObjectId;
pub use patch::{Patch, PatchId};
pub use repository::Repository;
pub use revisions::{FileChange, Revision, Tips};
pub use work_tree::{Folder, HeadMove, Listing, WorkTree};
