//! `conduct log`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use conduct_events::Amount;
use conduct_ledger::Lineage;
use conduct_record_model::{Digest, Id, Mmu};
use conduct_render::{dollars, escape};
use serde::Serialize;

use crate::status::Status;
use crate::{ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Print a JSON array, with tokens, substrates and whole digests
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    lineage_key: &'a Id,
    conversation: &'a str,
    first_at: String,
    last_at: String,
    calls: u64,
    calls_with_unknown_usage: u64,
    tokens: Tokens,
    model_cost_mmu: Option<Mmu>,
    substrates: &'a BTreeSet<String>,
    acts: u64,
    commits: u64,
    builds: u64,
    digest: Option<Digest>,
    current: bool,
}

#[derive(Serialize)]
struct Tokens {
    input: u64,
    cache_read: u64,
    cache_write_5m: u64,
    cache_write_1h: u64,
    output: u64,
}

impl<'a> Row<'a> {
    fn new(lineage: &'a Lineage) -> Self {
        Self {
            lineage_key: &lineage.key,
            conversation: lineage.conversation.as_str(),
            first_at: format!("{:.3}", lineage.first_at),
            last_at: format!("{:.3}", lineage.last_at),
            calls: lineage.calls,
            calls_with_unknown_usage: lineage.unknown_usage,
            tokens: Tokens {
                input: lineage.tokens[0],
                cache_read: lineage.tokens[1],
                cache_write_5m: lineage.tokens[2],
                cache_write_1h: lineage.tokens[3],
                output: lineage.tokens[4],
            },
            model_cost_mmu: lineage.cost.map(Amount::to_mmu),
            substrates: &lineage.substrates,
            acts: lineage.acts,
            commits: lineage.commits,
            builds: lineage.builds,
            digest: lineage.head,
            current: lineage.is_current,
        }
    }
}

pub fn run(args: &Args) -> Result<Status> {
    let lineages = ledger::open_existing()?.map(|ledger| ledger.lineages());
    let lineages = lineages.transpose()?.unwrap_or_default();
    if args.json {
        output::print_json(&lineages.iter().map(Row::new).collect::<Vec<_>>())?;
    } else if lineages.is_empty() {
        output::note(
            "nothing is recorded yet; `conduct record` records this repository's agent logs",
        );
    } else {
        output::write(|out| table(out, &lineages))?;
    }
    Ok(Status::Success)
}

fn table(out: &mut dyn Write, lineages: &[Lineage]) -> io::Result<()> {
    let mut line = |[key, last, calls, cost, commits, build, id]: [&str; 7]| {
        writeln!(
            out,
            "{key:20}  {last:20}  {calls:>7}  {cost:>10}  {commits:>7}  {build:21}  {id}"
        )
    };
    line([
        "LINEAGE",
        "LAST EVENT",
        "CALLS",
        "LIST PRICE",
        "COMMITS",
        "NEWEST BUILD",
        "CONVERSATION",
    ])?;
    for lineage in lineages {
        let more = if lineage.unknown_usage > 0 { "+?" } else { "" };
        let cost = lineage
            .cost
            .map(|cost| format!("{}{more}", dollars(cost.to_mmu())));
        let build = match lineage.head {
            Some(digest) if lineage.is_current => format!("{digest:.12}"),
            Some(digest) => format!("{digest:.12} (behind)"),
            None => "not signed".into(),
        };
        line([
            lineage.key.as_str(),
            &format!("{:.0}", lineage.last_at),
            &lineage.calls.to_string(),
            cost.as_deref().unwrap_or("no price"),
            &lineage.commits.to_string(),
            &build,
            &escape::terminal(lineage.conversation.as_str()).to_string(),
        ])?;
    }
    Ok(())
}
