//! The `conduct` binary.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    conduct_cli::Cli::parse().run()
}
