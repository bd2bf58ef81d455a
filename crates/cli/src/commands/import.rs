//! `conduct import`.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::status::Status;
use crate::{input, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What `conduct export` wrote; - is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
}

pub fn run(args: &Args) -> Result<Status> {
    let cannot_import = || format!("cannot import {}", input::name(&args.file));
    let bytes: Box<dyn Read> = if input::is_stdin(&args.file) {
        Box::new(io::stdin().lock())
    } else {
        Box::new(File::open(&args.file).with_context(cannot_import)?)
    };
    let text = DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
    let imported = ledger::open()?.import(&mut BufReader::new(text));
    let imported = imported.with_context(cannot_import)?;

    for key in &imported.events.forgotten {
        output::note(format_args!(
            "{key} was forgotten, and is left out; `conduct forget --undo {key}` lets it back in"
        ));
    }
    for key in &imported.diverged {
        output::note(format_args!(
            "{key} has another chain of builds here, which stays; only its events were imported"
        ));
    }
    for key in &imported.conflicting {
        output::error(&anyhow!(
            "{key} is left out: one of its events has the `id` of a different event in this ledger"
        ));
    }
    let (events, builds) = (&imported.events, imported.builds);
    output::print(format_args!(
        "conversations: {} ({} new), new or updated events: {}, new builds: {builds}\n",
        imported.conversations,
        events.new_lineages.len(),
        events.added + events.updated,
    ))?;
    Ok(if imported.conflicting.is_empty() {
        Status::Success
    } else {
        Status::Failed
    })
}
