//! A hook has nobody to tell, so its failures wait in a folder for the next person.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use conduct_record_model::Digest;
use jiff::Timestamp;

/// More than this many different failures tell a person nothing new.
const MAX_KEPT: usize = 20;

/// The failures that nobody has seen yet.
#[derive(Clone, Debug)]
pub struct Failures {
    folder: PathBuf,
}

/// Something that went wrong in one hook or more.
#[derive(Debug)]
pub struct HookFailure {
    /// When it last happened.
    pub at: Timestamp,
    /// What it was.
    pub message: String,
}

impl Failures {
    /// Those of the user whose files are in `home`. They are kept apart from the ledger, which may
    /// be what failed.
    pub fn in_home(home: &Path) -> Self {
        let folder = home.join("hook-failures");
        Self { folder }
    }

    /// Keeps a failure. A repeated one is kept once.
    pub fn keep(&self, message: &str) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        if fs::read_dir(&self.folder)?.count() >= MAX_KEPT && !self.file(message).exists() {
            return Ok(());
        }
        fs::write(self.file(message), message)
    }

    /// Drops a failure that has been seen, or made good.
    pub fn forget(&self, message: &str) -> io::Result<()> {
        match fs::remove_file(self.file(message)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// What is kept, oldest first.
    pub fn list(&self) -> Vec<HookFailure> {
        let read = |file: &Path| {
            let at = file.metadata().ok()?.modified().ok()?.try_into().ok()?;
            let message = fs::read_to_string(file).ok()?;
            // Any other file is one that a hook is still writing.
            (self.file(&message) == file).then_some(HookFailure { at, message })
        };
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut failures: Vec<_> = files.filter_map(|file| read(&file.path())).collect();
        failures.sort_by_key(|failure| failure.at);
        failures
    }

    fn file(&self, message: &str) -> PathBuf {
        self.folder.join(Digest::of(message).to_string())
    }
}
