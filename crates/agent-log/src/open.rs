//! Telling whose log a file is, and handing it to that format.

use std::io::Read;
use std::path::Path;

use conduct_events::{Event, EventKind};
use serde::de::IgnoredAny;

use crate::claude::ClaudeCode;
use crate::codex::Codex;
use crate::error::{Damage, Error};
use crate::format::{Format, Log, LogOrigin, Wanted};
use crate::gemini::GeminiCli;
use crate::json;
use crate::lines::{Lines, MAX_OPENING_LINES};
use crate::opencode::Opencode;
use crate::reading::{Reading, Skipped};

/// Every agent whose logs are read.
pub const FORMATS: [&dyn Format; 4] = [&ClaudeCode, &Codex, &GeminiCli, &Opencode];

/// Reads a whole log from a stream, with its work.
pub fn read(log: impl Read) -> Result<Reading, Error> {
    let wanted = Wanted {
        work: true,
        ..Wanted::default()
    };
    read_lines(Lines::new(log), None, wanted)
}

/// Reads what is wanted of a log file, which may be compressed with zstd.
pub fn read_file(path: &Path, wanted: Wanted<'_>) -> Result<Reading, Error> {
    read_lines(Lines::open(path)?, Some(path), wanted)
}

/// The format of a log file, and the conversations in it.
pub fn origins(path: &Path) -> Result<(&'static dyn Format, Vec<LogOrigin>), Error> {
    let mut lines = Lines::open(path)?;
    let format = recognize(&mut lines, &mut Skipped::default())?;
    let path = Some(path);
    Ok((format, format.origins(Log { path, lines })?))
}

fn read_lines<'a>(
    mut lines: Lines<'a>,
    path: Option<&'a Path>,
    wanted: Wanted<'_>,
) -> Result<Reading, Error> {
    let mut before = Skipped::default();
    let format = recognize(&mut lines, &mut before)?;
    let mut reading = format.read(Log { path, lines }, wanted)?;
    if reading.is_whole {
        if let Some(damage @ (Damage::Misshapen(_) | Damage::MisshapenRow)) =
            reading.skipped.first_damage
            && !reading.has_usage()
        {
            return Err(Error::NoUsage(damage));
        }
        let is_call = |event: &Event| matches!(event.kind, EventKind::Call(_));
        if reading.skipped.unread_usage > 0 && !reading.events.iter().any(is_call) {
            return Err(Error::UnknownUsage);
        }
        before += reading.skipped;
        reading.skipped = before;
    }
    reading.events.shrink_to_fit();
    Ok(reading)
}

/// Reads up to the first line that only one of the agents writes.
fn recognize(lines: &mut Lines<'_>, skipped: &mut Skipped) -> Result<&'static dyn Format, Error> {
    let mut refusal = None;
    for _ in 0..MAX_OPENING_LINES {
        let Some(line) = lines.next()? else { break };
        let (text, number) = (line.text(), line.number());
        if let Some(format) = FORMATS.into_iter().find(|it| it.recognizes(&text)) {
            lines.put_back();
            return Ok(format);
        }
        if json::object::<IgnoredAny>(&text).is_some() {
            refusal.get_or_insert(Error::NotALog { line: number });
        } else {
            refusal.get_or_insert(Error::NotJsonLines { line: number });
            skipped.add_damage(Damage::NotJson(number));
        }
    }
    Err(refusal.unwrap_or(Error::Empty))
}
