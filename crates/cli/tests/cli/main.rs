//! The `conduct` binary, run as users run it.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

use std::process::Command;

use conduct_test_support::{Outcome, Sandbox, run};

mod audit;
mod canonicalize;
mod completions;
mod hook;
mod init;
mod key;
mod ledger;
mod manual;
mod pages;
mod pr;
mod prices;
mod real_agents;
mod record;
mod serve;
mod show;
mod sign;
mod substrate;
mod team;
mod trust;
mod upgrade;
mod verify;

/// The binary, ready to run in `sandbox`.
fn command(sandbox: &Sandbox) -> Command {
    sandbox.command(env!("CARGO_BIN_EXE_conduct"))
}

/// Runs the binary to its end.
fn conduct(sandbox: &Sandbox, args: &[&str]) -> Outcome {
    run(command(sandbox).args(args))
}
