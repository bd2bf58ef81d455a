//! From a compromised package to the agent decisions to review.

mod advisory;
mod ecosystem;
pub mod lockfile;
mod query;
mod watchlist;

pub use advisory::{Advisory, AdvisoryError};
pub use ecosystem::Ecosystem;
pub use query::{PackageQuery, QueryError};
pub use watchlist::{Certainty, Hit, Watchlist};
