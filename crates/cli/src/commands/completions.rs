//! `conduct completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use crate::status::Status;
use crate::{Cli, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell to print it for
    shell: Shell,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut command = Cli::command().bin_name("conduct");
    command.build();
    output::write(|out| args.shell.try_generate(&command, out))?;
    Ok(Status::Success)
}
