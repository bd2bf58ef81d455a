//! Noticing that the file or its write-ahead log was overwritten in place. SQLite does not: it goes
//! on from its cache and its shared index, and commits what no later reader will find.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::files;
use crate::error::{Error, Result};

/// Beside the ledger: its stamp after the log was last copied into it, or nothing during a copy.
const COPIED: &str = "-copied";
/// Beside a ledger that was overwritten, until it is found to be sound.
const SUSPECT: &str = "-suspect";

/// The log's layout is that of <https://sqlite.org/fileformat.html#the_write_ahead_log>.
const LOG_HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;

/// What one connection last saw of both files.
pub struct Watch {
    ledger: PathBuf,
    stamp: Option<String>,
    /// SQLite locks no part of the log, so closing this takes no lock from it.
    log: Option<File>,
    last_seen: Option<(Generation, u64)>,
}

/// The log from one time that it starts over to the next. Each of its frames repeats the salt.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Generation {
    page_bytes: u32,
    salt: [u8; 8],
}

impl Watch {
    pub fn of(connection: &Connection, ledger: &Path) -> Self {
        // A copy that was killed would go on excusing every change.
        if fs::metadata(files::beside(ledger, COPIED)).is_ok_and(|it| it.len() == 0) {
            let _ = copy_log(connection, ledger, "");
        }
        Self {
            ledger: ledger.into(),
            stamp: stamp(ledger),
            log: File::open(files::beside(ledger, "-wal")).ok(),
            last_seen: None,
        }
    }

    /// Whether nothing but a copy of the log has changed the file.
    pub fn is_file_intact(&mut self) -> bool {
        let mut now = stamp(&self.ledger);
        while now != self.stamp {
            let copied = fs::read_to_string(files::beside(&self.ledger, COPIED)).ok();
            if copied.as_deref() == Some("") {
                break;
            } else if copied == now {
                self.stamp = now;
                break;
            }
            // A copy may have ended since the first look.
            let before = std::mem::replace(&mut now, stamp(&self.ledger));
            if now == before {
                return false;
            }
        }
        true
    }

    /// Whether the log holds what SQLite takes to be committed. `connection` is in no transaction.
    pub fn is_log_intact(&mut self, connection: &Connection) -> Result<bool> {
        let Some(log) = &self.log else {
            return Ok(true);
        };
        loop {
            let (generation, frames) = (Generation::of(log), committed_frames(connection)?);
            if frames == 0 {
                return Ok(true);
            }
            // A commit just after the log was cut leaves a hole where its end had been.
            let earlier = self.last_seen.filter(|it| Some(it.0) == generation);
            let earlier = earlier.map(|it| it.1).filter(|&it| it < frames);
            let has_all = |it: &Generation| {
                let mut ends = earlier.into_iter().chain([frames]);
                ends.all(|frame| it.has(log, frame))
            };
            if let Some(generation) = generation.filter(has_all) {
                self.last_seen = Some((generation, frames));
                return Ok(true);
            }
            // Another writer may have started the log over meanwhile.
            if Generation::of(log) == generation {
                return Ok(false);
            }
        }
    }

    /// Makes whoever opens the ledger next [examine] it.
    pub fn raise_suspicion(&self) {
        let _ = files::private().open(files::beside(&self.ledger, SUSPECT));
    }
}

impl Generation {
    fn of(log: &File) -> Option<Self> {
        let header: [u8; 24] = read_at(log, 0)?;
        Some(Self {
            page_bytes: u32::from_be_bytes(*header[8..].first_chunk()?),
            salt: *header.last_chunk()?,
        })
    }

    /// Frames count from 1.
    fn has(self, log: &File, frame: u64) -> bool {
        let frame_bytes = FRAME_HEADER_BYTES + u64::from(self.page_bytes);
        let end = LOG_HEADER_BYTES.saturating_add(frame.saturating_mul(frame_bytes));
        self.page_bytes > 0
            && read_at(log, end - frame_bytes + 8) == Some(self.salt)
            && read_at::<1>(log, end - 1).is_some()
    }
}

fn read_at<const N: usize>(mut file: &File, offset: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(offset)).ok()?;
    file.read_exact(&mut bytes).ok().map(|()| bytes)
}

/// How many frames of the log are committed, by the index that all connections share.
pub fn committed_frames(connection: &Connection) -> Result<u64> {
    let mut state = connection.prepare_cached("PRAGMA wal_checkpoint(NOOP)")?;
    let frames: i64 = state.query_one([], |row| row.get(1))?;
    Ok(frames.try_into().unwrap_or(0))
}

/// What changes when the file does. It is not opened, since closing it would drop SQLite's locks.
fn stamp(ledger: &Path) -> Option<String> {
    let file = fs::metadata(ledger).ok()?;
    let modified = jiff::Timestamp::try_from(file.modified().ok()?).ok()?;
    Some(format!("{} {}", file.len(), modified.as_nanosecond()))
}

/// Runs `checkpoints` so that every [`Watch`] knows the change for one. If another connection is
/// at it, they are left to that one.
pub fn copy_log(connection: &Connection, ledger: &Path, checkpoints: &str) -> Result<()> {
    let copied = files::private().open(files::beside(ledger, COPIED));
    let copied = copied.map_err(Error::Io)?;
    if copied.try_lock().is_err() {
        return Ok(());
    }
    copied.set_len(0).map_err(Error::Io)?;
    let outcome = connection.execute_batch(checkpoints);
    let stamp = stamp(ledger).unwrap_or_default();
    (&copied).write_all(stamp.as_bytes()).map_err(Error::Io)?;
    Ok(outcome?)
}

/// Refuses a ledger that was overwritten, for as long as its file and its log do not fit together.
pub fn examine(connection: &Connection, ledger: &Path) -> Result<()> {
    let suspect = files::beside(ledger, SUSPECT);
    if !suspect.exists() {
        return Ok(());
    }
    let verdict = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
    match verdict.map_err(Error::from) {
        Ok(verdict) if verdict == "ok" => {
            let _ = fs::remove_file(suspect);
            Ok(())
        }
        Err(Error::Busy) => Err(Error::Busy),
        _ => Err(Error::Overwritten),
    }
}
