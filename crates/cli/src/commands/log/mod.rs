//! `conduct log`.

mod conversations;
mod totals;

use anyhow::{Result, ensure};
use conduct_ledger::{Grouping, LineageFilter};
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
    by: Option<By>,
    /// Print a JSON array, with tokens, substrates and whole digests
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum By {
    Day,
    Month,
    Model,
    Agent,
}

#[derive(Serialize)]
struct Tokens {
    input: u64,
    cache_read: u64,
    cache_write_5m: u64,
    cache_write_1h: u64,
    output: u64,
}

impl From<[u64; 5]> for Tokens {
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

    let is_empty = if let Some(by) = args.by {
        let (name, grouping) = match by {
            By::Day => ("day", Grouping::Day),
            By::Month => ("month", Grouping::Month),
            By::Model => ("model", Grouping::Model),
            By::Agent => ("agent", Grouping::Agent),
        };
        let found = ledger.map(|it| it.totals(grouping, args.since, until, None));
        let found = found.transpose()?.unwrap_or_default();
        totals::print(name, &found, args.json)?;
        found.is_empty()
    } else {
        let filter = LineageFilter {
            since: args.since,
            until,
            ..LineageFilter::default()
        };
        let found = ledger.map(|it| it.lineages_page(&filter, u32::MAX));
        let found = found.transpose()?.unwrap_or_default();
        conversations::print(&found, args.json)?;
        found.is_empty()
    };
    if is_empty && !args.json {
        output::note(if args.since.or(args.until).is_some() {
            "nothing is recorded in that time"
        } else {
            "nothing is recorded yet; `conduct record` records this repository's agent logs"
        });
    }
    Ok(Status::Success)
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
