//! The `conduct` command: arguments, files and the terminal. The rules live in the other crates.
//!
//! This library exists for the binary and for generating its man page.
#![allow(dead_code)]

mod clock;
mod commands;
mod home;
mod input;
mod keys;
mod ledger;
mod output;
mod progress;
mod status;
mod trust;

use std::process::ExitCode;

use clap::Parser;

use crate::status::Status;

/// Record, sign and verify what an AI agent did.
///
/// Exit status: 0 for success, 1 for a negative answer, 2 when the work could not be done.
#[derive(Debug, Parser)]
#[command(name = "conduct", version)]
pub struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

impl Cli {
    /// Runs the chosen command and reports its error, if any.
    pub fn run(self) -> ExitCode {
        let status = self.command.run().unwrap_or_else(|error| {
            output::error(&error);
            Status::Failed
        });
        status.into()
    }
}
