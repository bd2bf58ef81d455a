//! The prices that every command goes by.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use conduct_events::Prices;
use conduct_events::prices::PriceTable;
use jiff::Timestamp;
use jiff::tz::Offset;

use crate::{home, input};

/// The file that `conduct prices update` writes.
pub fn installed_path() -> Result<PathBuf> {
    Ok(home::dir()?.join("prices.txt"))
}

/// The built-in prices and the installed ones, under those of `--prices` if it was given.
pub fn load(file: Option<&Path>) -> Result<Prices> {
    let path = installed_path()?;
    let prices = Prices::installed_at(&path).with_context(|| {
        let path = path.display();
        format!("cannot use the prices in {path}; delete it, or run `conduct prices update`")
    })?;
    Ok(match file {
        Some(file) => prices.under(read(file)?),
        None => prices,
    })
}

/// The table in a file that a user brings.
pub fn read(file: &Path) -> Result<PriceTable> {
    input::with_text(file, PriceTable::MAX_BYTES as u64, |json| {
        parse(json, &input::name(file))
    })
}

/// The table in `json`, which has just come from `source`.
pub fn parse(json: &str, source: &str) -> Result<PriceTable> {
    // Even by a clock that is behind, it is no older than the table that it is meant to replace.
    let today = Offset::UTC.to_datetime(Timestamp::now()).date();
    let date = today.max(PriceTable::built_in().date());
    PriceTable::from_json(json, source, date)
        .with_context(|| format!("cannot use the prices in {source}"))
}
