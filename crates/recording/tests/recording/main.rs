//! Logs into the ledger.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::path::PathBuf;

use conduct_ledger::Ledger;
use conduct_recording::{Error, Logs, Recorded, Recording};

mod growing;
mod unlogged;

fn record(ledger: &mut Ledger, paths: &[PathBuf]) -> Result<Recorded, Error> {
    Recording::of(Logs::named(paths)?).store(ledger)
}
