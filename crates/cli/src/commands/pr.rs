//! `conduct pr`.

mod actions;
#[cfg(feature = "full")]
mod attach;
mod check;
mod outcome;

use std::env;

use anyhow::{Context, Result};
use conduct_git::Repository;

#[cfg(not(feature = "full"))]
use super::left_out as attach;
use crate::progress::spinner;
use crate::status::Status;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Record, find the conversations behind this branch's commits, and commit their signed bundle
    Attach(attach::Args),
    /// Check a pull request's bundle against the base branch's keys
    Check(check::Args),
    /// Say whether a merge was reverted
    Outcome(outcome::Args),
}

pub fn run(args: &Args) -> Result<Status> {
    let dir = env::current_dir().context("cannot find the current folder")?;
    let repository = || Repository::discover(&dir);
    match &args.command {
        #[cfg(feature = "full")]
        Command::Attach(args) => attach::run(args, &repository()?),
        #[cfg(not(feature = "full"))]
        Command::Attach(args) => attach::run(args),
        Command::Check(args) => check::run(args, &repository()?),
        Command::Outcome(args) => outcome::run(args, &repository()?),
    }
}

/// A pull request's number, as GitHub shows it or without the `#`.
fn number(text: &str) -> Result<u64, &'static str> {
    let number = text.trim().trim_start_matches('#').parse().ok();
    let number = number.filter(|&number| number > 0);
    number.ok_or("a pull request's number is 1 or more")
}
