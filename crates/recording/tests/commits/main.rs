//! The binding rule, on real repositories and scripted work.
#![allow(clippy::unwrap_used)]

mod edits;
mod histories;
mod making;
mod rewrites;
mod without_logs;
mod world;
