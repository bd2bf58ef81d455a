//! Copying the write-ahead log into the file, which waits for the disk, while the writer goes on.

use std::thread::{self, JoinHandle};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::files::Files;
use super::overwriting::{committed_frames, copy_log};
use crate::error::{Error, Result};

/// A log of this many pages is copied, so that it can start over.
const LOG_PAGES: u64 = 4000;
/// If the disk falls this far behind, the writer waits for it.
const MOST_PAGES: u64 = 3 * LOG_PAGES;
const PASSES: usize = 3;

/// Dropping it waits for its thread.
#[derive(Default)]
pub struct Copier {
    idle: Option<Connection>,
    working: Option<JoinHandle<Connection>>,
}

impl Copier {
    /// Follows each of `writer`'s commits. It tells when all of the log is copied but for what was
    /// added meanwhile. The log starts over only once that is copied too, under the write lock.
    pub fn is_nearly_done(&mut self, writer: &Connection, files: &Files) -> Result<bool> {
        let pages = committed_frames(writer)?;
        if let Some(thread) = &self.working {
            let is_done = thread.is_finished() || pages >= MOST_PAGES;
            if is_done {
                self.wait();
            }
            return Ok(is_done && pages >= LOG_PAGES);
        }
        if pages >= LOG_PAGES {
            let connection = self.idle.take().map_or_else(|| connect(files), Ok)?;
            let ledger = files.ledger().to_owned();
            let copy = move || {
                // Each pass takes what was added during the one before. What fails is tried again
                // after a later commit.
                let passes = "PRAGMA wal_checkpoint(PASSIVE);".repeat(PASSES);
                let _ = copy_log(&connection, &ledger, &passes);
                connection
            };
            self.working = thread::Builder::new().spawn(copy).ok();
        }
        Ok(false)
    }

    fn wait(&mut self) {
        self.idle = self.working.take().and_then(|thread| thread.join().ok());
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        self.wait();
    }
}

/// A second connection to the files that the writer has open.
fn connect(files: &Files) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(files.ledger(), flags)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Reading is what opens the log.
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA user_version")?;
    (files.are_in_place().then_some(connection)).ok_or(Error::Replaced)
}
