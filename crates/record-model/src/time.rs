//! Times. Their shapes are patterns, with no calendar check.

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::civil::DateTime;

use crate::{Problem, ShapeError, pattern};

text_types! {
    /// A UTC time to the millisecond, like `2026-01-31T23:59:59.000Z`. Earlier times sort first.
    Time: pattern::TIME;
    /// A UTC time with no fraction, or one of 1 to 3 digits.
    LooseTime: pattern::LOOSE_TIME;
    /// An RFC 3339 time with up to 6 fraction digits and any offset.
    SpanTime: pattern::SPAN_TIME;
}

const OUT_OF_RANGE: Problem = Problem::MustBe("a time in the years 0 to 9999");

impl Time {
    /// The time this many milliseconds after 1970 began, in the years 0 to 9999.
    pub fn from_unix_millis(millis: i64) -> Result<Self, ShapeError> {
        let time = Timestamp::from_millisecond(millis).map_err(|_| OUT_OF_RANGE)?;
        format!("{time:.3}").parse()
    }

    /// Any RFC 3339 time, moved to UTC and cut to the millisecond. `str::parse` takes only the
    /// spelling that a record has.
    ///
    /// ```
    /// let time = conduct_record_model::Time::from_rfc3339("2027-01-05T10:30:00+01:00")?;
    /// assert_eq!(time.as_str(), "2027-01-05T09:30:00.000Z");
    /// # Ok::<(), conduct_record_model::ShapeError>(())
    /// ```
    pub fn from_rfc3339(text: &str) -> Result<Self, ShapeError> {
        Self::from_unix_millis(unix_millis(text).ok_or(Problem::MustBe("an RFC 3339 time"))?)
    }
}

impl TryFrom<SystemTime> for Time {
    type Error = ShapeError;

    fn try_from(time: SystemTime) -> Result<Self, ShapeError> {
        let since_1970 = time.duration_since(UNIX_EPOCH).ok();
        let millis = since_1970.and_then(|since| since.as_millis().try_into().ok());
        Self::from_unix_millis(millis.ok_or(Problem::MustBe("a time from 1970 on"))?)
    }
}

impl From<Time> for LooseTime {
    fn from(time: Time) -> Self {
        Self(time.0)
    }
}

impl From<Time> for SpanTime {
    fn from(time: Time) -> Self {
        Self(time.0)
    }
}

/// The whole milliseconds from 1970 to an RFC 3339 time, or `None` if `text` is not one.
pub fn unix_millis(text: &str) -> Option<i64> {
    const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

    // jiff alone would also take the wider grammar of ISO 8601, and no more than 9 fraction digits.
    let text = text.to_ascii_uppercase();
    let (clock, fraction, zone) = pattern::time_parts(&text)?;
    let seconds = clock.parse::<DateTime>().ok()?.duration_since(EPOCH);
    let millis: i64 = format!("{fraction:0<3.3}").parse().ok()?;
    Some((seconds.as_secs() - offset_seconds(zone)?) * 1000 + millis)
}

fn offset_seconds(zone: &str) -> Option<i64> {
    let Some((hours, minutes)) = zone[1..].split_once(':') else {
        return Some(0);
    };
    let (hours, minutes): (i64, i64) = (hours.parse().ok()?, minutes.parse().ok()?);
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes) * 60)
}
