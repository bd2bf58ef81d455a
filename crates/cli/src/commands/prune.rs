//! `conduct prune`.

use anyhow::Result;
use conduct_ledger::Pruned;
use jiff::Span;

use crate::status::Status;
use crate::{clock, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Remove builds older than this, such as 12h, 90d or 6mo. Each conversation's newest build
    /// stays, and so do all checkpoints
    #[arg(long, value_name = "DURATION", default_value = "30d")]
    older_than: Span,
}

pub fn run(args: &Args) -> Result<Status> {
    let cutoff = clock::ago(args.older_than, "--older-than")?;
    let Pruned { removed, kept } = match ledger::open_existing()? {
        Some(mut ledger) => ledger.prune(cutoff)?,
        None => Pruned::default(),
    };
    output::print(format_args!("builds removed: {removed}, kept: {kept}\n"))?;
    Ok(Status::Success)
}
