//! Verification reports and conduct records as text or Markdown.

mod conversation;
pub mod escape;
mod explain;
mod money;
mod records;
mod report;
mod style;

pub use conversation::counted;
pub use explain::problems;
pub use money::dollars;
pub use records::{conversations, records};
pub use report::{report, verdict};
pub use style::Style;
