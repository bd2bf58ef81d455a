//! Sandboxes, test data and timing for this workspace's tests and benchmarks.
#![allow(clippy::expect_used, clippy::missing_panics_doc)]

pub mod agent_logs;
pub mod agents;
pub mod bench;
pub mod events;
pub mod loopback;
#[cfg(unix)]
pub mod postgres;
pub mod records;
mod repo;
mod sandbox;

use std::env;
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
pub use repo::Repo;
pub use sandbox::{Outcome, Sandbox, run};

/// A path in the repository.
pub fn repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("this crate is two folders deep").join(path)
}

/// A path in the folder of real files that `CONDUCT_TEST_DATA` names.
pub fn test_data(path: &str) -> PathBuf {
    let dir = env::var_os("CONDUCT_TEST_DATA").expect("CONDUCT_TEST_DATA names the test data");
    let path = repository("").join(dir).join(path);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Settings under which a property test tries the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(8785),
        failure_persistence: None,
        ..Config::default()
    }
}
