//! Reading a log that has one JSON object on each line, from its start or from where it was left.

use conduct_record_model::Digest;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::error::{Damage, Damaged, Error};
use crate::format::{Log, Wanted};
use crate::json;
use crate::lines::{Line, LineStart, Lines};
use crate::reading::{LogPosition, Reading};

/// How much of a line tells it from others: each agent puts an id or a time near its start.
const OPENING_BYTES: usize = 256;

/// What one agent's lines mean.
pub(crate) trait LineReader {
    /// What the lines so far come to. It is stored, so it holds no content and no path.
    type Progress: Clone + Serialize + DeserializeOwned;

    /// Takes up the progress that was marked at the next line.
    fn restore(&mut self, progress: Self::Progress);

    /// Reads a line. First it marks the line, if a later reading could start there.
    fn line(
        &mut self,
        line: &Line<'_>,
        marker: &mut Marker<Self::Progress>,
        reading: &mut Reading,
    ) -> Result<(), Damaged>;

    /// Adds what is still under way at the end of the log.
    fn finish(self, reading: &mut Reading);
}

/// A line from which reading can go on. It is read again, which stores nothing twice.
#[derive(Serialize, Deserialize)]
struct Mark<P> {
    place: LineStart,
    /// A short hash of the line's opening.
    check: String,
    progress: P,
}

/// The latest line that could be a [`Mark`]. Nearly every line is, so none is hashed until the end.
pub(crate) struct Marker<P> {
    latest: Option<(LineStart, P)>,
    opening: Vec<u8>,
}

impl<P: Clone> Marker<P> {
    pub fn set(&mut self, line: &Line<'_>, progress: &P) {
        if line.ended {
            self.latest = Some((line.place, progress.clone()));
            opening(line).clone_into(&mut self.opening);
        }
    }
}

pub(crate) fn read<R: LineReader>(
    mut reader: R,
    log: Log<'_>,
    wanted: Wanted<'_>,
) -> Result<Reading, Error> {
    let mut reading = Reading::new(wanted.work);
    let mut lines = log.lines;
    let mut marker = Marker {
        latest: None,
        opening: Vec::new(),
    };
    let mark = wanted
        .after
        .and_then(LogPosition::read::<Mark<R::Progress>>);
    if let (Some(path), Some(mark)) = (log.path, mark)
        && let Some(mut rest) = Lines::open_at(path, mark.place)?
        && let Some(line) = rest.next()?
        && line.place == mark.place
        && check(opening(&line)) == mark.check
    {
        marker.set(&line, &mark.progress);
        rest.put_back();
        reader.restore(mark.progress);
        (lines, reading.is_whole) = (rest, false);
    }

    while let Some(line) = lines.next()? {
        match reader.line(&line, &mut marker, &mut reading) {
            Ok(()) => {}
            Err(Damaged) if !line.ended => reading.skipped.unfinished_lines += 1,
            Err(Damaged) => reading.skipped.add_damage(damage(&line)),
        }
    }
    reader.finish(&mut reading);
    reading.position = marker.latest.and_then(|(place, progress)| {
        LogPosition::of(&Mark {
            place,
            check: check(&marker.opening),
            progress,
        })
    });
    Ok(reading)
}

fn damage(line: &Line<'_>) -> Damage {
    match json::object::<IgnoredAny>(&line.text()) {
        Some(_) => Damage::Misshapen(line.number()),
        None => Damage::NotJson(line.number()),
    }
}

fn opening<'a>(line: &Line<'a>) -> &'a [u8] {
    line.bytes.get(..OPENING_BYTES).unwrap_or(line.bytes)
}

fn check(opening: &[u8]) -> String {
    format!("{:.16}", Digest::of(opening))
}
