//! `conduct man`.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use crate::Cli;
use crate::status::Status;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder to write them to, one page a command
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<Status> {
    fs::create_dir_all(&args.output)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &args.output))
        .with_context(|| format!("cannot write to {}", args.output.display()))?;
    Ok(Status::Success)
}
