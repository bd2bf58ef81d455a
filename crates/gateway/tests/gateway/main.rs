//! The gateway between a raw client and a provider on loopback.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod answers;
mod calls;
mod failures;
mod forwarding;
mod harness;
mod health;
mod limits;
mod listings;
mod read_api;
mod retries;
mod streams;
mod tls;
