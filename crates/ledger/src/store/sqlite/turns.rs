//! Taking turns at the write lock.
//!
//! SQLite has no queue: a writer that commits and begins again keeps everyone else out. So the next
//! writer holds a lock on a file beside the ledger while it waits, and the others wait behind that.

use std::fs::File;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::files;
use crate::error::{Error, Result};

const PAUSE: Duration = Duration::from_micros(250);
/// The holder of the turn may be suspended, so it is not waited for longer than this.
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Turns(File);

impl Turns {
    /// Without the file, writers still exclude each other, in no fair order.
    pub fn beside(ledger: &Path) -> Option<Self> {
        let file = files::private().open(files::beside(ledger, "-turn"));
        file.ok().map(Self)
    }

    /// Calls `lock`, once it is our turn, until that is no longer busy.
    pub fn take(&self, timeout: Duration, mut lock: impl FnMut() -> Result<()>) -> Result<()> {
        let (start, mut is_next) = (Instant::now(), false);
        let outcome = loop {
            is_next = is_next || self.0.try_lock().is_ok();
            let waited = start.elapsed();
            if is_next || waited >= PATIENCE.min(timeout) {
                match lock() {
                    Err(Error::Busy) if waited < timeout => {}
                    outcome => break outcome,
                }
            }
            thread::sleep(PAUSE.max(waited / 100).min(PATIENCE));
        };
        let _ = self.0.unlock();
        outcome
    }

    pub fn is_awaited(&self) -> bool {
        self.0
            .try_lock()
            .map_or(true, |()| self.0.unlock().is_err())
    }
}
