//! The conformance cases: their format, their grading, and the code that writes them.
//!
//! Nothing here uses the implementation that the cases test. Each expectation is written down in
//! `cases/`, from the specification.

mod authoring;
mod case;
mod cases;
mod grade;
mod stored;

pub use case::{Case, Expect, Limits, Outcome, Piece, Profile, Question, Request, When};
pub use cases::generate;
pub use grade::Mismatch;
pub use stored::{Stored, load};

/// The version of the specification. `spec/versions.md` says when it changes.
pub const SPECIFICATION: &str = "1.0";
/// The specification's version, then a number that rises whenever a released suite's cases change.
pub const SUITE: &str = "1.0.0";
