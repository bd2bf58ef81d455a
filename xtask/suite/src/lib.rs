//! The conformance cases: their format, their grading, and the code that writes them.
//!
//! Nothing here uses the implementation that the cases test. Each expectation is written down in
//! `cases/`, from the specification.

mod authoring;
mod case;
mod cases;
mod grade;

pub use case::{Case, Expect, Limits, Outcome, Profile, Question, Request, Stored, load};
pub use cases::generate;
pub use grade::Mismatch;
