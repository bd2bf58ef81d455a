//! `conduct prune`.

use std::time::Duration;

use anyhow::{Result, bail};
use conduct_ledger::Pruned;

use crate::status::Status;
use crate::{clock, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Remove builds older than this, such as 12h, 90d or 6mo. Each conversation's newest build
    /// stays, and so do all checkpoints
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = age)]
    older_than: Duration,
}

/// Someone who means months must not lose all but the last minutes.
fn age(text: &str) -> Result<Duration> {
    let before_m = text.trim().strip_suffix(['m', 'M']);
    if before_m.is_some_and(|number| number.trim().parse::<f64>().is_ok()) {
        bail!("write `mo` for months, or `min` for minutes");
    }
    clock::duration(text)
}

pub fn run(args: &Args) -> Result<Status> {
    let cutoff = clock::ago(args.older_than);
    let Pruned { removed, kept } = match ledger::open_existing()? {
        Some(mut ledger) => ledger.prune(cutoff)?,
        None => Pruned::default(),
    };
    output::note(format_args!("the cut-off is {cutoff:.0}"));
    output::print(format_args!("builds removed: {removed}, kept: {kept}\n"))?;
    Ok(Status::Success)
}
