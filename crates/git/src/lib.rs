#![doc = include_str!("../README.md")]

mod branches;
mod change;
mod commits;
mod diff;
mod error;
mod folders;
mod head_moves;
mod id;
mod merges;
mod missing;
mod objects;
mod patch;
mod paths;
mod people;
mod process;
mod push;
mod reflog;
mod repository;
mod revisions;
mod work_tree;
mod write;

pub use change::{Change, ChangedFile, LineSum, Side};
pub use commits::Commit;
pub use error::Error;
pub use folders::Arrival;
pub use head_moves::HeadMove;
pub use id::ObjectId;
pub use patch::{Patch, PatchId};
pub use people::user_name;
pub use push::Push;
pub use reflog::{Reflog, ReflogEntry};
pub use repository::Repository;
pub use revisions::{FileVersion, Revision, Tips};
pub use work_tree::{Folder, Listing, WorkTree};
