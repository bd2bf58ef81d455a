//! Verification reports and conduct records as text or Markdown.

pub mod escape;
