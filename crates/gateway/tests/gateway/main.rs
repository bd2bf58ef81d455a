//! The gateway between a raw client and a provider on loopback.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod access;
mod calls;
mod failures;
mod forwarding;
mod harness;
mod limits;
mod read_api;
mod streams;
mod tls;
