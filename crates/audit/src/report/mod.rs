//! What an audit found. It serializes as `conduct audit --json` prints it.

mod cause;
mod csv;
mod findings;
mod note;
mod place;
mod table;

pub use cause::{Cause, Code, Status};
pub(crate) use findings::Row;
pub use findings::{Conversation, Finding, Gap, Report, Review, Share, Summary};
pub use note::Note;
pub use place::{Basis, Moment, Place, PullRequest, Sighting};
