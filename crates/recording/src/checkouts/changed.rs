//! When a file last changed.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

use jiff::Timestamp;

/// The time since which `path` has led to the same contents, if the system can tell.
pub(super) fn unchanged_since(path: &Path) -> io::Result<Option<Timestamp>> {
    let (link, file) = (fs::symlink_metadata(path)?, fs::metadata(path)?);
    Ok(change_time(&link).max(change_time(&file)))
}

/// Unlike the modification time, which `cp -p`, `mv` and `touch` keep or set, it cannot go back.
#[cfg(unix)]
pub(super) fn change_time(metadata: &Metadata) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;

    match metadata.ctime_nsec() {
        // The file system keeps whole seconds, or on FAT every other one, rounded down.
        0 => Timestamp::from_second(metadata.ctime().checked_add(2)?).ok(),
        nanoseconds => Timestamp::new(metadata.ctime(), nanoseconds.try_into().ok()?).ok(),
    }
}

#[cfg(not(unix))]
pub(super) fn change_time(_: &Metadata) -> Option<Timestamp> {
    None
}
