//! The `conduct` command: arguments, files and the terminal. The rules live in the other crates.
// Shared helpers serve commands that this build lacks. The full build finds what is really dead.
#![cfg_attr(not(feature = "full"), allow(dead_code))]

mod clock;
mod commands;
mod home;
mod input;
mod key_set;
mod keys;
#[cfg(feature = "full")]
mod ledger;
mod mistaken;
mod output;
#[cfg(feature = "full")]
mod prices;
mod progress;
mod status;
mod trust;

use std::process::ExitCode;

use clap::Parser;

use crate::status::Status;

/// Recording and the gateway free on one thread what another made, which the system's does slowly.
#[cfg(feature = "full")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Record, sign and verify what an AI agent did.
///
/// Exit status: 0 for success, 1 for a negative answer, 2 when the work could not be done,
/// 3 for an answer that is left open. Keys and the ledger are kept in the folder that CONDUCT_HOME
/// names, by default the platform's data folder.
#[derive(Debug, Parser)]
#[command(name = "conduct", version)]
#[allow(clippy::doc_markdown)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    let status = Cli::parse().command.run().unwrap_or_else(|error| {
        output::error(&error);
        Status::Failed
    });
    status.into()
}
