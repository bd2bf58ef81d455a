//! RFC 8785, through the crate's public interface.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod generated;
mod properties;
mod references;
mod text;
mod values;
