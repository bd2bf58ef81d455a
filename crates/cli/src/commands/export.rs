//! `conduct export`.

use std::io::{self, BufWriter};

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;

use crate::status::Status;
use crate::{clock, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only conversations with an event from this date (UTC) or time on, or from this long ago
    #[arg(long, value_name = "T", value_parser = clock::since)]
    since: Option<Timestamp>,
    /// Only this conversation, by lineage key or id. It can be repeated
    #[arg(long, value_name = "KEY")]
    lineage: Vec<String>,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut out = BufWriter::new(io::stdout().lock());
    let Some(ledger) = ledger::open_existing()? else {
        anyhow::ensure!(args.lineage.is_empty(), "nothing is recorded yet");
        // A job in which no agent ran still hands something to `conduct import`.
        conduct_ledger::export_nothing(&mut out)?;
        output::note("nothing is recorded yet");
        return Ok(Status::Success);
    };
    let keys = args
        .lineage
        .iter()
        .map(|name| ledger::key_of(&ledger, name));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let only = (!keys.is_empty()).then_some(&keys[..]);
    let exported = ledger.export(args.since, only, &mut out);
    let exported = exported.context("the export is not complete")?;

    let (conversations, calls, builds) = (exported.conversations, exported.calls, exported.builds);
    output::note(format_args!(
        "exported conversations: {conversations}, calls: {calls}, builds: {builds}"
    ));
    for key in &exported.damaged {
        output::error(&anyhow!(
            "a build of {key} is damaged, and is left out; {}",
            ledger::AFTER_DAMAGE
        ));
    }
    Ok(if exported.damaged.is_empty() {
        Status::Success
    } else {
        Status::Failed
    })
}
