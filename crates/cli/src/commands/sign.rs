//! `conduct sign`.

use anyhow::{Result, bail};

use crate::status::Status;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<Status> {
    bail!("not built yet")
}
