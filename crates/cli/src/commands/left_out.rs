//! What stands in for each command that a build without the feature `full` lacks.

use std::ffi::OsString;

use anyhow::{Result, bail};

use crate::status::Status;

const ADVICE: &str = "this command was left out of this build, which only verifies, checks and \
    reports; install conduct again without --no-default-features";

#[derive(Debug, clap::Args)]
#[command(after_help = format!("Note: {ADVICE}."))]
pub struct Args {
    /// Whatever the whole command would take.
    #[arg(hide = true, allow_hyphen_values = true, trailing_var_arg = true)]
    _any: Vec<OsString>,
}

pub fn run(_: &Args) -> Result<Status> {
    bail!(ADVICE)
}
