//! `conduct canonicalize`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::status::Status;
use crate::{input, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A JSON file, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Refuse a file larger than this
    #[arg(long, value_name = "BYTES", default_value_t = input::MAX_BYTES)]
    max_bytes: u64,
}

pub fn run(args: &Args) -> Result<Status> {
    let canonical = input::with_text(&args.file, args.max_bytes, |text| {
        conduct_canonical_json::canonicalize(text)
            .with_context(|| format!("cannot canonicalize {}", input::name(&args.file)))
    })?;
    output::print(canonical)?;
    Ok(Status::Success)
}
