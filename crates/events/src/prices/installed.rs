//! The table that a user has installed, which is one file.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::SystemTime;

use super::table::{PriceFileError, PriceTable};

/// What tells one version of the file from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileStamp(SystemTime, u64);

/// None if there is no file.
pub fn version(path: &Path) -> io::Result<Option<FileStamp>> {
    match fs::metadata(path) {
        Ok(file) => Ok(Some(FileStamp(file.modified()?, file.len()))),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

pub fn read(path: &Path, FileStamp(_, length): FileStamp) -> Result<PriceTable, PriceFileError> {
    // An empty one may be a pipe, which would not open.
    if !(1..=2 * PriceTable::MAX_BYTES as u64).contains(&length) {
        return Err(PriceFileError::Damaged);
    }
    let mut text = String::new();
    File::open(path)?.read_to_string(&mut text)?;
    PriceTable::from_text(text.into())
}

impl PriceTable {
    /// Puts the table at `path` in one step, so that no reader sees half of it.
    pub fn install(&self, path: &Path) -> io::Result<()> {
        let fresh = path.with_extension(format!("{}.new", std::process::id()));
        let write = || {
            let mut file = File::create(&fresh)?;
            file.write_all(self.text().as_bytes())?;
            file.sync_all()?;
            fs::rename(&fresh, path)
        };
        write().inspect_err(|_| drop(fs::remove_file(&fresh)))
    }
}
