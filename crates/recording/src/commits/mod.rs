//! Which conversations are behind which commits. `spec/binding.md` has the rule.
//!
//! Git says what happened, and the logs say who was at work. Commands, paths and lines are compared
//! in memory; what comes out is commit ids and digests.

mod changes;
mod command;
mod conflicts;
mod contents;
mod examine;
mod file;
mod gather;
mod history;
mod judge;
mod known;
mod lines;
mod makers;
mod moved;
mod piece;
mod places;
mod reported;
mod site;
mod sources;
mod traces;
mod writers;

pub use gather::{Earlier, Gathered, Gathering, behind};
pub(crate) use moved::was_done_here;
pub use reported::complete_commits;
