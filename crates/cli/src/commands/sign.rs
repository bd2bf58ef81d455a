//! `conduct sign`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::status::Status;
use crate::{input, keys, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A conduct record or PR record without its signature, or - for standard input
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<Status> {
    let signer = keys::signer()?;
    let unsigned = input::read_text(&args.file, input::MAX_BYTES)?;
    let cannot_sign = || format!("cannot sign {}", input::name(&args.file));
    let statement = signer.sign(&unsigned).with_context(cannot_sign)?;
    output::print(format_args!("{}\n", statement.json()))?;
    let (digest, key_id) = (statement.digest(), statement.key_id());
    output::note(format_args!("signed {digest} with key {key_id}"));
    Ok(Status::Success)
}
