//! Reading the files that users bring.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The default size limit of a file that is read whole.
pub const MAX_BYTES: u64 = 64 << 20;

/// Whether `path` is `-`, which stands for standard input.
pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call `path`.
pub fn name(path: &Path) -> Cow<'_, str> {
    if is_stdin(path) {
        "standard input".into()
    } else {
        path.to_string_lossy()
    }
}

/// The text of a file or of standard input.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    with_text(path, max_bytes, |text| Ok(text.into()))
}

/// Hands the text of a file or of standard input to `work`, without copying it.
pub fn with_text<T>(
    path: &Path,
    max_bytes: u64,
    work: impl FnOnce(&str) -> Result<T>,
) -> Result<T> {
    let cannot_read = || format!("cannot read {}", name(path));
    let bytes = read_bytes(path, max_bytes).with_context(cannot_read)?;
    work(&decode(&bytes).with_context(cannot_read)?)
}

/// The exact bytes of a file that is to be hashed.
pub fn bytes_to_hash(path: &Path) -> Result<Vec<u8>> {
    read_bytes(path, MAX_BYTES).with_context(|| format!("cannot read {}", name(path)))
}

/// The bytes of a file or of standard input.
pub fn read_bytes(path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
    if is_stdin(path) {
        return read_all(io::stdin().lock(), 0, max_bytes);
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_all(file, size, max_bytes)
}

/// The bytes of `source`, which says that it holds `size` of them (0 if it cannot tell).
fn read_all(source: impl Read, size: u64, max_bytes: u64) -> Result<Vec<u8>> {
    let too_large = || format!("it is larger than the limit of {max_bytes} bytes");
    ensure!(size <= max_bytes, too_large());
    let mut bytes = Vec::with_capacity(usize::try_from(size)?);
    let read = source
        .take(max_bytes.saturating_add(1))
        .read_to_end(&mut bytes)?;
    ensure!(read as u64 <= max_bytes, too_large());
    Ok(bytes)
}

/// Bytes as text: UTF-8, or whatever a byte order mark says.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    Ok(conduct_canonical_json::decode(bytes)?)
}
