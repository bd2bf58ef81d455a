//! Verification reports and conduct records as text or Markdown.

mod conversation;
pub mod escape;
mod explain;
mod money;
mod records;
mod report;
mod section;
mod style;

pub use conversation::counted;
pub use explain::{Explanation, explanations, problems};
pub use money::{amount, dollars};
pub use records::{Overview, conversations, records};
pub use report::{report, verdict};
pub use section::{Item, Row, Section, SectionKind};
pub use style::Style;
