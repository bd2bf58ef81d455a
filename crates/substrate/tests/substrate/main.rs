//! The fingerprint through its public interface. The conformance cases have the fixed examples.
#![allow(clippy::unwrap_used, clippy::panic)]

mod headers;
mod ids;
mod real_clients;
