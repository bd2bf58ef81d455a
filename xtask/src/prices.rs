//! The built-in price table, from the Python package of genai-prices, whose data is the newest.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use conduct_events::prices::PriceTable;
use conduct_test_support::repository;
use jiff::Timestamp;
use jiff::tz::Offset;

use crate::cargo::output_of;

const TABLE: &str = "crates/events/data/prices.txt";

#[derive(clap::Args)]
pub struct Args {
    /// The release of genai-prices on PyPI, in place of the newest
    #[arg(long, value_name = "VERSION")]
    release: Option<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let packages = repository("target/genai-prices");
    let release = args.release.as_ref();
    let wanted = release.map_or("genai-prices".into(), |it| format!("genai-prices=={it}"));
    let _ = fs::remove_dir_all(&packages);
    let install = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-warn-conflicts",
        &wanted,
        "--target",
    ];
    output_of(Command::new("python3").args(install).arg(&packages))?;
    let mut export = Command::new("python3");
    export.arg(repository("xtask/prices/export.py"));
    let exported = String::from_utf8(output_of(export.env("PYTHONPATH", &packages))?)?;
    let (version, json) = exported.split_once('\n').context("no data was exported")?;

    // The date says which of two tables is newer, so it moves only when the release does.
    let (source, shipped) = (format!("genai-prices {version}"), PriceTable::built_in());
    let date = if source == shipped.source() {
        shipped.date()
    } else {
        Offset::UTC.to_datetime(Timestamp::now()).date()
    };
    let table = PriceTable::from_json(json, &source, date)?;
    fs::write(repository(TABLE), table.text())?;
    println!("{TABLE}: {} models from {source}", table.models());
    Ok(())
}
