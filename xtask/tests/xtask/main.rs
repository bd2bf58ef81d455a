//! Tests of the conformance runner, and of what the specification publishes.
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod ledger_schemas;
mod pages;
#[cfg(unix)]
mod runner;
mod schemas;

use std::fs;
use std::path::Path;

use serde_json::Value;

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
