//! `conduct prune`.

use std::time::Duration;

use anyhow::{Result, ensure};
use conduct_ledger::{Ledger, Pruned};

use crate::status::Status;
use crate::{clock, keys, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Remove builds older than this, such as 12h, 90d or 6mo. Each conversation's newest build
    /// stays, and so do all calls
    #[arg(long, value_name = "DURATION", default_value = "30d", value_parser = age)]
    older_than: Age,
    /// Remove damaged builds, whatever their age, and no others
    #[arg(long, conflicts_with = "older_than")]
    damaged: bool,
}

#[derive(Clone, Debug)]
struct Age {
    duration: Duration,
    /// If its unit is a bare `m`, the number before that.
    minutes: Option<String>,
}

fn age(text: &str) -> Result<Age> {
    let number = text.trim().strip_suffix(['m', 'M']).map(str::trim);
    Ok(Age {
        duration: clock::duration(text)?,
        minutes: number
            .filter(|it| it.parse::<f64>().is_ok())
            .map(String::from),
    })
}

pub fn run(args: &Args) -> Result<Status> {
    let Pruned { removed, kept } = match ledger::open_existing()? {
        Some(mut ledger) if args.damaged => damaged(&mut ledger)?,
        Some(mut ledger) => old(&mut ledger, &args.older_than)?,
        None => Pruned::default(),
    };
    output::print(format_args!("builds removed: {removed}, kept: {kept}\n"))?;
    Ok(Status::Success)
}

fn old(ledger: &mut Ledger, age: &Age) -> Result<Pruned> {
    let cutoff = clock::ago(age.duration);
    // Someone who means months must not lose all but the last minutes.
    if let Some(number) = &age.minutes {
        let months = clock::duration(&format!("{number}mo")).unwrap_or(Duration::MAX);
        ensure!(
            ledger.count_prunable(cutoff)? == ledger.count_prunable(clock::ago(months))?,
            "nothing was removed: write {number}min for minutes, or {number}mo for months"
        );
    }
    output::note(format_args!("the cut-off is {cutoff:.0}"));
    Ok(ledger.prune(cutoff)?)
}

fn damaged(ledger: &mut Ledger) -> Result<Pruned> {
    let (pruned, conversations) = ledger.prune_damaged(&keys::keyring()?.published(None)?)?;
    for key in conversations {
        output::note(format_args!(
            "{key} was damaged; `conduct record --lineage {key}` gives its record"
        ));
    }
    Ok(pruned)
}
