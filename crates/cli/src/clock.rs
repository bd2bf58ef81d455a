//! Durations that count back from now.

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// The time that the `span` given to `option` reaches back to.
pub fn ago(span: Span, option: &str) -> Result<Timestamp> {
    ensure!(!span.is_negative(), "{option} cannot be negative");
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    let then = now.checked_sub(span).ok().filter(|then| then.year() >= 0);
    let then = then.with_context(|| format!("{option} reaches back before the year 0"))?;
    Ok(then.timestamp())
}
