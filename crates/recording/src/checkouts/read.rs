//! Reading a file that a checkout happens to hold.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// An audit reads no larger lockfile.
const MAX_BYTES: u64 = 64 << 20;

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a FIFO would wait for ever.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len().try_into().unwrap_or_default());
    File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
