//! `conduct digest`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use conduct_record_model::Digest;
use conduct_verifier::{KeySet, Limits, Verifier};

use crate::status::Status;
use crate::{input, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A bundle or statement, signed or not, or - for standard input. Nothing is verified
    file: PathBuf,
    /// Refuse a file larger than this
    #[arg(long, value_name = "BYTES", default_value_t = input::MAX_BYTES)]
    max_bytes: u64,
}

pub fn run(args: &Args) -> Result<Status> {
    let digests = input::with_text(&args.file, args.max_bytes, |text| {
        digests(text).with_context(|| format!("cannot digest {}", input::name(&args.file)))
    })?;
    output::write(|out| {
        digests
            .iter()
            .try_for_each(|digest| writeln!(out, "{digest}"))
    })?;
    Ok(Status::Success)
}

/// A report has every object's digest, whether or not any key signed it.
fn digests(text: &str) -> Result<Vec<Digest>> {
    let limits = Limits {
        max_bytes: text.len(),
        ..Limits::default()
    };
    let report = Verifier::new(&KeySet::default())
        .with_limits(limits)
        .verify(text)?;
    if let Some(failure) = report.reasons().find(|failure| failure.index.is_none()) {
        let place = report.ambiguous_at().map(|place| format!(" at {place}"));
        bail!("{failure}{}", place.unwrap_or_default());
    }
    let digests = report.statements().map(|entry| {
        let index = entry.index();
        entry
            .digest()
            .with_context(|| format!("statement {index} is not an object"))
    });
    digests.collect()
}
