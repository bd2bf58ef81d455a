//! The gateway between a raw client and a provider on loopback.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod answers;
mod bedrock;
mod calls;
mod encodings;
mod failures;
mod forwarding;
mod harness;
mod health;
mod imitations;
mod limits;
mod listings;
mod media;
mod read_api;
mod refusals;
mod retries;
mod streams;
mod tls;
