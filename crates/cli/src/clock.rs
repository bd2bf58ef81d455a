//! The one grammar of durations and times on the command line.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use conduct_record_model::Time;
use jiff::civil::{self, Date};
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp};

/// A duration such as `90s`, `2m`, `36h`, `7d` or `6mo`. Months and years count back from today.
pub fn duration(text: &str) -> Result<Duration> {
    let span: Option<Span> = text.trim().parse().ok();
    let span = span.context("write a number and a unit, like 90s, 10min, 36h, 7d, 30d or 6mo")?;
    ensure!(!span.is_negative(), "it cannot be negative");
    let now = Timestamp::now().to_zoned_datetime(TimeZone::UTC);
    let then = now.checked_sub(span).ok().filter(|then| then.year() > 0);
    let then = then.context("it is too long")?;
    Ok(now.duration_since(&then).unsigned_abs())
}

/// A [`duration`] that is not zero.
pub fn positive_duration(text: &str) -> Result<Duration> {
    let duration = duration(text)?;
    ensure!(!duration.is_zero(), "it must be above zero");
    Ok(duration)
}

/// The time that a [`duration`] reaches back to.
pub fn ago(duration: Duration) -> Timestamp {
    Timestamp::now()
        .checked_sub(duration)
        .unwrap_or(Timestamp::MIN)
}

/// A time as records and key sets write it.
pub fn written(time: Timestamp) -> Result<Time> {
    Ok(Time::from_unix_millis(time.as_millisecond())?)
}

/// The present, as they write it.
pub fn now() -> Result<Time> {
    written(Timestamp::now())
}

/// Where a range starts: a time with its offset, the start of a day in UTC, or a duration ago.
pub fn since(text: &str) -> Result<Timestamp> {
    moment(text, civil::Time::MIN)
}

/// Where a range ends, inclusive: as for [`since`], but a date means the end of that day.
pub fn until(text: &str) -> Result<Timestamp> {
    moment(text, civil::Time::MAX)
}

fn moment(text: &str, time_of_day: civil::Time) -> Result<Timestamp> {
    let text = text.trim();
    if let Ok(date) = Date::strptime("%F", text) {
        return Ok(Offset::UTC.to_timestamp(date.to_datetime(time_of_day))?);
    }
    (text.parse().ok())
        .or_else(|| duration(text).ok().map(ago))
        .context(
            "write a date such as 2025-09-08, a time such as 2025-09-08T13:00:00Z, or how long \
             ago, such as 30d",
        )
}
