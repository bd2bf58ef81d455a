//! The query of a listing.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::failure::Failure;

const DEFAULT_LIMIT: u32 = 20;
const MAX_LIMIT: u32 = 1000;

/// The parameters that have not been taken yet.
#[derive(Debug)]
pub struct Query {
    parameters: Vec<(String, String)>,
    /// Those that the listing has asked for.
    known: Vec<&'static str>,
}

/// What every listing takes. `C` is what its cursor stands for.
#[derive(Debug)]
pub struct Page<C> {
    pub limit: u32,
    pub after: Option<C>,
    pub since: Option<Timestamp>,
    /// The first moment that is left out.
    pub until: Option<Timestamp>,
}

impl Query {
    pub fn parse(text: &str) -> Self {
        let parameters = form_urlencoded::parse(text.as_bytes()).into_owned();
        Self {
            parameters: parameters.collect(),
            known: Vec::new(),
        }
    }

    /// The value of `name`, as `read` makes it out. Otherwise the error says what it `is`.
    pub fn take<T>(
        &mut self,
        name: &'static str,
        is: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        self.known.push(name);
        let given = self.parameters.extract_if(.., |(it, _)| it == name);
        match &given.collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [(_, value)] if !value.trim().is_empty() => read(value.trim())
                .map(Some)
                .ok_or_else(|| Failure::InvalidQuery(format!("`{name}` is {is}"))),
            _ => Err(Failure::InvalidQuery(
                "give each parameter once, with a value".to_owned(),
            )),
        }
    }

    pub fn parsed<T: FromStr>(
        &mut self,
        name: &'static str,
        is: &str,
    ) -> Result<Option<T>, Failure> {
        self.take(name, is, |text| text.parse().ok())
    }

    pub fn text(&mut self, name: &'static str) -> Result<Option<String>, Failure> {
        self.parsed(name, "text")
    }

    pub fn page<C>(&mut self, cursor: fn(&str) -> Option<C>) -> Result<Page<C>, Failure> {
        const TIME: &str = "a date, or a time with its offset, such as 2027-01-31T12:00:00Z";
        let limit = self.take("limit", "a whole number from 1 to 1000", |text| {
            text.parse().ok().filter(|it| (1..=MAX_LIMIT).contains(it))
        });
        Ok(Page {
            limit: limit?.unwrap_or(DEFAULT_LIMIT),
            after: self.take("cursor", "the `next_cursor` of an earlier page", cursor)?,
            since: self.take("since", TIME, |text| time(text, Some))?,
            until: self.take("until", TIME, |text| time(text, |day| day.tomorrow().ok()))?,
        })
    }

    /// A parameter that is left is an error: ignoring a filter would give an audit the wrong calls.
    pub fn finish(self) -> Result<(), Failure> {
        if self.parameters.is_empty() {
            return Ok(());
        }
        let known = self.known.join(", ");
        Err(Failure::InvalidQuery(format!("the parameters are {known}")))
    }
}

impl<C> Page<C> {
    /// One more than the page holds, which shows whether another follows.
    pub fn to_fetch(&self) -> u32 {
        self.limit + 1
    }

    /// Cuts what was fetched to the page, and gives the `cursor` of its end if more follows.
    pub fn cut<T>(
        &self,
        fetched: &mut Vec<T>,
        cursor: impl FnOnce(&T) -> String,
    ) -> Option<String> {
        let has_more = fetched.len() > self.limit as usize;
        fetched.truncate(self.limit as usize);
        fetched.last().filter(|_| has_more).map(cursor)
    }
}

/// A date stands for the start, in UTC, of the day that `day` gives for it. A `Timestamp` ends a
/// day short of the year 9999, whose end is a common way to say "never".
fn time(text: &str, day: fn(Date) -> Option<Date>) -> Option<Timestamp> {
    if let Ok(date) = Date::strptime("%F", text) {
        let start = day(date).and_then(|day| Offset::UTC.to_timestamp(day.into()).ok());
        return start.or_else(|| end_of_time(date));
    }
    // In a query, the `+` of an offset stands for a space.
    let with_plus = text.replace(' ', "+");
    let exact = text.parse().or_else(|_| with_plus.parse()).ok();
    exact.or_else(|| {
        let pieces = Pieces::parse(&with_plus).ok()?;
        pieces.offset().and(end_of_time(pieces.date()))
    })
}

fn end_of_time(date: Date) -> Option<Timestamp> {
    (date.year() == Date::MAX.year()).then_some(Timestamp::MAX)
}
