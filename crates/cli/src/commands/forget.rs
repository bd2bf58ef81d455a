//! `conduct forget`.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::status::Status;
use crate::{ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The conversations, by lineage key or id
    #[arg(value_name = "KEY", required = true)]
    keys: Vec<String>,
    /// Let forgotten conversations be recorded and imported again
    #[arg(long)]
    undo: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let mut ledger = ledger::open_existing()?.context("nothing is recorded yet")?;
    if args.undo {
        for name in &args.keys {
            let mut was_forgotten = false;
            for key in ledger::readings(name) {
                was_forgotten |= ledger.unforget(&key)?;
            }
            ensure!(
                was_forgotten,
                "no forgotten conversation has the id or lineage key {name}"
            );
        }
        return Ok(Status::Success);
    }

    // A slip in one name deletes nothing.
    let keys = args.keys.iter().map(|name| ledger::key_of(&ledger, name));
    for key in keys.collect::<Result<Vec<_>>>()? {
        if ledger.forget(&key, Timestamp::now())? {
            output::print(format_args!("forgot {key}\n"))?;
        }
    }
    Ok(Status::Success)
}
