//! Tests of the conformance runner, and of what the specification publishes.
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod ledger_schemas;
mod pages;
#[cfg(unix)]
mod runner;
mod schemas;
mod suite;

use std::fs;
use std::path::Path;

use conduct_suite::Stored;
use conduct_test_support::repository;
use serde_json::Value;

fn cases() -> Vec<Stored> {
    conduct_suite::load(&repository("conformance/cases")).unwrap()
}

fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
