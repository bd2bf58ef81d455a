//! The builders, checked by the verifier and against Mnemom's own records.
#![allow(clippy::unwrap_used, clippy::panic)]

mod canary;
mod conduct;
mod keys;
mod lineages;
mod lists;
mod mnemom;
mod pull_request;
mod sample;
mod sign;
mod wording;
