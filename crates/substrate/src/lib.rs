#![doc = include_str!("../README.md")]

mod fingerprint;
pub mod headers;
mod lockfile;
mod names;
mod registry;
#[cfg(feature = "schemars")]
mod schema;
mod sdk;
mod user_agent;

pub use fingerprint::{Fingerprint, ParseIdError};
#[cfg(feature = "http")]
pub use http;
pub use lockfile::{InvalidLockfileHash, LockfileHash};
pub use names::{InvalidName, Model, Provider};
pub use registry::{Package, Registry};
pub use sdk::Sdk;
