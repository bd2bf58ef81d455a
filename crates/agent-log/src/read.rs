//! Telling whose log a file is, and reading it from its start or from a bookmark.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::de::IgnoredAny;

use crate::bookmark::{Mark, Marker};
use crate::lines::{Line, Lines, Place};
use crate::reading::Damaged;
use crate::{Damage, Error, Reading, claude, codex, json};

/// A file in which this many lines say nothing of an agent is no log.
const MAX_OPENING_LINES: usize = 1000;

/// Reads a whole log of Claude Code or Codex.
pub fn read(log: impl Read) -> Result<Reading, Error> {
    read_whole(log).map(|(reading, _)| reading)
}

/// Reads a log from `mark` on, unless the log no longer has that line there.
pub(crate) fn read_on(
    mut file: &File,
    mark: &Mark,
) -> Result<Option<(Reading, Option<Mark>)>, Error> {
    let mut reader = recognize(
        &mut Lines::new(file, Place::default()),
        &mut Pass::default(),
    )?;
    file.seek(SeekFrom::Start(mark.place.offset))?;
    let (mut lines, mut pass) = (Lines::new(file, mark.place), Pass::default());
    match lines.next()? {
        Some(line) if mark.is_at(&line) && reader.restore(mark) => pass.line(&mut reader, &line),
        _ => return Ok(None),
    }
    pass.finish(reader, lines).map(Some)
}

pub(crate) fn read_whole(log: impl Read) -> Result<(Reading, Option<Mark>), Error> {
    let (mut lines, mut pass) = (Lines::new(log, Place::default()), Pass::default());
    let reader = recognize(&mut lines, &mut pass)?;
    let (reading, mark) = pass.finish(reader, lines)?;
    match reading.skipped.first_damage {
        Some(damage @ Damage::Misshapen(_)) if !reading.has_usage() => Err(Error::NoUsage(damage)),
        _ => Ok((reading, mark)),
    }
}

/// The id of a log's conversation, and the folder in which it began.
pub(crate) fn origin(log: impl Read) -> Result<Option<(String, PathBuf)>, Error> {
    let mut lines = Lines::new(log, Place::default());
    while let Some(line) = lines
        .next()?
        .filter(|line| line.place.lines < MAX_OPENING_LINES as u64)
    {
        let text = line.text();
        if let Some(origin) = codex::origin(&text).or_else(|| claude::origin(&text)) {
            return Ok(Some(origin));
        }
    }
    Ok(None)
}

/// Reads through the first line that only one of the agents writes.
fn recognize(lines: &mut Lines<impl Read>, pass: &mut Pass) -> Result<Reader, Error> {
    let mut refusal = None;
    for _ in 0..MAX_OPENING_LINES {
        let Some(line) = lines.next()? else { break };
        let text = line.text();
        let codex = codex::Reader::recognize(&text).map(Reader::Codex);
        if let Some(mut reader) =
            codex.or_else(|| claude::Reader::recognize(&text).map(Reader::Claude))
        {
            pass.line(&mut reader, &line);
            return Ok(reader);
        }
        if json::object::<IgnoredAny>(&text).is_some() {
            refusal.get_or_insert(Error::NotALog {
                line: line.number(),
            });
        } else {
            refusal.get_or_insert(Error::NotJsonLines {
                line: line.number(),
            });
            pass.skip(&line);
        }
    }
    Err(refusal.unwrap_or(Error::Empty))
}

enum Reader {
    Claude(claude::Reader),
    Codex(codex::Reader),
}

impl Reader {
    /// Takes up the state at `mark`, unless that is another agent's.
    fn restore(&mut self, mark: &Mark) -> bool {
        match (self, &mark.codex) {
            (Self::Claude(reader), None) => *reader = claude::Reader::default(),
            (Self::Codex(reader), Some(progress)) => reader.progress = progress.clone(),
            _ => return false,
        }
        true
    }
}

/// One pass over a log.
#[derive(Default)]
struct Pass {
    reading: Reading,
    marker: Marker,
}

impl Pass {
    fn finish(
        mut self,
        mut reader: Reader,
        mut lines: Lines<impl Read>,
    ) -> Result<(Reading, Option<Mark>), Error> {
        while let Some(line) = lines.next()? {
            self.line(&mut reader, &line);
        }
        self.reading.events.shrink_to_fit();
        Ok((self.reading, self.marker.into_mark()))
    }

    fn line(&mut self, reader: &mut Reader, line: &Line<'_>) {
        // A later pass starts where no tool awaits its result, so no tool's input need be stored.
        let outcome = match reader {
            Reader::Claude(reader) => {
                if !reader.awaits_result() {
                    self.marker.set(line, None);
                }
                reader.line(line, &mut self.reading)
            }
            Reader::Codex(reader) => {
                if !reader.awaits_result() {
                    self.marker.set(line, Some(&reader.progress));
                }
                reader.line(line, &mut self.reading)
            }
        };
        if let Err(Damaged) = outcome {
            self.skip(line);
        }
    }

    fn skip(&mut self, line: &Line<'_>) {
        let skipped = &mut self.reading.skipped;
        if line.ended {
            skipped.damaged_lines += 1;
            skipped.first_damage.get_or_insert_with(|| {
                match json::object::<IgnoredAny>(&line.text()) {
                    Some(_) => Damage::Misshapen(line.number()),
                    None => Damage::NotJson(line.number()),
                }
            });
        } else {
            skipped.unfinished_lines += 1;
        }
    }
}
