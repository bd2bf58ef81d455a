//! `conduct log`.

mod conversations;
mod totals;

use std::env;

use anyhow::{Context, Result, ensure};
use conduct_git::Repository;
use conduct_ledger::{Grouping, Ledger, LineageFilter};
use conduct_record_model::Id;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::status::Status;
use crate::{clock, ledger, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only from this date (UTC) or time on, or from this long ago, such as 30d
    #[arg(long, value_name = "T", value_parser = clock::since)]
    since: Option<Timestamp>,
    /// Only up to this time, or to the end of this date
    #[arg(long, value_name = "T", value_parser = clock::until)]
    until: Option<Timestamp>,
    /// Add the calls up in groups, in place of listing conversations
    #[arg(long, value_enum)]
    by: Option<GroupBy>,
    /// Only the conversations behind this commit of the current repository
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Print a JSON array, with tokens, substrates and whole digests
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum GroupBy {
    Day,
    Month,
    Model,
    Agent,
}

#[derive(Serialize)]
struct TokenCounts {
    input: u64,
    cache_read: u64,
    cache_write_5m: u64,
    cache_write_1h: u64,
    output: u64,
}

impl From<[u64; 5]> for TokenCounts {
    fn from(counts: [u64; 5]) -> Self {
        Self {
            input: counts[0],
            cache_read: counts[1],
            cache_write_5m: counts[2],
            cache_write_1h: counts[3],
            output: counts[4],
        }
    }
}

pub fn run(args: &Args) -> Result<Status> {
    let range = args.since.zip(args.until);
    ensure!(
        range.is_none_or(|(since, until)| since <= until),
        "--since is after --until"
    );
    // The ledger's ranges leave their end out.
    let until = args
        .until
        .and_then(|it| it.checked_add(SignedDuration::from_micros(1)).ok());
    let ledger = ledger::open_existing()?;

    let behind = args
        .commit
        .as_deref()
        .map(|it| behind(it, ledger.as_ref()))
        .transpose()?;

    let is_empty = if let Some(by) = args.by {
        let (name, grouping) = match by {
            GroupBy::Day => ("day", Grouping::Day),
            GroupBy::Month => ("month", Grouping::Month),
            GroupBy::Model => ("model", Grouping::Model),
            GroupBy::Agent => ("agent", Grouping::Agent),
        };
        let found = ledger.map(|it| it.totals(grouping, args.since, until, behind.as_deref()));
        let found = found.transpose()?.unwrap_or_default();
        totals::print(name, &found, args.json)?;
        found.is_empty()
    } else {
        let filter = LineageFilter {
            since: args.since,
            until,
            ..LineageFilter::default()
        };
        let found = ledger.map(|it| match &behind {
            Some(keys) => it.lineages_among(keys, &filter),
            None => it.lineages_page(&filter, u32::MAX),
        });
        let found = found.transpose()?.unwrap_or_default();
        conversations::print(&found, args.json)?;
        found.is_empty()
    };
    if is_empty && !args.json {
        output::note(if behind.is_some_and(|keys| keys.is_empty()) {
            "no recorded conversation is behind that commit; `conduct record` records new work"
        } else if args.since.or(args.until).is_some() {
            "nothing is recorded in that time"
        } else {
            "nothing is recorded yet; `conduct record` records this repository's agent logs"
        });
    }
    Ok(Status::Success)
}

/// The keys of the conversations behind a commit.
fn behind(revision: &str, ledger: Option<&Ledger>) -> Result<Vec<Id>> {
    let repository = Repository::discover(&env::current_dir()?)?;
    let commit = repository.resolve(revision)?;
    let commit = commit.with_context(|| format!("this repository has no commit {revision}"))?;
    let keys = ledger.map(|it| conduct_recording::commits::behind(&repository, it, &commit));
    Ok(keys.transpose()?.into_iter().flatten().collect())
}

/// A list price, which is only a lower bound if calls are left out of it.
fn price(cost: conduct_events::Amount, without_price: u64, unknown_usage: u64) -> String {
    let more = if unknown_usage > 0 { "+?" } else { "" };
    format!(
        "{}{more}",
        conduct_render::amount(cost.to_mmu(), without_price)
    )
}

/// What ends a line whose price leaves calls out.
fn left_out(without_price: u64) -> String {
    match without_price {
        0 => String::new(),
        1 => "  (1 call has no price)".into(),
        calls => format!("  ({calls} calls have no price)"),
    }
}
